# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Analogies
#
# *If we know what follows one course, can the vectors tell us what follows another?*
#
# [Chapter 02](02_model_search.ipynb) asked only whether similar courses are near each
# other. An analogy asks for more: that one relation, such as "is the honors version
# of", is the same *step* wherever in the space we take it.
#
# You will learn
#
# - how to solve an analogy by adding and subtracting vectors,
# - how a few stated pairs become hundreds of test questions, and why that does not make
#   hundreds of independent tests,
# - how much of a good score is earned by the arithmetic, and how much by mere nearness,
# - what in students' behavior makes an analogy work. <!-- What makes an analogy work?
#   -->

# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"

# %%
from itertools import permutations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from courseatlas.chapter import open_chapter
from courseatlas.courses.analogies import (
    MOST_PAIRS,
    TERMS,
    choose_pairs,
    make_equations,
    over_pairs,
    solve,
)
from courseatlas.courses.baselines import shuffled, simple_spaces
from courseatlas.courses.embedding import train
from courseatlas.courses.sequences import numbered
from courseatlas.courses.space import Space, unit
from courseatlas.inputs.cleaning import clean
from courseatlas.inputs.settings import Rules
from courseatlas.inputs.simulator import campus_catalog, simulate
from courseatlas.intervals import Estimate
from courseatlas.publishing.maps import draw_map, write_labels
from courseatlas.publishing.show import PALETTE, say, table
from courseatlas.thresholds import ANALOGY_KINDS, WITNESSES

chapter = open_chapter(3, institution, out, effort)

# %%
chapter.requires()

# %% [markdown]
# ## Vocabulary
#
# A **pair** is two courses in a stated relation, and its **offset** is the second
# course's vector minus the first's. Pardos and Nam test five **kinds** of pair:
#
# | Kind | From | To |
# |---|---|---|
# | sequence | a course | the course that continues it |
# | rigor | a course | its more mathematical version |
# | honors | a course | its honors version |
# | online | a course | its online version |
# | topical | a course in one subject | its counterpart in another |
#
# Two pairs $(a, b)$ and $(c, d)$ of one kind make an **equation**, read "$a$ is to $b$
# as $c$ is to $d$":
#
# $$b - a + c \approx d$$
#
# We scale every vector to length 1, work out the sum, and sort all courses but the
# three given ones by their cosine with it. The **rank** of an equation is the place of
# the expected course $d$ in that list, and **accuracy** is the share of equations with
# rank 1.

# %% [markdown]
# ## Five courses by hand
#
# Here is a made-up space whose three dimensions mean "art", "biology" and "second
# part". Real dimensions have no such names.

# %%
names = pd.Index(["Art 1", "Art 2", "Bio 1", "Bio 2", "Bio lab"])
tiny = Space(
    names,
    np.array([[1, 0, 0], [0.6, 0, 0.8], [0, 1, 0], [0, 0.6, 0.8], [0.28, 0.96, 0]]),
)
table(
    pd.DataFrame(tiny.vectors, names, ["art", "biology", "second part"]),
    "A space of five courses.",
)

# %% [markdown]
# Art 1 is to Art 2 as Bio 1 is to what? The offset from Art 1 to Art 2 is
# $(-0.4, 0, 0.8)$. Added to Bio 1 it gives $(-0.4, 1, 0.8)$, of length 1.34. The cosine
# with Bio 2 is $(0.6 + 0.64) / 1.34 \approx 0.92$.

# %%
query = tiny["Art 2"] - tiny["Art 1"] + tiny["Bio 1"]
table(
    tiny.nearest(query, exclude=["Art 1", "Art 2", "Bio 1"]),
    "The candidates for Art 2 - Art 1 + Bio 1.",
)

# %% [markdown]
# The expected course has rank 1, and the offset earned it: the course nearest to Bio 1
# itself is the lab, at 0.96. Ignoring the offset like this is the baseline called
# **nearest to C**.
#
# Two pairs give four equations, because we can swap the pairs and we can reverse both.
# `solve` ranks each one; with `offset=0` it is the baseline.

# %%
stated = pd.DataFrame({"course_a": ["Art 1", "Bio 1"], "course_b": ["Art 2", "Bio 2"]})
four = make_equations(stated.assign(kind="sequence", group=""))
ranked = four[TERMS].assign(
    rank=solve(tiny, four), baseline=solve(tiny, four, offset=0)
)
table(
    ranked,
    "Four equations from two pairs, with the rank by the offset and by nearest to C.",
)

# %% [markdown]
# ## The equations of this institution
#
# Every two pairs of a kind give four equations, unless they share a course, so $n$
# pairs give up to $2n(n - 1)$. The paper's 14 honors pairs gave 364. Topical pairs have
# no common offset: they come in stated quadruples, with four equations each.

# %%
space = chapter.load(2, "space")
courses, relations = chapter.load(1, "courses"), chapter.load(1, "relations")
pairs = choose_pairs(relations, seed=chapter.seed)
equations = make_equations(pairs)
equations["rank"] = solve(space, equations)
chapter.export("analogies", equations[["kind", *TERMS, "rank"]])

# %%
chapter.requires(
    len(equations), "It needs two pairs of one kind among the mapped courses."
)

# %%
say(
    "We have {n:,} equations from {pairs} pairs, all in `tables/analogies.csv`. Their "
    "number grows as a square, so a kind with more than {most} pairs is represented "
    "by {most}, drawn with the book's seed.",
    n=len(equations),
    pairs=len(pairs),
    most=MOST_PAIRS,
)

# %% [markdown]
# Equations that share a pair succeed and fail together. An interval that took them for
# independent would be far too narrow, so `over_pairs` resamples the *pairs* and
# rebuilds the equations. With only a handful of pairs, even that interval says little.


# %%
def report(rows: pd.DataFrame, pairs: pd.DataFrame, seed: int) -> dict[str, object]:
    """Size and scores of some equations."""
    return {
        "pairs": (pairs.kind == rows.kind.iloc[0]).sum(),
        "equations": len(rows),
        "accuracy": format(over_pairs(rows, rows["rank"] == 1, seed), ".0%"),
        "median rank": rows["rank"].median(),
    }


kinds = dict(list(equations.groupby("kind", sort=False)))
scores = pd.DataFrame.from_dict(
    {kind: report(rows, pairs, chapter.seed) for kind, rows in kinds.items()},
    orient="index",
)
published = {
    "sequence": "58%",
    "rigor": "13%",
    "honors": "29%",
    "online": "29%",
    "topical": "18%",
}
scores["the paper's accuracy"] = pd.Series(published)
table(
    scores,
    "Analogies by kind, with 95% intervals, beside the paper's results at Berkeley.",
    digits=1,
)

# %% [markdown]
# Read the number of pairs first, since it sets how much each row can tell us. Then set
# accuracy beside the median rank. A low accuracy with a median rank of 2 or 3 means
# that the arithmetic lands in the right neighborhood and picks the wrong door. The last
# column is for context only: it comes from another university's pairs, among other
# candidates.

# %% [markdown]
# ## What does the offset add?
#
# The two courses of a pair are often neighbors anyway, and then any small offset lands
# on the right answer. So we put the same equations to nearest to C, to the same
# arithmetic in [chapter 02](02_model_search.ipynb)'s other spaces, and to a **shuffled
# null**, which deals the vectors out to the courses at random and must fail.

# %%
others = {"word2vec": chapter.load(2, "word2vec")}
others |= simple_spaces(chapter.load(1, "enrollments"))
others["shuffled"] = shuffled(space, chapter.seed)
ranks = {"offset": equations["rank"], "nearest to C": solve(space, equations, offset=0)}
ranks |= {name: solve(other, equations) for name, other in others.items()}
solved = pd.DataFrame(ranks) == 1

# %% [markdown]
# `solved` has a row for each equation and a column for each method, and says whether
# the expected course came first. Its means by kind are the accuracies.

# %%
overall = {
    method: over_pairs(equations, solved[method], chapter.seed) for method in solved
}
accuracy = solved.groupby(equations.kind, sort=False).mean().T.map("{:.0%}".format)
accuracy["all equations"] = [f"{estimate:.0%}" for estimate in overall.values()]
table(
    accuracy,
    "Accuracy of the book's space (first two rows), and of the offset in other spaces.",
)

# %% [markdown]
# Because both methods answer the same equations, we can take their difference equation
# by equation. That *paired* interval is the fair test of the offset. If it includes
# zero, we have not shown that the arithmetic helps at all.

# %%
gain = over_pairs(
    equations, solved.offset.astype(int) - solved["nearest to C"], chapter.seed
)
chapter.record("analogy_accuracy", overall["offset"])
chapter.record("analogy_gain", gain)
chapter.record("word2vec_analogy_accuracy", overall["word2vec"])
earned = gain.low > 0 and len(pairs) >= WITNESSES
say("The offset changes accuracy by {gain:+.1%}.", gain=gain)
chapter.finding(
    "Shown one course with its sequel or variant, and asked for the same of another "
    "course, the vectors are right {ours:.0%} of the time. Just naming the nearest "
    "course is right {plain:.0%} of the time. {verdict}",
    key="analogies",
    ours=overall["offset"].value,
    plain=overall["nearest to C"].value,
    verdict="The gain is clear."
    if earned
    else "That is no clear gain, so analogies fail here.",
)

# %% [markdown]
# The [explorer](../book/atlas.html) lets a reader pose analogies. We hand it these two
# scores, and as an example a solved equation among large courses.

# %%
right = equations.loc[solved.offset, TERMS]
smallest = right.map(courses.students.get).astype(float).min(axis=1)
example = right.loc[smallest.nlargest(1).index].to_numpy().ravel().tolist()
chapter.save(
    "analogies",
    {
        "example": example[:3],
        "right": overall["offset"].value,
        "nearest": overall["nearest to C"].value,
        "earned": earned,
    },
)

# %% [markdown]
# ## Seeing the offsets

# %%
chapter.needs(earned, "Examples would mislead, since analogies failed their test.")

# %% [markdown]
# The paper's Table 2 shows examples. To avoid picking only the pretty ones, we take
# each kind's best equation, its median and its worst, and show what the vectors
# answered.


# %%
def answer(space: Space, a: str, b: str, c: str) -> str:
    """The course nearest to b - a + c."""
    query = unit(space[b]) - unit(space[a]) + unit(space[c])
    return space.nearest(query, 1, exclude=[a, b, c]).index[0]


named = (courses.index + " " + courses.title).where(
    courses.title != courses.index, courses.title
)
picks = []
for rows in kinds.values():
    in_order = rows["rank"].sort_values(kind="stable").index
    picks += [in_order[0], in_order[len(in_order) // 2], in_order[-1]]
shown = equations.loc[picks].reset_index(drop=True)
shown["answer"] = [answer(space, *given) for given in shown[["a", "b", "c"]].to_numpy()]
shown[[*TERMS, "answer"]] = shown[[*TERMS, "answer"]].map(named.get)
table(
    shown[["kind", *TERMS, "answer", "rank"]],
    "Best, median and worst: a is to b as c is to what?",
)

# %% [markdown]
# Where the rank is 1, the answer is the expected course $d$. The misses are more
# instructive. Ask of each whether the answer is another version of the right course,
# which a student might forgive, or a course from elsewhere altogether.

# %% [markdown]
# If a relation is one step, its pairs should look like parallel arrows. To draw them we
# need two dimensions, and principal component analysis (PCA) finds the two that keep
# most of the offsets' length. Unlike the map of [chapter 05](05_visual_mapping.ipynb)
# it is linear, so arrows that are parallel stay parallel.
#
# The singular value decomposition does the work. Its first two components span the
# plane on which we project both ends of every arrow, and its singular values say how
# much of the offsets that plane keeps.


# %%
def draw_arrows(space: Space, arrows: pd.DataFrame, title: str, ax: plt.Axes) -> None:
    """Draw pairs as arrows on the first two principal components of their offsets."""
    ends = pd.unique(arrows[["course_a", "course_b"]].to_numpy().ravel())
    tails, heads = space.rows(arrows.course_a), space.rows(arrows.course_b)
    offsets = space.unit[heads] - space.unit[tails]
    _, s, components = np.linalg.svd(offsets, full_matrices=False)
    # The signs of an SVD are arbitrary.
    plane = components[:2].T * np.sign(components[:2].sum(axis=1))
    points = pd.DataFrame(space.unit[space.rows(ends)] @ plane, ends, ["x", "y"])
    ax.set_title(f"{title} ({(s[:2] ** 2).sum() / (s**2).sum():.0%} kept)")
    draw_map(points, ax=ax)
    for kind, a, b in arrows[["kind", "course_a", "course_b"]].to_numpy():
        color = PALETTE[ANALOGY_KINDS.index(kind)]
        style = {"arrowstyle": "-|>", "color": color, "lw": 1.2, "shrinkB": 4}
        ax.annotate("", points.loc[b], points.loc[a], arrowprops=style, zorder=2)
    # Points along the shafts keep the labels off them.
    shafts = np.linspace(points.loc[arrows.course_a], points.loc[arrows.course_b], 40)
    obstacles = pd.DataFrame(shafts.reshape(-1, 2), columns=["x", "y"])
    write_labels(ax, pd.concat([points, obstacles]), points.index.to_series())


# %% [markdown]
# The paper's Fig 3 also crosses two relations: a sequence and its honors version make a
# parallelogram. We look for such a square among the stated pairs, with online or rigor
# in place of honors if need be.

# %%
every = choose_pairs(relations, most=len(relations))
steps = {
    (pair.course_a, pair.course_b): pair.Index
    for pair in every[every.kind == "sequence"].itertuples()
}
squares = [
    every.loc[[steps[a, c], steps[b, d], i, j]]
    for _, rows in every[every.kind.isin(["honors", "online", "rigor"])].groupby("kind")
    for (i, a, b), (j, c, d) in permutations(
        rows[["course_a", "course_b"]].itertuples(), 2
    )
    if (a, c) in steps and (b, d) in steps and len({a, b, c, d}) == 4
]
say("Squares among the stated pairs: {n}.", n=len(squares))

# %% [markdown]
# Each kind gets a panel with five of its pairs, drawn at random, and the first square
# gets another. Topical pairs come in quadruples, so that panel has the two pairs of
# one. Look for arrows of about the same length and direction, wherever they start.

# %%
drawn = pairs.sample(frac=1, random_state=chapter.seed).sort_values(
    "group", kind="stable"
)
panels = {
    kind: drawn[drawn.kind == kind].head(2 if kind == "topical" else 5)
    for kind in kinds
}
panels |= {" by ".join(square.kind.unique()): square for square in squares[:1]}
across, down = min(len(panels), 2), (len(panels) + 1) // 2
figure = plt.figure(figsize=(4.5 * across, 2.8 * down), layout="none")
figure.subplots_adjust(0, 0, 1, 0.95, wspace=0.1)
axes = [figure.add_subplot(down, across, i + 1) for i in range(len(panels))]
for ax, (title, arrows) in zip(axes, panels.items(), strict=True):
    draw_arrows(space, arrows, title, ax)
last = ", and a square of two relations." if squares else ". None forms a square."
chapter.figure(
    "offsets",
    "A few pairs of each kind, drawn at random, each panel with its own PCA" + last,
    "Panels of labelled courses, with an arrow from the first course of each pair to "
    "the second.",
)

# %% [markdown]
# This view flatters, because we chose it to suit these few offsets. Each title gives
# the share of their squared length that it keeps. Exercise 3 measures all the offsets
# in the full space.

# %% [markdown]
# ## What makes an analogy work?

# %%
chapter.needs(chapter.settings.simulated)

# %% [markdown]
# The paper leaves open what in students' behavior yields these regularities. With a
# simulator we can find out, because we can change the behavior. On the example campus,
# some students have a **trait**: they take the honors version of almost everything, or
# the online version. So two honors courses share students, even in unrelated subjects,
# and that common part is the offset.
#
# Let us take the traits away. Honors and online courses stay just as popular, but each
# student picks them at random, course by course.


# %%
def offset_gains(traits: bool, seed: int) -> dict[str, Estimate]:
    """By kind of pair on a new campus, skip-gram's gain over nearest to C."""
    catalog, stated = campus_catalog()
    rows = simulate(catalog, stated, seed=seed, traits=traits)
    vectors = train(numbered(clean(rows, catalog, Rules())[0]))
    known = stated[stated[["course_a", "course_b"]].isin(vectors.courses).all(axis=1)]
    asked = make_equations(choose_pairs(known[known.kind != "topical"], seed=seed))
    ours, nearest = (solve(vectors, asked, offset=t) == 1 for t in (1, 0))
    gains = pd.Series(ours.astype(int) - nearest)
    return {
        kind: over_pairs(some, gains[some.index], seed)
        for kind, some in asked.groupby("kind")
    }


# %% [markdown]
# `offset_gains` is this whole book in miniature: it simulates students, cleans their
# rows, trains skip-gram and solves the equations. We run it twice with the same catalog
# and seed, so the traits are the only thing that differs.

# %% tags=["approximate"]
campuses = {
    "with traits": offset_gains(True, chapter.seed),
    "without": offset_gains(False, chapter.seed),
}
table(
    pd.DataFrame(campuses).map("{:+.0%}".format),
    "What the offset adds to accuracy, on two campuses.",
)

# %% [markdown]
# Compare the two columns for honors and online. Those courses are still the versions of
# their plain ones, yet without the traits the offset adds nothing. So the vectors never
# learn what "honors" *means*. They learn that one kind of student takes such courses in
# many subjects, and where there is no such kind, there is no offset.
#
# This is also a warning about our own scores. We planted those traits, so a good score
# on the campus shows that the method finds what is there. It cannot show that real
# students behave this way.

# %% [markdown]
# ## Summary
#
# - An analogy is solved by the course nearest to $b - a + c$, leaving out the three
#   given courses.
# - A few pairs make many equations, but the evidence is only as large as the number of
#   pairs.
# - Related courses tend to be neighbors, so an accuracy, such as the paper's 40%
#   overall, means little without nearest to C beside it.
# - An offset can come from a lasting difference between students, and not from what the
#   courses mean. <!-- What makes an analogy work? -->

# %% [markdown]
# ## Exercises

# %%
chapter.resume()

# %% [markdown]
# **Exercise 1.** In the five-course space, work out Bio 2 - Bio 1 + Art 1 by hand.
# Which course is nearest, and at what cosine? Check your answer.

# %% tags=["solution"]
table(
    tiny.nearest(
        tiny["Bio 2"] - tiny["Bio 1"] + tiny["Art 1"],
        exclude=["Bio 1", "Bio 2", "Art 1"],
    )
)

# %% [markdown] tags=["solution"]
# The sum is $(1, -0.4, 0.8)$, and Art 2 is nearest, again at 0.92. Swapping the pairs
# asks the same question from the other side.

# %% [markdown]
# **Exercise 2.** The paper's 23 sequence pairs gave 1,008 equations, not
# $2 \times 23 \times 22 = 1012$. Make up 23 pairs that give the paper's number.

# %% tags=["solution"]
chain = pd.DataFrame(
    [(f"{i}A", f"{i}B") for i in range(22)] + [("0B", "0C")], columns=stated.columns
)
len(make_equations(chain.assign(kind="sequence", group="")))

# %% [markdown] tags=["solution"]
# One sequence has three parts. Its two pairs share a course, so their four equations
# are skipped.

# %% [markdown]
# **Exercise 3.** How parallel are the offsets in the full space? For each kind, find
# the mean cosine between $b - a$ and $d - c$. Parallel offsets give 1 and unrelated
# ones about 0. (If this institution has no equations, use the four that we made by
# hand.)

# %% tags=["solution"]
within, asked = (space, equations) if len(equations) else (tiny, four)
a, b, c, d = (within.unit[within.rows(asked[term])] for term in TERMS)
cosines = pd.Series((unit(b - a) * unit(d - c)).sum(axis=1), name="mean cosine")
table(cosines.groupby(asked.kind, sort=False).mean())

# %% [markdown] tags=["solution"]
# Offsets need not be parallel for an analogy to work. They only have to push the sum
# toward the right course more than toward its rivals, and in many dimensions a small
# cosine can be enough for that.

# %% [markdown]
# **Exercise 4.** Nothing says that we must take the whole offset. On the same
# equations, find the accuracy of $c + t(b - a)$ for several $t$. Why would it be unfair
# to report the best of them as the method's score?

# %% tags=["solution"]
tried = {t: np.mean(solve(within, asked, offset=t) == 1) for t in (0, 0.5, 1, 1.5)}
table(pd.Series(tried, name="accuracy").rename_axis("t"))

# %% [markdown] tags=["solution"]
# We would be choosing $t$ on the very equations that score it. A fair score needs other
# pairs.

# %%
chapter.finish()
