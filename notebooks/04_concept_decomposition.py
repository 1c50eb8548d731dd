# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Subjects as axes and sums
#
# *How much of one subject is there in a course from another?*
#
# A catalog files each course under one subject. Students know better: some courses sit
# between two fields, and so do some whole subjects. If we give each subject a vector,
# we can measure this.
#
# You will learn
#
# - how to make one vector for a group of courses,
# - how to use two subjects as the axes of a chart,
# - how to describe a subject as the sum of two others,
# - how to check whether to believe such a sum. <!-- Should we believe the sums? -->

# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from courseatlas.chapter import open_chapter
from courseatlas.courses.space import Space, unit
from courseatlas.courses.subjects import centroids, examples
from courseatlas.intervals import bootstrap, clear_gain
from courseatlas.publishing.maps import write_labels
from courseatlas.publishing.show import GREY, PALETTE, say, table

chapter = open_chapter(4, institution, out, effort)

# %%
chapter.requires()

# %% [markdown]
# ## Vocabulary
#
# The **centroid** of some courses is the mean of their vectors, each scaled to length 1
# first so that every course has an equal say. A **subject vector** is the centroid of a
# subject's courses.
#
# The **projection** of a course on a subject is the cosine between their vectors: 1 if
# they point the same way, and 0 if they are at right angles. The **sum** of two
# subjects is the sum of their vectors, again scaled first, and points halfway between
# them.

# %% [markdown]
# ## Six courses by hand
#
# Take three made-up subjects, with two courses each, in a space of two dimensions. All
# six vectors have length 1. Drawing and Sculpture lie on either side of the first axis,
# so their second coordinates cancel, and the centroid of Art should be $(0.96, 0)$. It
# is shorter than 1 because its courses do not quite agree.

# %%
names = pd.Index(
    ["Drawing", "Sculpture", "Typography", "Materials", "Optics", "Mechanics"]
)
filed = pd.Series(["Art", "Art", "Design", "Design", "Physics", "Physics"], names)
tiny = Space(
    names, np.array([[24, -7], [24, 7], [20, 15], [15, 20], [7, 24], [-7, 24]]) / 25
)
three = centroids(tiny, filed, fewest=2)
table(
    pd.DataFrame(three.vectors, three.courses, ["first", "second"]),
    "Three subject vectors.",
)

# %% [markdown]
# Art points along the first dimension and Physics along the second, so here a course's
# projections on them are just its coordinates. Sculpture, at $(0.96, 0.28)$, is the art
# course with the most physics in it.
#
# `project` does this for any space. Since all its vectors are scaled to length 1, one
# matrix product gives every cosine at once.


# %%
def project(space: Space, subjects: Space, x: str, y: str) -> pd.DataFrame:
    """Every vector of a space, projected on two subjects."""
    axes = subjects.unit[subjects.rows([x, y])]
    return pd.DataFrame(space.unit @ axes.T, space.courses, ["x", "y"])


table(project(tiny, three, "Art", "Physics"), "Projections on Art (x) and Physics (y).")

# %% [markdown]
# Art plus Physics is $(1, 1)$, exactly the direction of Design. The paper reads a
# result like this as a recipe: "Art + Physics $\approx$ Design".

# %%
table(
    three.nearest(unit(three["Art"]) + unit(three["Physics"])),
    "Cosines with Art + Physics.",
)

# %% [markdown]
# ## Subjects as axes
#
# Now the real space. A subject gets a vector if it has three courses or more. Our
# examples are the subjects listed under `examples.subjects` in the settings, and after
# those the ones with the most courses.

# %%
space, courses = chapter.load(2, "space"), chapter.load(1, "courses")
subjects = centroids(space, courses.subject)
enough = len(subjects.courses) >= 3

# %%
chapter.requires(
    enough, "It needs a catalog with three subjects of three courses each."
)

# %%
first, second, third = examples(subjects.courses, chapter.settings.examples.subjects, 3)
say(
    "There are {n} subjects. We use {a}, {b} and {c}.",
    n=len(subjects.courses),
    a=first,
    b=second,
    c=third,
)
if unknown := [
    name for name in chapter.settings.examples.subjects if name not in subjects.courses
]:
    say(
        "The settings also list {names}, with fewer than three courses here.",
        names=", ".join(unknown),
    )

# %% [markdown]
# We start as the paper's Fig 4A does, with two subjects' courses projected on both. A
# course on the diagonal leans equally toward each. The ones nearest to it, or across
# it, are the bridges between the two subjects, so those are the ones we name.
#
# The three charts of this section differ only in their points, so one function draws
# them all. It gives each group a marker as well as a color, draws the diagonal, and
# names whichever points we ask it to.


# %%
def draw_axes(
    points: pd.DataFrame, groups: pd.Series, labels: pd.Series, x: str, y: str
) -> None:
    """Scatter projections on two subjects, with a color and a marker per group."""
    _, ax = plt.subplots(figsize=(7.5, 6))
    size = 26 if len(points) < 200 else 8
    for name, color, marker in zip(groups.unique(), PALETTE, "os^", strict=False):
        own = points[groups == name]
        ax.scatter(own.x, own.y, s=size, color=color, marker=marker, lw=0, label=name)
    middle = points.to_numpy().mean()
    ax.axline((middle, middle), slope=1, color=GREY, lw=0.8, ls="--", zorder=0)
    ax.set(xlabel=f"Cosine with {x}", ylabel=f"Cosine with {y}")
    ax.margins(0.12)
    if groups.nunique() > 1:
        ax.figure.legend(loc="outside upper center", ncols=3)
    write_labels(ax, points, labels)


# %% [markdown]
# A course's **lean** is its cosine with the first subject minus its cosine with the
# second. We name the four courses of each subject that lean most toward the other.

# %%
projected = project(space, subjects, first, second)
lean = projected.x - projected.y
members = {
    name: courses.index[courses.subject == name] for name in (first, second, third)
}
bridges = [
    *lean[members[first]].nsmallest(4).index,
    *lean[members[second]].nlargest(4).index,
]
both = members[first].append(members[second])
draw_axes(
    projected.loc[both], courses.subject[both], courses.title[bridges], first, second
)
chapter.figure(
    "two_subjects",
    "Two subjects' courses projected on both. Those that lean most toward the other "
    "subject are named.",
    f"A scatter plot of the courses of {first} and {second}, by their cosine with "
    "each subject.",
)

# %% [markdown]
# Two tight clouds far from the diagonal are subjects whose students seldom cross over.
# A trail of courses between them is a path that some students take, and its titles
# usually say why.
#
# Some separation is built in, because each course helped to make its own subject's
# axis. A third subject had no part in either axis, so its position is a real finding.
# This is Fig 4B.

# %%
trio = both.append(members[third])
extremes = lean[members[third]].sort_values().index
draw_axes(
    projected.loc[trio],
    courses.subject[trio],
    courses.title[extremes[:3].union(extremes[-3:])],
    first,
    second,
)
chapter.figure(
    "three_subjects",
    "A third subject on the same axes, with the courses that lean most each way named.",
    f"The previous scatter plot with the courses of {third} added.",
)

# %% [markdown]
# If the third subject huddles near zero, it has little to do with either. If it
# stretches out along one axis, the courses at its tip are those that the other
# subject's students take.
#
# Subject vectors live in the same space as courses, so we can project them too, as in
# Fig 4C. The two axes are seldom at right angles, and neither subject need score 0 on
# the other.

# %%
placed = project(subjects, subjects, first, second)
closest = placed.max(axis=1).nlargest(20).index
draw_axes(
    placed, pd.Series("subjects", placed.index), closest.to_series(), first, second
)
chapter.figure(
    "all_subjects",
    "Every subject projected on two. Up to 20 that are nearest to either one are "
    "named.",
    f"A scatter plot of all subjects by their cosine with {first} and with {second}.",
)

# %% [markdown]
# A subject near the origin shares students with neither axis. One that is far out along
# the diagonal draws on both, and that suggests our next question: can a whole subject
# be described as a mix of two others?

# %% [markdown]
# ## Adding subjects
#
# For every two subjects, `sums` finds the other subject nearest to their sum. Such a
# recipe can be hollow: if the answer is the nearest neighbor of one ingredient anyway,
# the other added nothing. We call an answer **new** when it is nearest to neither
# ingredient alone.
#
# There is no need to form the sums themselves. The product of a subject $c$ with
# $a + b$ is $c \cdot a + c \cdot b$, so adding two rows of the table of cosines scores
# every candidate at once. The length of the sum, $\sqrt{2 + 2\, a \cdot b}$, is the
# same for all candidates, and matters only for the cosine that we report. A diagonal of
# minus infinity keeps the two ingredients from being their own answer.


# %%
def sums(subjects: Space) -> pd.DataFrame:
    """For every two subjects, the other one that is nearest to their sum."""
    cosines, names, parts = subjects.unit @ subjects.unit.T, subjects.courses, []
    others = np.where(np.eye(len(names), dtype=bool), -np.inf, cosines)
    best, second = np.argsort(-others, axis=1, kind="stable")[:, :2].T
    for i in range(len(names) - 1):
        j = np.arange(i + 1, len(names))
        to_sum = others[i] + others[i + 1 :]
        nearest = to_sum.argmax(axis=1)
        length = np.sqrt(np.maximum(2 + 2 * cosines[i, j], 1e-12))
        # An ingredient's own nearest subject may not be the other ingredient.
        alone = [
            np.where(best[a] == b, second[a], best[a]) for a, b in [(i, j), (j, i)]
        ]
        new = (nearest != alone[0]) & (nearest != alone[1])
        cosine = to_sum[np.arange(len(j)), nearest] / length
        answers = {"nearest": names[nearest], "cosine": cosine, "new": new}
        parts.append(pd.DataFrame({"first": names[i], "second": names[j], **answers}))
    return pd.concat(parts, ignore_index=True)


table(sums(three), "The sums of the three made-up subjects.")

# %% [markdown]
# With three subjects each sum has only one possible answer, so none is new. The cosines
# still differ: Art + Physics is Design exactly, while the other two sums merely have
# nothing better to point at. A real catalog offers many candidates, and the number of
# sums grows as the square of the number of subjects.

# %%
recipes = sums(subjects)
chapter.export("subject_sums", recipes.round(3))
say(
    "Of the {n:,} sums in `tables/subject_sums.csv`, {new:.0%} are new.",
    n=len(recipes),
    new=recipes.new.mean(),
)

# %% [markdown]
# ## Should we believe the sums?
#
# Some subject is always nearest, and a willing reader can explain any answer. So a sum
# must beat a baseline before we show it. If "A + B" is a good description of C, it
# should be nearer to C than C's nearest single subject is. We call the difference in
# cosine the sum's **margin**.

# %%
sizes = courses.groupby("subject").subject.transform("size")
splittable = courses.subject[(sizes >= 6) & (courses.subject != "")]
chapter.needs(splittable.nunique() >= 5, "It needs five subjects of six courses.")

# %% [markdown]
# That takes two steps, which we keep apart on purpose. `best_sums` *picks*, for each
# subject, the sum and the single subject that describe it best. `margins` *measures*
# how good those picks are, in whatever space we hand it. For Design, the sum has a
# cosine of 1 and either single subject 0.71, so its margin should be 0.29.


# %%
def best_sums(subjects: Space) -> pd.DataFrame:
    """By subject: the closest sum that lands on it, and the nearest subject alone."""
    closest = sums(subjects).sort_values("cosine", ascending=False, kind="stable")
    closest = closest.drop_duplicates("nearest").set_index("nearest")
    alone = subjects.courses[subjects.neighbors(1)[0][:, 0]]
    return closest.assign(alone=alone[subjects.rows(closest.index)])


def margins(described: pd.DataFrame, subjects: Space) -> pd.Series:
    """How much nearer each subject is to its sum than to its nearest subject alone."""
    a, b, alone = (
        subjects.unit[subjects.rows(described[part])]
        for part in ("first", "second", "alone")
    )
    target = subjects.unit[subjects.rows(described.index)]
    return pd.Series((target * (unit(a + b) - alone)).sum(axis=1), described.index)


table(margins(best_sums(three), three).rename("margin").rename_axis("subject"))

# %% [markdown]
# Art and Physics have negative margins: they are the ends of this little world, and no
# mix of the others reaches them.
#
# There are many more pairs than single subjects, so the best pair would win by luck
# alone. To be fair, we split each subject's courses at random into two halves. One half
# picks the sums and the single subjects, and the other measures the margins. One split
# is one throw of the dice, so we average five.


# %%
def fair_margins(space: Space, filed: pd.Series, seed: int) -> pd.Series:
    """The margins in one half of the courses, of the sums that the other picks."""
    half = filed.sample(frac=1, random_state=seed).groupby(filed).cumcount() % 2
    picking, measuring = (centroids(space, filed[half == side]) for side in (0, 1))
    return margins(best_sums(picking), measuring)


splits = pd.DataFrame(
    {n: fair_margins(space, splittable, chapter.seed + n) for n in range(5)}
)

# %% [markdown]
# Each subject now has up to five margins. We average them, and resample the subjects
# for an interval. Sums pass only if that interval lies above zero, over eight subjects
# or more, and only if the vectors passed their own test in
# [chapter 02](02_model_search.ipynb).

# %%
margin = bootstrap(splits.mean(axis=1), seed=chapter.seed)
trusted = chapter.load(2, "informative") and clear_gain(
    splits.mean(axis=1), chapter.seed
)
chapter.record("sum_gain", margin)
say(
    "Over {n} subjects, the mean margin is {margin:+.3f}. {verdict}",
    n=len(splits),
    margin=margin,
    verdict="Sums beat single subjects."
    if trusted
    else "That is no clear gain, so sums fail here.",
)

# %% [markdown]
# ## Subjects that are sums

# %%
chapter.needs(
    splittable.nunique() >= 5 and trusted,
    "Sums are shown only where they pass their test."
    if splittable.nunique() >= 5
    else "",
)

# %% [markdown]
# Here is the counterpart of the paper's Table 3. A gain on average does not vouch for
# every sum, so we keep a subject only if its margin was positive in every split that
# described it, and is positive with all its courses.

# %%
whole = centroids(space, splittable)
described = best_sums(whole).assign(margin=lambda found: margins(found, whole))
steady = described.index.isin(splits.index[splits.min(axis=1) > 0]) & (
    described.margin > 0
)
best = described[steady].nlargest(10, "margin").rename_axis("subject").reset_index()
table(
    best[["subject", "first", "second", "cosine", "alone", "margin"]],
    "Subjects, as sums of two others.",
)

# %% [markdown]
# In each row, `first` and `second` are the ingredients, and `cosine` is how near their
# sum comes to the subject. `alone` is the single subject that it had to beat. A large
# margin marks a subject that really lies *between* two others, and not merely beside
# one.

# %%
for top in best.head(1).itertuples():
    chapter.finding(
        "Judged by who takes it, {top.subject} lies between {top.first} and "
        "{top.second}. On courses held out, such blends describe a subject better "
        "than its nearest single subject does.",
        key="sums",
        top=top,
    )

# %% [markdown]
# Read these as statements about students. Both halves come from one model of the same
# people, and two subjects can be close because a degree requires both, with no idea in
# common.

# %% [markdown]
# ## Summary
#
# - A subject's vector is the centroid of its courses, and lives in the same space as
#   they do.
# - Projecting on two subjects gives a chart whose axes have names, and shows the
#   courses that bridge them.
# - The sum of two subjects always has a nearest third. Show it only if it beats the
#   nearest single subject, on courses that did not pick it.

# %% [markdown]
# ## Exercises

# %%
chapter.resume()

# %% [markdown]
# **Exercise 1.** In the six-course space, what would you add to Art to get Design?
# Subtract, and find the nearest subject.

# %% tags=["solution"]
table(three.nearest(unit(three["Design"]) - unit(three["Art"])))

# %% [markdown] tags=["solution"]
# Physics. The difference points away from Art, so it is not Physics exactly, but no
# other subject comes closer. Subtraction asks what one subject has that another lacks.

# %% [markdown]
# **Exercise 2.** A centroid of unit vectors has length 1 only if they all point the
# same way, so its length measures how well a subject holds together. List the tightest
# subjects. Why does this favor small ones?

# %% tags=["solution"]
lengths = pd.Series(
    np.linalg.norm(subjects.vectors, axis=1), subjects.courses, name="length"
)
counted = courses.subject.value_counts().rename("courses")
table(lengths.nlargest(5).to_frame().join(counted))

# %% [markdown] tags=["solution"]
# Even $n$ unrelated unit vectors have a centroid of length about $1 / \sqrt{n}$.

# %% [markdown]
# **Exercise 3.** Which courses are least at home? List the five with the lowest
# projection on their own subject, and the subject that each is nearest to.

# %% tags=["solution"]
homed = courses[courses.subject.isin(subjects.courses)][["title", "subject"]]
own = subjects.unit[subjects.rows(homed.subject)]
homed["cosine"] = (space.unit[space.rows(homed.index)] * own).sum(axis=1)
strays = homed.nsmallest(5, "cosine")
nearest = [subjects.nearest(space[course], 1).index[0] for course in strays.index]
table(strays.assign(nearest=nearest))

# %% [markdown] tags=["solution"]
# Such a course is often a service course, taught by one department for the students of
# another. The vectors place it with its students, and the catalog with its teachers.

# %%
chapter.finish()
