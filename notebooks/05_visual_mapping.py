# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The map
#
# *What does a curriculum look like, when it is drawn by the students who take it?*
#
# The vectors have too many dimensions to look at. In this chapter we flatten them onto
# a page. A map invites stories, so for each thing we see in it we go back to the full
# space and measure whether it is there.
#
# You will learn
#
# - how t-SNE makes a map, and how to measure what the map gets right,
# - how to read a map: its islands and its borders,
# - how much of the registrar's catalog can be recovered from enrollments alone. <!--
#   Attributes from vectors -->

# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from sklearn.neighbors import NearestNeighbors

from courseatlas.chapter import open_chapter
from courseatlas.courses.baselines import shuffled, simple_spaces
from courseatlas.courses.layout import lay_out
from courseatlas.courses.space import Space
from courseatlas.courses.subjects import centroids, examples
from courseatlas.courses.validation import families
from courseatlas.courses.views import ATTRIBUTE_VIEWS
from courseatlas.intervals import bootstrap, over_groups
from courseatlas.publishing.maps import coloring, draw_map, telling
from courseatlas.publishing.show import PALETTE, say, table

chapter = open_chapter(5, institution, out, effort)

# %%
chapter.requires()

# %% [markdown]
# ## Vocabulary
#
# A **map** gives each course a point on a plane. A course's **neighbors** are the ten
# courses nearest to it, by cosine in the space or by distance on the map. The map's
# **fidelity** is the share of neighbors in the space that are still neighbors on the
# map.
#
# An **island** is a patch of the map where one subject's courses lie together; a
# subject may have several. An **attribute** is something that the registrar knows about
# a course, such as its subject or level.

# %% [markdown]
# ## Four points by hand
#
# Losing a dimension loses neighbors. Here are four points in a plane, and a "map" of
# them on a line, made by dropping the second coordinate.
#
# `closest` lists each point's neighbors, and `fidelity` compares two such lists. With
# so few points we ask only for the single nearest. Sketch them, and decide who loses a
# neighbor before you look.


# %%
def closest(points: np.ndarray, k: int = 10) -> np.ndarray:
    """For each row, the rows of the k nearest others, by distance."""
    finder = NearestNeighbors(n_neighbors=min(k, len(points) - 1))
    return finder.fit(points).kneighbors()[1]


def fidelity(true: np.ndarray, mapped: np.ndarray) -> np.ndarray:
    """For each row, the share of its true neighbors that the map keeps."""
    return (true[:, :, None] == mapped[:, None, :]).any(axis=2).mean(axis=1)


plane = np.array([[0, 0], [2, 0], [3, 5], [7, 5]])
fidelity(closest(plane, k=1), closest(plane[:, :1], k=1))

# %% [markdown]
# In the plane the first two points are each other's nearest, and so are the last two.
# On the line, 2 and 3 become false neighbors. The outer points keep theirs, so the
# fidelity is one half.

# %% [markdown]
# ## Drawing the map
#
# t-SNE does better than dropping coordinates. It moves points about on the plane,
# pulling neighbors together and pushing all others apart, until they settle. Its
# *perplexity* is roughly the number of neighbors that pull on each point. Like the
# paper, we use the Barnes-Hut approximation of the pushing.
#
# Where t-SNE ends depends on where it starts, and a map that flips whenever a few rows
# are added is of little use to a committee. So `lay_out` draws a starting point for
# each course from its id, averages it with those of similar courses, moves in small
# steps, and at the end turns the map to face the way that it started.

# %%
space, word2vec = chapter.load(2, "space"), chapter.load(2, "word2vec")
courses = chapter.load(1, "courses")
subjects = centroids(space, courses.subject)
near, near_cosines = space.neighbors()
flat = PCA(2, random_state=chapter.seed).fit_transform(space.unit)
points = lay_out(space, chapter.seed, steps=chapter.by_effort(quick=200, standard=400))
chapter.save("map", points)
chapter.export(
    "map", points.round(3).join(courses[["title", "subject", "division"]]).reset_index()
)
say("{n:,} courses are in `tables/map.csv`, each with a point.", n=len(points))

# %% [markdown]
# The eye can tell only a handful of colors apart. We color by the first attribute, from
# division down to subject, whose largest groups cover most courses. If there is none,
# we cut the space into regions by k-means and name each after its best-attended course.
# The dots were placed before any color was chosen.

# %%
colored_by, color = coloring(courses, space, chapter.seed)
say("Here the colors show the {name}.", name=colored_by)

# %% [markdown]
# Labels go on islands, not at a subject's average position, which may be on someone
# else's land. We name a subject only where it really has a patch: at courses with two
# or more neighbors of the same subject. Where subjects have no names, the best-attended
# courses of each color serve as landmarks.


# %%
def same(attribute: pd.Series, near: np.ndarray) -> pd.Series:
    """By course, the share of its neighbors that have its value, if it has one."""
    codes = pd.factorize(attribute)[0]
    shares = pd.Series((codes[near] == codes[:, None]).mean(axis=1), attribute.index)
    return shares[attribute != ""]


# %% [markdown]
# `same` is the measuring stick of this chapter. Given the neighbors on the map, it
# tells us where to put a label. Given those in the full space, it will tell us whether
# a pattern that we see is really there.

# %%
near_on_map = closest(points.to_numpy())
settled = same(courses.subject, near_on_map).loc[lambda share: share >= 0.2].index
largest = courses.students.groupby(color).nlargest(4).index.get_level_values(-1)
named_subjects, landmarks = courses.subject[settled], courses.title[largest]
draw_map(points, color, named_subjects if telling(named_subjects) else landmarks)
chapter.figure(
    "map",
    f"The {len(courses):,} courses of {chapter.settings.name}, placed by who takes "
    f"them. Colors show the {colored_by}.",
    f"A map with a dot for each course, colored by {colored_by}, with names beside "
    "its islands.",
)

# %% [markdown]
# This is the counterpart of the paper's Fig 5A. Read it by what lies next to what. Its
# directions mean nothing, since another seed may turn or mirror it, and the size of an
# island or of a gap means little.
#
# Three things are worth a look. A tight island is a group of courses that the same
# students take, and few others do. A place where colors mingle is where students cross
# between fields. And a name that appears twice is a subject with two audiences, such as
# its own majors and everyone else.

# %% [markdown]
# ## How faithful is it?
#
# A map can look convincing and still be wrong, so it needs baselines like any other
# model. We compare t-SNE with the best flat projection, PCA, which keeps the two
# directions in which the courses differ most and drops all the rest. The floor is the
# same map with its points dealt out at random. The intervals come from resampling
# courses.

# %% tags=["approximate"]
scrambled = np.random.default_rng(chapter.seed).permutation(points.to_numpy())
layouts = {"t-SNE": near_on_map, "PCA": closest(flat), "shuffled": closest(scrambled)}
kept = {
    name: bootstrap(fidelity(near, mapped), seed=chapter.seed)
    for name, mapped in layouts.items()
}
chapter.record("map_fidelity", kept["t-SNE"])
table(
    pd.Series(kept, name="fidelity"),
    "Share of a course's neighbors that each map keeps.",
)

# %% [markdown]
# A fidelity of 0.5 means that five of a course's ten neighbors on the page are real. No
# map can be expected to reach 1, since a plane has less room around each point than the
# space has. The book's first page shows the map, and this is the warning that goes with
# it.

# %% tags=["approximate"]
chapter.headline(
    "The map",
    "Each dot is one of {n:,} courses. Two lie close together when the same kinds of "
    "student take them, so an island is a part of the curriculum that students treat "
    "as one.",
    "Of a course's ten closest companions, about {kept:.0f} are next to it on the "
    "page. Directions and gaps mean nothing."
    if chapter.load(2, "informative")
    else "**Not at all.** On new students it does no better than chance.",
    figure="map",
    n=len(courses),
    kept=10 * kept["t-SNE"].value,
)

# %% [markdown]
# Whatever is missing from that share are neighbors that the map has torn apart. So we
# use the map to look, and the full space to measure.

# %% [markdown]
# ## Close-ups
#
# The paper's Figs 5B and 5C zoom in on single departments. We take the departments of
# the first two example subjects from [chapter 04](04_concept_decomposition.ipynb), and
# show the part of the map around each one's core.

# %%
chapter.needs(len(subjects.courses) >= 2, "It needs a catalog with two subjects.")


# %%
def around(points: pd.DataFrame, center: str, n: int) -> pd.DataFrame:
    """The n points of the map that are nearest to a course."""
    distances = ((points - points.loc[center]) ** 2).sum(axis=1)
    return points.loc[distances.nsmallest(n).index]


# %% [markdown]
# A department's **core** is its course with the most neighbors from the same
# department. We start from the 32 points around it, and then tighten the frame around
# the department's own courses there, so that one stray does not shrink the rest to a
# speck.


# %%
def draw_department(
    points: pd.DataFrame, courses: pd.DataFrame, subject: str
) -> tuple[str, str]:
    """Draw the core of a subject's department. Return a caption and an alt text."""
    department = courses.department[courses.subject == subject].mode()[0]
    members = courses.index[courses.department == department]
    core = same(courses.department, closest(points.to_numpy()))[members].idxmax()
    view = around(points, core, 32)
    distance = np.hypot(*(view - view.iloc[0]).to_numpy().T)
    inside = view[view.index.isin(members) & (distance <= 1.6 * np.median(distance))]
    view = view[((view >= inside.min()) & (view <= inside.max())).all(axis=1)]
    draw_map(view, None, courses.title, members, plt.subplots(figsize=(8.5, 5.5))[1])
    return (
        f"The densest part of {department}, which has {len(members)} courses. Others "
        "are grey.",
        f"A close-up with the titles of courses of {department}.",
    )


chosen = examples(subjects.courses, chapter.settings.examples.subjects, 2)
chapter.figure("first_department", *draw_department(points, courses, chosen[0]))

# %% [markdown]
# Look for the structure inside the department: a sequence that lies in a row, or a
# specialty that keeps to one corner. A grey dot among them is a course of another
# department that these students treat as their own. Here is the second.

# %%
chapter.figure("second_department", *draw_department(points, courses, chosen[1]))

# %% [markdown]
# Figs 6 and 7 of the paper show clusters that cross departments. A rule can find them:
# look for a course whose neighbors come from several subjects, and are tightly knit all
# the same. We multiply the share of neighbors from other subjects by their mean cosine,
# and draw the two best places that do not overlap.

# %%
mixing = 1 - same(courses.subject, near)
tightness = pd.Series(near_cosines.mean(axis=1), courses.index)
crossing = (mixing * tightness).dropna().sort_values(ascending=False, kind="stable")

# %% [markdown]
# Both factors are needed. A course that belongs nowhere also has neighbors from many
# subjects, but they are distant ones. This time the colors show the subjects, so that
# we can see how many meet.


# %%
def draw_crossing(
    points: pd.DataFrame, courses: pd.DataFrame, center: str
) -> tuple[str, str]:
    """Draw the surroundings of a course, and return a caption and a description."""
    view, ax = around(points, center, 16), plt.subplots(figsize=(8.5, 5.5))[1]
    draw_map(view, courses.subject[view.index], courses.title, ax=ax)
    where = f"around “{courses.title[center]}”"
    return f"The subjects {where}.", f"A close-up with the courses' titles {where}."


chapter.figure("first_crossing", *draw_crossing(points, courses, crossing.index[0]))

# %% [markdown]
# Read the titles and ask what joins them. It may be a theme that no one department
# owns, or only a degree that requires them all. The vectors cannot tell those two
# apart, but someone who knows the curriculum can.
#
# The second place is the best one that is not among the 60 courses nearest to the
# first.

# %%
first_place = space.nearest(crossing.index[0], 60).index
elsewhere = crossing[1:].drop(first_place, errors="ignore")
other = elsewhere.index[0] if len(elsewhere) else crossing.index[-1]
chapter.figure("second_crossing", *draw_crossing(points, courses, other))

# %% [markdown]
# ## Lower-division courses
#
# At Berkeley the lower-division courses formed a loose cloud apart from their subjects,
# as one would expect of courses that students of every major take. We take the levels
# named "lower" or "introductory". If levels are numbers, we count up from the smallest
# until we have a tenth of the courses.

# %%
chapter.resume()


# %%
def lower_levels(levels: pd.Series) -> list[str]:
    """The levels that count as lower-division. Empty if none does, or if all do."""
    shares = levels[levels != ""].value_counts(normalize=True).sort_index()
    words = r"lower|intro|first|fresh|foundation|^ld$"
    lower = shares.index[shares.index.str.contains(words, case=False)]
    digits = shares.index.to_series().str.extract(r"(\d+)")[0]
    numbers = digits.dropna().astype(float).sort_values()
    if lower.empty and len(numbers) > 1:
        lower = numbers.index[shares[numbers.index].cumsum().shift(fill_value=0) < 0.1]
    return list(lower) if len(lower) < len(shares) else []


lowest = lower_levels(courses.level[courses.subject != ""])

# %%
chapter.needs(
    len(subjects.courses) >= 2 and lowest,
    "It needs subjects, and a level column in the catalog, such as lower/upper or "
    "1/2/3.",
)

# %% [markdown]
# Here is the same map again, with everything else faded. If the paper's observation
# holds, the colored dots will gather in a region of their own, or in the gaps between
# islands. If it does not, each island will have its share of them.

# %%
beginning = courses.index[courses.level.isin(lowest)]
draw_map(points, highlight=beginning, ax=plt.subplots(figsize=(7, 6))[1])
chapter.figure(
    "lower_division",
    f"The same map, with the lower-division courses (level: {', '.join(lowest)}) in "
    "color.",
    "The map of all courses, grey but for the lower-division ones.",
)

# %% [markdown]
# If the effect is real, these courses should have more neighbors from other subjects
# than the rest do. We call that share a course's **mixing**, and measure it in the full
# space.

# %%
levelled = courses[["level"]].assign(mixing=mixing).dropna().query("level != ''")
by_level = levelled.groupby("level").mixing.agg(
    courses="size", mixing=lambda m: f"{bootstrap(m):.2f}"
)
table(
    by_level, "Share of a course's neighbors that are from another subject, by level."
)

# %% [markdown]
# Comparing those intervals by eye is a blunt test, so we estimate the difference
# itself, by resampling courses. We do it twice. The book's space may have learned from
# majors, which could pull beginners' courses toward their subjects; word2vec is the
# kind of model in which the paper saw the cloud.


# %%
def excess(rows: np.ndarray) -> float:
    """Mean mixing (first column) of the marked courses (second), less the rest's."""
    lower = rows[:, 1] == 1
    if lower.all() or not lower.any():
        return np.nan
    return rows[lower, 0].mean() - rows[~lower, 0].mean()


# %%
is_lower = levelled.level.isin(lowest)
word2vec_mixing = 1 - same(courses.subject, word2vec.neighbors()[0])
effect, word2vec_effect = (
    bootstrap(np.column_stack([shares[levelled.index], is_lower]), excess, chapter.seed)
    for shares in (mixing, word2vec_mixing)
)
chapter.record("lower_division_gain", word2vec_effect)
say(
    "Lower-division mixing minus that of the rest is {ours:+.2f}. In word2vec's space "
    "it is {theirs:+.2f}.",
    ours=effect,
    theirs=word2vec_effect,
)

# %% [markdown]
# An interval above zero agrees with the paper: beginners' courses mingle across
# subjects. One that includes zero says that any cloud we see on the map may be in the
# eye.

# %% [markdown]
# ## Paths and halves
#
# The authors noticed that subjects follow one another along paths, such as one from
# Chemistry to Architecture. To find a path without picking it by eye, we link the
# subject vectors by the shortest links that connect them all (a minimum spanning tree)
# and walk between the two subjects farthest apart in it.
#
# A tree has exactly one route between any two subjects. `shortest_path` records each
# step of every route in `previous`, so we can start at one end of the longest and
# follow those records to the other. A link's length is 2 minus its cosine, which is
# always positive.

# %%
chapter.needs(len(subjects.courses) >= 4, "It needs a catalog with four subjects.")

# %%
cosines = subjects.unit @ subjects.unit.T
lengths, previous = shortest_path(
    minimum_spanning_tree(2 - cosines), directed=False, return_predecessors=True
)
start, end = sorted(np.unravel_index(lengths.argmax(), lengths.shape))
path = [start]
while path[-1] != end:
    path.append(previous[end, path[-1]])

# %% [markdown]
# Does the map show this path? We count two subjects as adjacent when a course of one
# has a neighbor from the other on the map, and compare the steps of the path with all
# pairs of subjects.

# %% tags=["approximate"]
codes = subjects.courses.get_indexer(courses.subject)
# The last row and column collect the courses of other subjects.
touching = np.zeros((len(cosines) + 1,) * 2, dtype=bool)
touching[codes[:, None], codes[near_on_map]] = True
touching = (touching | touching.T)[:-1, :-1]
say(
    "The path is {path}. Of its {n} steps, {hits} join subjects adjacent on the map; "
    "of all pairs, {all:.0%} do.",
    path=" → ".join(subjects.courses[path]),
    n=len(path) - 1,
    hits=touching[path[:-1], path[1:]].sum(),
    all=touching[np.triu_indices_from(touching, 1)].mean(),
)

# %% [markdown]
# If the steps join adjacent subjects much more often than pairs in general do, the map
# has kept the path, and you can trace it there with a finger. Read the names in order,
# and see whether each is a plausible bridge between the one before and the one after.
#
# The authors also saw a STEM half and a liberal-arts half. We let k-means cut the
# subject vectors in two, knowing nothing of either, and see where the colors of our map
# fall. Clean halves would put each row wholly on one side, while an arbitrary cut would
# split every row alike.

# %%
side = KMeans(2, n_init=10, random_state=chapter.seed).fit_predict(subjects.unit)
sides = np.where(side == side[0], "one half", "the other")
half = courses.subject.map(pd.Series(sides, subjects.courses))
commonest = color[color != ""].value_counts().index[: len(PALETTE)]
main = color[color.isin(commonest)].rename(colored_by)
table(
    pd.crosstab(main, half, normalize="index"),
    f"How the courses of each {colored_by} fall into two halves.",
)

# %% [markdown]
# k-means always returns two groups, whether or not the curriculum has two. It is the
# rows that make the case: see which names land together, and whether you can say what
# they have in common.

# %% [markdown]
# ## Attributes from vectors
#
# The paper's Table 4 turns "the colors look sorted" into a number. A multinomial
# logistic regression learns an attribute from the vectors of some courses, and predicts
# it for courses held out. Beside it the paper puts the **majority class**: always
# answer with the most common value of all.

# %%
chapter.resume()

# %%
attributes = courses[["subject", "department", "division", "college", "level", "major"]]
codings = attributes.apply(lambda column: pd.factorize(column)[0])
attributes = attributes.loc[:, ~codings.T.duplicated()]
family = pd.Series(families(courses, chapter.load(2, "sets")), courses.index)
usable = [
    name for name, values in attributes.items() if values[values != ""].nunique() > 1
]
usable = [name for name in usable if family[attributes[name] != ""].nunique() >= 10]

# %%
chapter.needs(
    usable, "It needs an attribute with two or more values, known for ten courses."
)

# %% [markdown]
# Cross-listed and equivalent courses are **twins**, with nearly the same vector. With
# one twin in training and the other held out, we would be testing memory. So a family
# of twins always goes into one fold. An attribute that merely repeats another is left
# out, lest it count twice. And the judging courses of
# [chapter 02](02_model_search.ipynb) helped to choose the space, so they may train the
# regression but are never scored.

# %%
tested = courses.index.difference(chapter.load(2, "judging courses"), sort=False)
splits = chapter.by_effort(quick=3, standard=5)
folds = GroupKFold(splits, shuffle=True, random_state=chapter.seed)
enough = chapter.by_effort(quick=1_000, standard=3_000, thorough=len(courses))
say(
    "There are {n:,} courses to test, in {k} folds. We stop after the fold that takes "
    "us past {enough:,}."
    if len(courses) > enough
    else "There are {n:,} courses to test, in {k} folds.",
    n=len(tested),
    k=splits,
    enough=enough,
)

# %% [markdown]
# This is **cross-validation**. Each fold in turn is held out, the regression learns
# from the others, and we note for every held-out course whether the guess was right. We
# keep those ones and zeros, and not just their mean, because the intervals and the
# paired comparisons are made from them.


# %%
def correct(
    space: Space, values: pd.Series, family: pd.Series, folds: GroupKFold, enough: int
) -> pd.Series:
    """Whether each value is predicted, fold by fold until there are `enough`."""
    known = (values != "").to_numpy()
    inputs, truth = space.unit[known], pd.factorize(values[known], sort=True)[0]
    guess = np.full_like(truth, -1)
    for train, test in folds.split(inputs, groups=family[known]):
        guess[test] = truth[train[0]]
        if len(set(truth[train])) > 1:
            model = LogisticRegression(C=30, tol=1e-3, max_iter=500)
            guess[test] = model.fit(inputs[train], truth[train]).predict(inputs[test])
        if (guess >= 0).sum() >= enough:
            break
    return pd.Series(guess == truth, values.index[known], dtype=float)[guess >= 0]


# %% [markdown]
# Unit vectors have small coordinates, so the regression gets a weak penalty, the same
# at every institution. Rare values stay in, although a value never seen in training
# cannot be predicted.
#
# This table repeats the paper's experiment, so it uses word2vec, which has seen nothing
# but courses. The book's space may have learned from majors, and it would be no feat to
# predict what went in.
#
# Twins succeed or fail together, so the intervals resample whole families. The last row
# gives each attribute an equal weight.

# %% tags=["approximate"]
warnings.filterwarnings("ignore", message="The number of unique classes")
values = attributes[usable].where(attributes != "")
hits = {
    name: correct(word2vec, courses[name], family, folds, enough) for name in usable
}
is_commonest = (values == values.mode().iloc[0]).astype(float).where(values.notna())
right = {
    "word2vec": pd.DataFrame(hits).filter(tested, axis=0),
    "majority class": is_commonest.loc[tested],
}
rows = {name: [name] for name in usable} | {"mean": usable}
scores = pd.DataFrame(index=list(rows))
for method, marks in right.items():
    scores[method] = pd.Series(
        {
            row: over_groups(marks[names], family, chapter.seed)
            for row, names in rows.items()
        }
    )
chapter.record("attribute_accuracy", scores.word2vec["mean"])
table(scores.map("{:.0%}".format), "Accuracy on held-out courses, with 95% intervals.")

# %% [markdown]
# At Berkeley the subject was right for 84% of courses against 3% for the majority
# class, and the mean was 88% against 31%. Compare each row with its own floor and not
# with those figures: an attribute with three values is far easier than one with two
# hundred. And the majority class is only a floor, which almost anything clears.

# %% [markdown]
# ## Is it the model, or the enrollments?
#
# Perhaps any summary of who takes what would sort courses by subject. So we give the
# same regression, in the same folds, the simple spaces of
# [chapter 02](02_model_search.ipynb). Co-enrollment has a dimension for every course,
# which makes the regression slow: past 1,000 courses it needs `thorough` effort.

# %%
chapter.needs("subject" in usable, "It needs two or more subjects.")

# %% [markdown]
# If the book's space has learned from majors or instructors, it has an advantage that
# word2vec lacks, since either comes close to naming the subject. In that case we also
# try the same blend without them.

# %%
simple = simple_spaces(chapter.load(1, "enrollments"))
spaces = {"the book's space": space}
if set(chapter.load(2, "views")) & set(ATTRIBUTE_VIEWS):
    spaces["the same, from courses only"] = chapter.load(2, "courses only")
spaces |= {"word2vec": word2vec, **simple, "shuffled": shuffled(space, chapter.seed)}

widest = chapter.by_effort(quick=1_000, standard=1_000, thorough=5_000)
by_space = {
    name: correct(other, courses.subject, family, folds, enough).filter(tested)
    for name, other in spaces.items()
    if other.vectors.shape[1] <= widest and name not in ("word2vec", "shuffled")
}
named = pd.DataFrame(by_space).assign(word2vec=right["word2vec"].subject)
rival = named.filter(list(simple)).mean().idxmax()
say("Of the simple spaces, {rival} names most subjects.", rival=rival)

# %% [markdown]
# That is the rival to beat. A regression can dig a subject out of a space in which the
# subject's courses are not even close together, by weighing a few dimensions heavily. A
# reader who asks for the nearest courses gets no such help. So we add a measure that
# needs no regression: the share of a course's neighbors that are from its own subject.

# %% tags=["approximate"]
rows_tested = space.rows(named.dropna().index)
subject = pd.factorize(courses.subject)[0]
shares = {}
for name, other in spaces.items():
    alike = subject[other.neighbors(rows=rows_tested)[0]] == subject[rows_tested, None]
    shares[name] = pd.Series(alike.mean(axis=1), courses.index[rows_tested])

# %% [markdown]
# The table sets the two measures side by side, with the paired gain over the rival
# between them. A blank is a regression that we did not fit.

# %% tags=["approximate"]
columns = {
    "subject named": named,
    f"gain over {rival}": named.sub(named[rival], axis=0),
    "same-subject neighbors": shares,
}
compared = pd.DataFrame(
    {
        column: {
            name: over_groups(each, family, chapter.seed)
            for name, each in by_method.items()
        }
        for column, by_method in columns.items()
    },
    index=list(spaces),
)
table(
    compared,
    f"The subjects of {len(named):,} tested courses, with 95% intervals over families.",
)

# %% [markdown]
# The middle column is the fair test, since it pairs each course with itself under the
# best simple method. If a plain count names subjects as well as the vectors do, then
# the credit belongs to the enrollments, and not to the model.
#
# We record these results for [chapter 10](10_replications.ipynb), which asks two
# separate questions of them: whether the paper's claim holds, and whether its method
# beats the simple ones.

# %% tags=["approximate"]
accuracy, gains = compared["subject named"], compared[f"gain over {rival}"]
above_floor = (named.word2vec - right["majority class"].subject).dropna()
results = {
    "subject_accuracy": accuracy["the book's space"],
    "subject_baseline": accuracy[rival],
    "subject_baseline_gain": gains["the book's space"],
    "subject_majority": scores["majority class"]["subject"],
    "subject_gain": over_groups(above_floor, family, chapter.seed),
    "word2vec_subject_accuracy": accuracy["word2vec"],
    "word2vec_subject_gain": gains["word2vec"],
}
for name, estimate in results.items():
    chapter.record(name, estimate)
chapter.finding(
    "From who takes it, we can name the subject of {ours:.0%} of courses, against "
    "{plain:.0%} by {rival}, the best simple method: {verdict}.",
    key="subjects",
    ours=accuracy["the book's space"].value,
    plain=accuracy[rival].value,
    rival=rival,
    verdict=gains["the book's space"].verdict(
        "a clear gain", "a clear loss", "no clear difference"
    ),
)

# %% [markdown]
# ## Summary
#
# - t-SNE keeps as many neighbors together as it can. Fidelity says how many; directions
#   and gaps say little.
# - What the map suggests can be measured in the full space.
# - To see what the vectors know, predict attributes of held-out courses, with twins
#   kept in one fold. The majority class is a floor; the real rivals are simple counts
#   of who takes what.
# - The map shows how students move, which reflects requirements, timetables and
#   prejudices as well as content. A course far from its department is not thereby
#   misplaced.

# %% [markdown]
# ## Exercises

# %%
chapter.resume()

# %% [markdown]
# **Exercise 1.** Map the four points by dropping the *first* coordinate instead.
# Predict the fidelity, then check it. What has this map lost?

# %% tags=["solution"]
fidelity(closest(plane, k=1), closest(plane[:, 1:], k=1))

# %% [markdown] tags=["solution"]
# Every point keeps its nearest neighbor, yet each pair has collapsed into one spot.
# Perfect fidelity says nothing about distances.

# %% [markdown]
# **Exercise 2.** How does the fidelity of our map change when "neighbors" means the
# nearest 1, 5 or 30?

# %% tags=["solution", "approximate"]
by_k = {
    k: fidelity(space.neighbors(k)[0], closest(points.to_numpy(), k)).mean()
    for k in (1, 5, 30)
}
table(pd.Series(by_k, name="fidelity").rename_axis("neighbors"))

# %% [markdown] tags=["solution"]
# t-SNE works at the scale of its perplexity. It has no reason to keep the single
# nearest course ahead of the second, nor to care which distant courses come next, so
# judge a map at about the scale at which you mean to read it.

# %% [markdown]
# **Exercise 3.** Find the five courses that the map serves worst. What would you tell a
# dean who drew a conclusion from where one of them lies?

# %% tags=["solution", "nbval-ignore-output"]
served = courses[["title", "subject"]].assign(fidelity=fidelity(near, near_on_map))
table(served.nsmallest(5, "fidelity"))

# %% [markdown] tags=["solution"]
# A course tied to several parts of the curriculum can be drawn in only one place. Ask
# for its nearest courses in the full space, which the explorer lists.

# %%
chapter.finish()
