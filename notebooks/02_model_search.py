# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Learning and choosing course vectors
#
# We want a list of numbers for each course, such that similar courses get similar
# numbers. There are many ways to learn such lists. **How can we tell a good one from a
# bad one?** You will learn
#
# - how skip-gram learns a vector from the company a course keeps,
# - how to train the same model from a table of counts, in a fraction of the time,
# - how to score vectors, and search among many models, without fooling yourself, and
# - why "belongs with" and "can replace" are two questions, which need two spaces.

# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"

# %%
from dataclasses import asdict, replace
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from gensim.models import Word2Vec

from courseatlas.chapter import open_chapter
from courseatlas.courses import baselines, skipgram
from courseatlas.courses.counts import count_pairs
from courseatlas.courses.embedding import DEFAULT, PAPER, from_gensim, to_gensim, train
from courseatlas.courses.search import (
    TREATMENTS,
    Trial,
    comparable,
    draw_recipe,
    fit_trial,
    leaderboard,
    search,
    with_steps,
)
from courseatlas.courses.sequences import sequences
from courseatlas.courses.space import Space
from courseatlas.courses.validation import (
    equivalences,
    families,
    held_out_sets,
    score_sets,
    validation_sets,
)
from courseatlas.courses.views import (
    ATTRIBUTE_VIEWS,
    BELONGS_WITH,
    CAN_REPLACE,
    Blend,
    blend,
    learn_views,
)
from courseatlas.intervals import Estimate, bootstrap, clear_gain
from courseatlas.publishing.show import GREY, PALETTE, say, table
from courseatlas.publishing.text import csv_text
from courseatlas.thresholds import JUDGES, WITNESSES

chapter = open_chapter(2, institution, out, effort)

# %% [markdown]
# ## Skip-gram, on six courses
#
# A **vector** is a course's list of numbers, and a **space** is the vectors of all
# courses. Two courses are **near** when the cosine of the angle between their vectors
# is high. A course's **context** is the courses within a **window** of it in a
# student's sequence.
#
# Here is a made-up college with two kinds of student. Scientists take Algebra, then one
# of two equivalent physics courses. Writers take Drama, then one of two equivalent
# poetry courses.
#
# Fifty students follow each of the four paths. The two physics courses never meet in a
# transcript, so by the students that they share they are strangers. Keep an eye on that
# pair.

# %%
paths = [
    ["Algebra", "Physics A"],
    ["Algebra", "Physics B"],
    ["Drama", "Poetry A"],
    ["Drama", "Poetry B"],
]
tiny = pd.DataFrame(
    [
        (student, term, course)
        for student, path in enumerate(paths * 50)
        for term, course in enumerate(path)
    ],
    columns=["student", "term", "course"],
).astype({"course": "category"})
names = tiny.course.cat.categories
print(sequences(tiny)[:4])

# %% [markdown]
# **Skip-gram** gives each course an input vector $u$ and an output vector $v$. It walks
# through the sequences, and for each course $i$ and each $j$ in its context it nudges
# $u_i \cdot v_j$ up. It also draws a few random *noise* courses and nudges their
# products down, which is called **negative sampling**. Without the noise, the model
# could please us by making every product huge.
#
# The paper draws this as a network with one hidden layer. We can draw it too, one
# column of units at a time.


# %%
def draw_layer(
    x: float, labels: list[str], lit: list[str], title: str
) -> list[tuple[float, float]]:
    """Draw a column of units, and return their places."""
    places = [(x, (len(labels) - 1) / 2 - row) for row in range(len(labels))]
    for place, label in zip(places, labels, strict=True):
        color = "#cfe5f3" if label in lit else "white"
        plt.text(
            *place,
            label,
            ha="center",
            va="center",
            bbox={"boxstyle": "round,pad=0.4", "fc": color},
        )
    plt.text(x, 3.2, title, ha="center", weight="bold")
    return places


# %% [markdown]
# The figure shows one moment of training. A student has taken Algebra, so the hidden
# layer holds Algebra's input vector, and each course on the output side gets a score:
# the product of that vector with its own.

# %%
plt.figure(figsize=(7.5, 3.6))
units = ["u₁", "u₂", "u₃", "u₄"]
inputs = draw_layer(0, list(names), ["Algebra"], "A course")
hidden = draw_layer(1, units, units, "Its input vector")
predicted = draw_layer(2, list(names), ["Physics A", "Physics B"], "Its context")
for unit in hidden:
    plt.plot(*zip(inputs[0], unit, strict=True), color=PALETTE[0], lw=1.2)
    for course in predicted:
        plt.plot(*zip(unit, course, strict=True), color=GREY, lw=0.5)
plt.gca().set(xlim=(-0.3, 2.3), ylim=(-3, 3.7))
plt.axis("off")
chapter.figure(
    "skipgram",
    "Skip-gram. The blue lines are Algebra's input vector. The four grey lines into a "
    "course on the right are its output vector. Training raises the scores of the "
    "shaded context, and lowers those of noise courses.",
    "A network in three columns: six courses, four hidden units, and the same six "
    "courses.",
)

# %% [markdown]
# The prediction is only a pretext. When training is over we throw the output vectors
# away and keep the input vectors, which have had to learn what kind of course each one
# is.
#
# With gensim, training is one call. `sg=1` asks for skip-gram, and a single worker with
# a fixed seed makes the result repeatable. Four numbers a course are plenty for six
# courses.

# %%
model = Word2Vec(
    sequences(tiny),
    sg=1,
    vector_size=4,
    window=1,
    sample=0,
    epochs=50,
    workers=1,
    seed=0,
)
by_gensim = from_gensim(model.wv, names)
table(
    by_gensim.nearest("Physics A", 5).sort_index(),
    "Cosines with Physics A, from gensim.",
    digits=1,
)

# %% [markdown]
# No student took both physics courses, and yet they are each other's nearest. Vectors
# are near when courses have the same *context*, not when they have the same students.
# That is why they can find substitutes.
#
# ## The same model from counts
#
# gensim's time grows with the number of students, since it visits every pair in every
# sequence. But it meets the same pairs over and over. If $c_{ij}$ counts how often $j$
# is in the context of $i$, and $n_{ij}$ how often it is drawn as noise instead, then
# all those nudges add up to lowering one sum:
#
# $$
# L = \sum_{i,j} c_{ij} \log\left(1 + e^{-u_i \cdot v_j}\right) +
# n_{ij} \log\left(1 + e^{u_i \cdot v_j}\right)
# $$
#
# The students have vanished from this formula. All it needs is a table of counts, which
# you can check by hand: 50 students took each path.

# %%
pairs = count_pairs(tiny, window=1, sample=0)
table(
    pd.DataFrame(pairs.toarray(), names, names),
    "How often each course is in each other's context.",
    0,
)

# %% [markdown]
# On real data the counts are fractions, because `count_pairs` takes the *average* over
# what gensim leaves to chance: the shuffle within each term, the width of each window,
# and (approximately) the **down-sampling** that skips some enrollments in the largest
# courses.
#
# Noise courses are drawn in proportion to their size to the power 0.75. With that, the
# loss is three lines.
#
# In the code, `seen` is the table $c$. A course that appears in many pairs also draws
# many noise courses, so the table $n$ is just each row's total times each column's
# chance of being drawn. `logaddexp(0, x)` is $\log(1 + e^x)$, computed without
# overflow.

# %%
draws = skipgram.noise_draws(
    tiny.course.value_counts(sort=False).to_numpy(), negative=5
)


def loss(seen: np.ndarray, draws: np.ndarray, u: np.ndarray, v: np.ndarray) -> float:
    noise, products = np.outer(seen.sum(axis=1), draws), u @ v.T
    total = seen * np.logaddexp(0, -products) + noise * np.logaddexp(0, products)
    return total.sum() / seen.sum()


# %% [markdown]
# `skipgram.fit` starts from a singular value decomposition of the counts, which is
# already a good guess, and takes a few steps down the gradient of $L$. Each step is
# three matrix products, whatever the number of students.

# %%
losses = {
    steps: loss(
        pairs.toarray(), draws, *skipgram.fit(pairs, draws, size=4, steps=steps)
    )
    for steps in (0, 2, 5, 20)
}
table(pd.Series(losses, name="loss per pair").rename_axis("steps"))

# %% [markdown]
# The loss falls quickly and then levels off, as the vectors come to say all that the
# counts can tell. Do they agree with those that gensim found? We cannot compare the
# numbers themselves, since any rotation of a space serves as well as the original. But
# we can compare cosines, which no rotation changes.

# %%
by_counts = Space(names, skipgram.fit(pairs, draws, size=4, steps=20)[0])
table(
    by_counts.nearest("Physics A", 5).sort_index(),
    "Cosines with Physics A, from counts.",
    digits=1,
)

# %% [markdown]
# ## Scoring a space
#
# Both trainers found the twin, but on a real campus we cannot judge thousands of
# courses by eye. The paper's answer is to use twins that the registrar has declared.
# **Cross-listed** courses are one class under several numbers. **Equivalent** courses
# overlap so much that credit is given for only one. If A goes with B and B with C, all
# three form one **set**.
#
# For each ordered pair (A, B) in a set, B's **rank** is its position among A's
# neighbors, where 1 is best. A set's score is the median of its ranks, and a space's
# score is the median over sets. That is the paper's Algorithm S1, and it is short
# enough to write out.


# %%
def rank(space: Space, a: str, b: str) -> int:
    return space.nearest(a, k=len(space.courses)).index.get_loc(b) + 1


def set_score(space: Space, members: list[str]) -> float:
    return np.median([rank(space, a, b) for a in members for b in members if a != b])


print(set_score(by_counts, ["Physics A", "Physics B"]))

# %% [markdown]
# Medians of whole numbers often tie, so we break ties by the **mean reciprocal rank**
# (MRR), the average of 1/rank. It is 1 for a perfect space and near 0 for a random one.
# `score_sets` computes both for many sets at once.
#
# The two measures have different tempers. Ranks of 1, 2 and 100 have a median of 2 and
# an MRR of 0.50. Make the last rank 1,000, and neither moves much; make the first rank
# 2, and the MRR falls to 0.34. The median describes the typical case, and the MRR
# counts how often we are exactly right.
#
# ## Validation and test sets

# %%
chapter.requires()

# %% [markdown]
# If we try many models and report the best score, the score flatters: some of it is
# luck. So we set some evidence aside before any training. We choose on the
# **validation** sets, and look at the **test** sets, a fifth of them, only afterwards.
# Sets that share a course stay on the same side.
#
# Not every registrar states twins, so we make a second kind of set. We hold some
# students out of training, and take from each a **held-out pair**: two courses that
# were next to each other in their sequence, which within one term means any two. Half
# of these pairs are for validation, and half for the test. The splits do not depend on
# the seed, so nobody can shop for a lucky one.
#
# One more precaution. Later we will try merging cross-listed courses, and an
# equivalence between two courses that have been merged would be found for free.
# `comparable` leaves such sets out from the start.

# %%
enrollments, courses, relations = (
    chapter.load(1, name) for name in ("enrollments", "courses", "relations")
)
stated = validation_sets(relations)
training, held_out = held_out_sets(enrollments)
sets = pd.concat([comparable(stated), held_out], ignore_index=True)
LABELS = {
    "equivalent": "equivalent",
    "cross_listed": "cross-listed",
    "held_out": "held-out",
}


def numbers(among: pd.DataFrame, kind: str, split: str) -> pd.Index:
    """The numbers of the sets of one kind on one side of the split."""
    return pd.Index(among.set[(among.kind == kind) & (among.split == split)].unique())


# %% [markdown]
# The paper lets one kind of set judge its search. Equivalence is the harder and more
# useful fact, so it judges ours when there are at least 15 sets to validate on. Failing
# that, cross-listing does, and failing both, the held-out pairs.

# %%
judge = next(
    (kind for kind in LABELS if len(numbers(sets, kind, "validation")) >= JUDGES),
    "held_out",
)
validation, test = numbers(sets, judge, "validation"), numbers(sets, judge, "test")
say("Here the **{kind}** sets judge the search.", kind=LABELS[judge])

# %% [markdown]
# ## The paper's search
#
# A **recipe** fixes the architecture and six hyperparameters: the vectors' size, the
# window, hierarchical softmax or not, negative sampling or not, the number of noise
# courses, and the down-sampling threshold. The other architecture, **CBOW**, predicts a
# course from the average of its context. Only gensim trains CBOW and hierarchical
# softmax. Together these models are called **word2vec**.
#
# At `paper` effort we do as the paper did: gensim trains 400 random recipes, which can
# take a day. Otherwise we train up to a dozen from counts: fewer in a large catalog,
# where each is costly, unless the effort is `thorough`. Those also vary in their number
# of steps, and in whether they start **cold**, mostly from noise as gensim does.

# %%
rng = np.random.default_rng(0)  # every seed tries the same recipes
affordable = int(np.clip(5e7 / len(courses) ** 2, 2, 12))
tries = chapter.by_effort(quick=2, standard=affordable, thorough=12)
drawn = [draw_recipe(rng, "counts", "skip-gram") for _ in range(12)]
from_counts = [DEFAULT, *(with_steps(recipe, rng, len(courses)) for recipe in drawn)]
in_gensim = [draw_recipe(rng, "gensim") for _ in range(400)]
recipes = chapter.by_effort(
    from_counts[: 1 + tries], from_counts[: 1 + tries], paper=in_gensim
)
say("We will try {n:,} recipes.", n=len(recipes))

# %% [markdown]
# The list begins with the book's default recipe, so that even the smallest search has
# one sensible member. `search` trains each recipe on the training students and scores
# it on every set. It stores each score as soon as it has it, so a search that is
# interrupted loses only the models that were in progress.
#
# A **trial** is a recipe together with the circumstances of its training, such as the
# seed.

# %%
fit_and_score = partial(
    search,
    enrollments=training,
    sets=sets,
    finished=chapter.checkpoints(),  # a stopped search goes on where it left off
    scheduler=chapter.settings.scheduler,
    progress=chapter.progress,
)
first_round = fit_and_score([Trial(recipe, seed=chapter.seed) for recipe in recipes])

# %% [markdown]
# How much does the recipe matter? The paper's Figure 2 answers with the scores of all
# its models. `leaderboard` sorts our trials by their median rank on the validation
# sets, and we draw the same histogram. A few hopeless models would stretch its axis, so
# they share the last bar.

# %%
ranked = leaderboard(first_round, validation)
# The paper stops at 50. We go on if most models are past it.
cut = max(50, int(ranked["rank"].median()) // 25 * 50)
plt.figure(figsize=(7, 3))
axes = sns.histplot(
    x=ranked["rank"].clip(upper=cut),
    bins=np.linspace(0.5, cut + 0.5, 51),
    edgecolor="white",
)
axes.set(
    xlabel=f"Median rank on the validation sets (the last bar is {cut} or worse)",
    ylabel="Models",
)
axes.yaxis.get_major_locator().set_params(integer=True)
chapter.figure(
    "search",
    f"The scores of {len(ranked)} recipes on the {LABELS[judge]} validation sets. "
    "Lower is better.",
    "A histogram of the models' median ranks.",
)

# %% [markdown]
# A tight bunch says that the recipe matters little, and a long tail that some recipes
# fail. Either way, the best of many owes a part of its lead to luck, which is why we
# keep test sets.

# %% [markdown]
# The paper also tries three **treatments** of cross-listed courses: collapse *none*,
# *half* or *all* of the sets into one course each. A collapsed set cannot judge
# anything, so we compare treatments only when equivalences are the judges. The best one
# or two recipes try all three; at `paper` effort, every recipe does.

# %% tags=["approximate"]
treatments = (
    TREATMENTS
    if judge == "equivalent" and (sets.kind == "cross_listed").any()
    else ["none"]
)
leaders = ranked.trial.head(chapter.by_effort(1, 1 + (tries > 2), paper=len(ranked)))
treated = [
    replace(trial, treatment=treatment) for trial in leaders for treatment in treatments
]
scores = first_round | fit_and_score(treated)

# %% [markdown]
# Collapsed courses share one vector, so every treatment still ranks the same
# candidates, and all the trials can stand on one board. In it, `size` is the number of
# dimensions, `window` how far the context reaches, `negative` the number of noise
# courses, and `sample` the threshold for down-sampling, where a smaller one thins the
# large courses more.

# %% tags=["approximate"]
board = leaderboard(scores, validation)
shown = board.drop(columns="trial").rename(
    columns={"treatment": "collapsed", "rank": "median rank", "mrr": "MRR"}
)
table(
    shown.head(6).assign(sample=shown["sample"].map("{:.1e}".format)),
    "The best models on validation.",
)

# %% [markdown]
# The first row is the **winner**, and from here on "word2vec" means that model. Look at
# the rows under it. If recipes of very different size and window score almost alike,
# then there is little to gain from a longer search, and the winner owes its place to
# chance.
#
# The paper's Table 1 takes the best model for each treatment and each kind of set, and
# reports its test scores. So that rows can be compared, cross-listed sets count only if
# no row collapses them.

# %%
winner = board.trial[0]
intact = sets[
    (sets.kind != "cross_listed") | (sets.set % 2 == 0) | (len(treatments) == 1)
]
kinds = [kind for kind in LABELS if len(numbers(intact, kind, "validation"))]
winners = {}
for kind in kinds:
    on_kind = leaderboard(scores, numbers(intact, kind, "validation"))
    tops = on_kind.groupby("treatment").trial.first()
    winners |= {
        (LABELS[kind], treatment): tops[treatment]
        for treatment in treatments
        if treatment in tops
    }

# %% [markdown]
# Each of those winners was chosen on validation sets of one kind. We now read off its
# rank on the test sets of every kind, which shows whether a model that is good at one
# question is good at the others.


# %% tags=["approximate"]
def test_ranks(ranks: pd.Series, sets: pd.DataFrame, kinds: list[str]) -> dict:
    """A model's median rank on the test sets of each kind."""
    return {
        f"{LABELS[kind]} test": ranks.reindex(numbers(sets, kind, "test")).median()
        for kind in kinds
    }


rows = {
    key: {"architecture": t.recipe.architecture}
    | test_ranks(scores[t]["rank"], intact, kinds)
    for key, t in winners.items()
}
table_1 = pd.DataFrame(
    rows.values(), pd.MultiIndex.from_tuples(rows, names=["chosen on", "collapsed"])
)
table(
    table_1.reset_index(),
    "Median rank on the test sets of the best model in each cell.",
    digits=1,
)

# %% [markdown]
# Read along a row to compare the kinds of set, and down a column to compare the ways of
# choosing. A column with few sets behind it can jump by many places on one lucky pair,
# which is why the comparisons below come with intervals.

# %% [markdown]
# ## Two claims, one change at a time
#
# The paper concluded that collapsing does not help, and that skip-gram beats CBOW. It
# is tempting to check by setting the best of one kind against the best of the other.
# But the kind that had more tries would win by luck, and two winners differ in many
# things at once. A fair test is **matched**: take a recipe, change the one thing, and
# subtract the scores set by set.
#
# That gives a table of differences, with a row per set and a column per recipe. Another
# study would have other sets *and* other recipes, so the interval resamples both.
#
# This is the **bootstrap**, which we will use throughout the book. Draw as many rows as
# there are, with replacement, and likewise the columns; take the mean; and repeat a
# thousand times. The middle 95% of those means is the interval. Here it is on a made-up
# case of three sets and two recipes, in which one side is ahead on average but not
# always.


# %%
def matched_gain(
    ours: list[pd.Series], theirs: list[pd.Series], seed: int = 0
) -> Estimate:
    """The mean difference between pairs of models, each given as its score per set."""
    gains = np.column_stack([a - b for a, b in zip(ours, theirs, strict=True)])
    rng = np.random.default_rng(seed)
    means = [
        gains[np.ix_(*(rng.integers(n, size=n) for n in gains.shape))].mean()
        for _ in range(1000)
    ]
    return Estimate(gains.mean(), *np.percentile(means, [2.5, 97.5]))


one_side = [pd.Series([1.0, 0.5, 0.2]), pd.Series([0.5, 0.5, 0.1])]
other_side = [pd.Series([0.5, 0.3, 0.5]), pd.Series([0.3, 0.5, 0.1])]
print(f"{matched_gain(one_side, other_side):+.2f}")

# %% [markdown]
# The interval includes zero, so three sets have settled nothing. Now for the
# treatments, where we could try them. The recipes that tried them were picked for their
# uncollapsed validation scores, so only the test sets can compare the treatments
# fairly.

# %% tags=["approximate"]
if len(treatments) > 1:
    kept_apart = [scores[trial].mrr[test] for trial in leaders]
    collapsed = [scores[replace(trial, treatment="all")].mrr[test] for trial in leaders]
    treatment_gain = matched_gain(kept_apart, collapsed, chapter.seed)
    chapter.record("treatment_gain", treatment_gain)
    say(
        "On {n} sets and {recipes} recipes, not collapsing changes MRR by "
        "{gain:+.2f}: {verdict}.",
        n=len(test),
        recipes=len(leaders),
        gain=treatment_gain,
        verdict=treatment_gain.verdict("it helps", "it hurts", "undecided"),
    )
else:
    say(
        "Treatments are not compared here, for want of both equivalent and "
        "cross-listed sets."
    )

# %% [markdown]
# For the architectures, gensim trains the paper's recipe and a few random ones both
# ways. Nothing was chosen here, so the validation and test sets can all be used. gensim
# is slow, so below `thorough` effort a large table gives way to a sample of 10,000
# enrollments. A sample shows the method but settles nothing, since the two
# architectures need not suffer alike from a lack of data.

# %%
budget = chapter.by_effort(quick=10_000, standard=30_000, thorough=len(training))
sample = 10_000 if budget < len(training) else None
matched = [PAPER, *in_gensim][: chapter.by_effort(quick=1, standard=2, thorough=5)]
sides = {
    name: [
        Trial(replace(recipe, architecture=name), seed=chapter.seed, rows=sample)
        for recipe in matched
    ]
    for name in ("skip-gram", "CBOW")
}
both_ways = fit_and_score(sides["skip-gram"] + sides["CBOW"])

# %% [markdown]
# Each recipe has now been trained twice, with nothing changed but the architecture. A
# row of this table is therefore one matched comparison. Do not read down its columns
# for the best recipe: the search has already done that.

# %% tags=["approximate"]
on_all = {
    name: [both_ways[trial].mrr[validation.union(test)] for trial in side]
    for name, side in sides.items()
}
by_recipe = pd.DataFrame({name: map(np.mean, marks) for name, marks in on_all.items()})
by_recipe.index = ["the paper's", *(f"random {n}" for n in range(1, len(matched)))]
share = (sample or len(training)) / len(training)
table(by_recipe, f"MRR of each recipe, trained on {share:.0%} of the students.")

# %% [markdown]
# Such a table answers two questions. The mean difference says which architecture is the
# safer bet for a recipe picked blindly, and one bad collapse can decide it. But a
# search keeps only its best model. Since both sides have now had the same tries, we may
# also pick each one's best on validation, and compare those two on the test sets.

# %% tags=["approximate"]
best_of = [
    leaderboard({trial: both_ways[trial] for trial in side}, validation).trial[0]
    for side in sides.values()
]
architecture_gains = {
    "skipgram_gain": matched_gain(*on_all.values(), chapter.seed),
    "best_skipgram_gain": matched_gain(
        *([both_ways[trial].mrr[test]] for trial in best_of), chapter.seed
    ),
}
say(
    "Skip-gram's MRR minus CBOW's is {skipgram_gain:+.2f} on average, and "
    "{best_skipgram_gain:+.2f} at their best.",
    **architecture_gains,
)
if not sample:
    for name, estimate in architecture_gains.items():
        chapter.record(name, estimate)

# %% [markdown]
# ## More than one view
#
# The winner is best at what its judges asked. But twins pose an odd question. They keep
# the same company and yet share no students, so a model that finds them has learned to
# overlook who takes what together. For a map we want the opposite: Statistics I
# **belongs with** Statistics II, although it **can replace** only another first course
# in statistics.
#
# There is also more in the table than word2vec reads. So we describe each course in
# several ways. Each **view** is a vector made from one table of counts:
#
# | View | Two courses are near if |
# |---|---|
# | skip-gram | they keep the same company |
# | students | the same people take them |
# | order | the same courses come before them, alongside them and after them |
# | stage | students take them at the same point in their studies |
# | majors | their students have the same majors |
# | instructors | the same people teach them |
#
# Learning from more than courses follows the multi-factor course2vec of Pardos and
# Jiang (2020). They add a vector for each factor inside the network, where we keep the
# views apart, so that we can weigh them afterwards. In the tiny college, two views
# disagree about what is nearest to Physics A.

# %%
tiny_views = learn_views(tiny)
cosines = {
    name: tiny_views[name].nearest("Physics A", 5) for name in ("skip-gram", "students")
}
table(
    pd.DataFrame(cosines).sort_index(), "Cosines with Physics A in two views.", digits=1
)

# %% [markdown]
# Skip-gram names the substitute, and the students name the companion. A **blend** puts
# the views side by side, each with a weight, so that its cosine is the weighted mean of
# theirs. It then keeps the main axes, up to 256.
#
# The default weights for "belongs with" were chosen on public data. They may not suit
# every institution: a column of majors can be stale, or too coarse. So the default
# meets challengers, each of which leaves out one view or gives it four times the
# weight.
#
# A view that this data cannot supply, such as instructors where none are recorded,
# simply drops out. Only the ratios of the remaining weights matter.

# %%
views = learn_views(training)
default = {name: weight for name, weight in BELONGS_WITH.items() if name in views}
blends = {"default": default}
for name, weight in default.items():
    blends[f"without {name}"] = default | {name: 0}
    blends[f"more {name}"] = default | {name: 4 * weight}
table(
    pd.Series(default, name="weight").to_frame().T,
    "The default weights of the views that this data has.",
    0,
)

# %% [markdown]
# ## Several judges
#
# One judge alone would pull the space its own way, so we ask up to three. The **twins**
# and the **held-out students** give an MRR, as before. The **subjects** ask what share
# of a course's three nearest are from its own subject. They see only a third of the
# courses, the **judging courses**, which leaves the rest for
# [chapter 05](05_visual_mapping.ipynb)'s test.

# %%
family = families(courses, stated)
lots = np.random.default_rng(0).permutation(family.max() + 1)
judging = courses.index[lots[family] % 3 == 0]
filed = courses.subject[judging].loc[lambda subject: subject != ""]
say("{n:,} courses will judge by their subject.", n=len(filed))

# %% [markdown]
# Twins have nearly the same vector, so a course and its twins, its **family**, are all
# judging courses or none is. Otherwise a course in the later test could have had a say
# in the choice through its twin.
#
# The subjects' mark is simple enough to check on the tiny college. Each course has only
# two others in its subject, so two of three is the best that its three nearest can do.
# A blend of the two views above gets there.


# %%
def same_subject(space: Space, subjects: pd.Series) -> pd.Series:
    """By course, the share of its three nearest that have its subject."""
    among = Space(subjects.index, space.vectors[space.rows(subjects.index)])
    near = among.neighbors(3)[0]
    codes = pd.factorize(subjects)[0]
    return pd.Series((codes[near] == codes[:, None]).mean(axis=1))


fields = pd.Series(["science", "writing"] + ["science"] * 2 + ["writing"] * 2, names)
both_views = blend(tiny_views, {"skip-gram": 1, "students": 1})
print(f"{same_subject(both_views, fields).mean():.2f}")

# %% [markdown]
# Now every blend faces every judge. We keep the marks one by one, for each set, pair
# and course, and not only their means. That lets us hide some of them later, and tell a
# steady lead from a lucky one. Held-out pairs are numbered below zero, which is how
# `marks_of` tells them from the twins.


# %%
def marks_of(space: Space, sets: pd.DataFrame, subjects: pd.Series) -> pd.Series:
    """A mark from each stated set, held-out pair and judging course."""
    mrr = score_sets(space, sets).mrr
    marks = {"twins": mrr[mrr.index >= 0], "students": mrr[mrr.index < 0]}
    if subjects.nunique() > 1:
        marks["subjects"] = same_subject(space, subjects)
    return pd.concat(marks, names=["judge", "number"])


marks = pd.DataFrame(
    {name: marks_of(blend(views, each), sets, filed) for name, each in blends.items()}
)

# %% [markdown]
# Those marks include the test sets, which must have no part in the choice. `known`
# takes them out before we look. It also dismisses a judge that is left with fewer than
# 15 marks, since its verdict would be mostly noise.


# %% tags=["approximate"]
def known(marks: pd.DataFrame, hidden: pd.Series) -> pd.DataFrame:
    """Without the marks of some sets, or of a judge that has too few left."""
    who, number = (marks.index.get_level_values(level) for level in ("judge", "number"))
    left = marks[(who == "subjects") | ~number.isin(hidden)]
    return left.groupby("judge").filter(lambda rows: len(rows) >= JUDGES)


visible = known(marks, sets.set[sets.split == "test"])
table(
    visible.groupby("judge").mean().T,
    "Each blend's mean mark from each judge, on validation.",
)

# %% [markdown]
# The judges seldom agree, and small differences are luck. So a challenger must earn its
# place: one judge must find it *clearly* better than the default, by two standard
# errors, and none clearly worse. If several pass, the largest total gain wins.
#
# A rule like this is worth writing down before looking at the table. With up to ten
# challengers and three judges, some cell will nearly always beat the default, and a
# reader who is free to choose will find a reason for it.


# %%
def choose(marks: pd.DataFrame) -> str:
    """The name of the column that replaces the default, or else the default."""
    gains = marks.sub(marks["default"], axis=0).groupby("judge")
    mean, margin = gains.mean(), 2 * gains.sem()
    earned = (mean > margin).any() & ~(mean < -margin).any() & (mean.sum() > 0)
    return mean.sum()[earned].idxmax() if earned.any() else "default"


chosen = choose(visible)
say("The judges choose the blend **{name}**.", name=chosen)

# %% [markdown]
# ## The test
#
# The choices are made, so we can open the test. A score means little alone, so beside
# ours stand the simple things that a sceptic would try. **Co-enrollment** describes a
# course by how many students it shares with each course, itself included. **PPMI-SVD**
# compresses those counts in the classic way. The **mix of majors** counts its students
# by major. The **shuffled** space deals our vectors to the wrong courses; if it scored
# well, the score would be broken.

# %%
blended = blend(views, blends[chosen])
twins = equivalences(sets[sets.kind != "held_out"])
asked = pd.concat([twins, held_out[held_out.split == "test"]])
simple = {
    name: score_sets(space, asked)
    for name, space in baselines.simple_spaces(training).items()
}
tested = {"blend": score_sets(blended, asked), "word2vec": scores[winner], **simple}
tested["shuffled"] = score_sets(baselines.shuffled(blended, chapter.seed), asked)
say("The methods are: {names}.", names=", ".join(tested))

# %% [markdown]
# Each method now has a rank for every test pair. `compare` turns those into three
# estimates, and picks as the **rival** whichever simple method did best. Picking it on
# the test sets is a little unfair to us, which is the safe direction in which to err.


# %%
def compare(
    by_method: dict[str, pd.DataFrame], rivals: list[str], seed: int
) -> tuple[pd.DataFrame, str]:
    """Estimates for each method from its scores per set, and the best of the rivals."""
    rival = max(rivals, key=lambda name: by_method[name].mrr.mean())
    estimates = {
        name: {
            "median rank": bootstrap(by_set["rank"], np.median, seed),
            "MRR": bootstrap(by_set.mrr, seed=seed),
            "gain": bootstrap(by_set.mrr - by_method[rival].mrr, seed=seed),
        }
        for name, by_set in by_method.items()
    }
    return pd.DataFrame(estimates).T, rival


def show(estimates: pd.DataFrame, rival: str, caption: str) -> None:
    shown = estimates.rename(columns={"gain": f"gain over {rival}"})
    shown["median rank"] = shown["median rank"].map("{:.1f}".format)
    table(shown, caption)


# %% [markdown]
# First, "belongs with": how near are two neighbors in a test student's sequence? The
# last column is a *paired* difference, taken student by student, which is more exact
# than comparing two intervals.

# %% tags=["approximate"]
pairs_tested = {
    name: by_set.loc[numbers(sets, "held_out", "test")]
    for name, by_set in tested.items()
}
for_students, student_rival = compare(pairs_tested, list(simple), chapter.seed)
show(
    for_students,
    student_rival,
    "Held-out test pairs, with 95% intervals over students.",
)

# %% [markdown]
# A median rank says how far down the list the partner usually is, and the MRR rewards
# the cases in which it is at the very top. A method has earned its trouble only if the
# interval of its gain lies above zero.
#
# The book goes on with the blend, except at `paper` effort, where the paper's rule
# stands and word2vec is the book's space. If that space cannot even beat the shuffled
# one, later chapters must recommend nothing from it.

# %% tags=["approximate"]
ours = chapter.by_effort("blend", "blend", paper="word2vec")

# %% [markdown]
# For the book's first page we put the result in words that need no glossary: how often
# the partner is among the ten nearest. That share is the **recall at 10**.

# %%
informative = clear_gain(
    pairs_tested[ours].mrr - pairs_tested["shuffled"].mrr, chapter.seed
)
if informative:
    chapter.finding(
        "Take two courses of a student whom the vectors have not seen. One is among "
        "the other's ten nearest {ours:.0%} of the time, against {plain:.0%} by "
        "{rival}, the best simple method: {verdict}.",
        key="test",
        ours=pairs_tested[ours].recall.mean(),
        plain=pairs_tested[student_rival].recall.mean(),
        rival=student_rival,
        verdict=bootstrap(
            pairs_tested[ours].recall - pairs_tested[student_rival].recall
        ).verdict("a clear gain", "a clear loss", "no clear difference"),
    )
if not informative:
    chapter.finding(
        "**The vectors fail their test here.** On students whom they have not seen, "
        "they do not clearly beat chance. There may be too few students. Read nothing "
        "into the map.",
        key="test",
    )

# %% [markdown]
# `chapter.record` files a result, with its interval, in the run's `summary.json`.
# [Chapter 10](10_replications.ipynb) gathers such records from several data sets to
# pass its verdicts.

# %%
for name, column in {"student_mrr": "MRR", "student_gain": "gain"}.items():
    chapter.record(name, for_students.at[ours, column])
chapter.record("student_baseline", for_students.at[student_rival, "MRR"])
chapter.record("word2vec_gain", for_students.at["word2vec", "gain"])
chapter.record(
    "test_rank", bootstrap(scores[winner]["rank"][test], np.median, chapter.seed)
)
chapter.record("test_mrr", bootstrap(scores[winner].mrr[test], seed=chapter.seed))
chapter.record("trainer", winner.recipe.trainer)
chapter.record("judged_by", judge)

# %% [markdown]
# ## The test on twins

# %%
chapter.needs(
    twins.set.nunique() >= WITNESSES,
    f"It needs relations that state {WITNESSES} equivalent or cross-listed sets.",
)

# %% [markdown]
# Twins are scarce, and a fifth of a few dozen would settle nothing. So we
# **cross-validate**. The sets lie in five folds, of which the test sets are one. For
# each fold we make both choices again without it, and score the chosen models on it.
# Every set then counts once, and none has helped to choose the model that it scores.
#
# `choices` repeats exactly what we did above, the search's board and the judges' vote,
# with some sets put aside. No model has to be trained again, since every trial was
# scored on every set. The baselines choose nothing, so their scores stand as they are.


# %% tags=["approximate"]
def choices(
    aside: pd.Series, sets: pd.DataFrame, judge: str, scores: dict, marks: pd.DataFrame
) -> tuple[Trial, str]:
    """The word2vec model and the blend that win when some sets are put aside."""
    judges = pd.Index(sets.set[~aside & (sets.kind == judge)].unique())
    return leaderboard(scores, judges).trial[0], choose(known(marks, sets.set[aside]))


folds, made = [], {chosen: blended}
for fold, own in twins.groupby("fold", sort=False):
    aside = (sets.fold == fold) | ((sets.kind == "held_out") & (sets.split == "test"))
    leader, favorite = choices(aside, sets, judge, scores, marks)
    made[favorite] = made.get(favorite) or blend(views, blends[favorite])
    by_blend = score_sets(made[favorite], own)
    folds.append({"blend": by_blend, "word2vec": scores[leader].loc[by_blend.index]})
twins_tested = {
    name: by_set.reindex(twins.set.unique()) for name, by_set in tested.items()
}
twins_tested |= {
    name: pd.concat(fold[name] for fold in folds) for name in ("blend", "word2vec")
}
for_twins, twin_rival = compare(twins_tested, list(simple), chapter.seed)
show(
    for_twins,
    twin_rival,
    f"All {twins.set.nunique()} {LABELS[twins.kind.iloc[0]]} sets, cross-validated.",
)

# %% [markdown]
# These intervals are much wider than those over students, because there are far fewer
# sets than students. It is easy to look at two MRRs and see a winner, so we let the
# interval of the paired gain choose the word.

# %% tags=["approximate"]
chapter.record("twin_rank", for_twins.at[ours, "median rank"])
chapter.record("twin_mrr", for_twins.at[ours, "MRR"])
chapter.record("twin_gain", for_twins.at[ours, "gain"])
chapter.record("twin_baseline", for_twins.at[twin_rival, "MRR"])
chapter.record("baseline_gain", for_twins.at["word2vec", "gain"])
verdicts = for_twins.gain.map(
    lambda gain: gain.verdict("wins", "loses", "is too close to call")
)
say(
    "Against {rival}, the best baseline, the blend {blend} and word2vec {word2vec}.",
    rival=twin_rival,
    **verdicts[["blend", "word2vec"]],
)

# %% [markdown]
# Where twins are true substitutes, expect no cosine to find them reliably: a course's
# companions crowd in ahead of them. [Chapter 09](09_using_the_map.ipynb) gives "can
# replace" a score of its own. It starts from a second blend, the space of **roles**,
# which leaves out the view of shared students.

# %% [markdown]
# ## Keeping the vectors

# %%
chapter.resume()

# %% [markdown]
# We train once more on everyone, and save four spaces: the book's, the roles, and two
# that know nothing but courses and terms, with which later chapters repeat the paper's
# experiments. No view draws on the seed, so the same enrollments always give the same
# blend.

# %%
all_views = learn_views(enrollments)
weights: Blend = {name: weight for name, weight in blends[chosen].items() if weight}
plain = {
    name: weight for name, weight in weights.items() if name not in ATTRIBUTE_VIEWS
}
spaces = {
    "blend": blend(all_views, weights),
    "courses only": blend(all_views, plain),
    "roles": blend(all_views, CAN_REPLACE),
    "word2vec": fit_trial(winner, enrollments, sets),
}
final = spaces[ours]

# %% [markdown]
# Later chapters also need to know how the space was made: which views went into it,
# which courses helped to choose it, and whether it passed its test. We save those
# beside the vectors.

# %%
kept = {name: spaces[name] for name in ("courses only", "roles", "word2vec")}
kept |= {
    "space": final,
    "views": list(weights) if ours == "blend" else [],
    "informative": informative,
}
kept |= {
    "recipe": asdict(winner.recipe),
    "sets": stated,
    "judging courses": list(judging),
}
for name, value in kept.items():
    chapter.save(name, value)
say(
    "The book's space has {n:,} courses in {d} dimensions.",
    n=len(courses),
    d=final.vectors.shape[1],
)

# %% [markdown]
# The book's space is also exported for TensorBoard's projector (`vectors.tsv` with
# `metadata.tsv`) and for gensim (`vectors.kv`).

# %%
metadata = (
    courses.drop(columns=["description", "students"])
    .reset_index()
    .replace(r"\s+", " ", regex=True)
)
chapter.write("metadata.tsv", csv_text(metadata, sep="\t"))
chapter.write(
    "vectors.tsv",
    pd.DataFrame(final.vectors).to_csv(sep="\t", header=False, index=False),
)
chapter.write("vectors.kv", to_gensim(final))
chapter.export("search", board.drop(columns="trial"))

# %% [markdown]
# Here is what it says about one course: the first named in the settings' examples, or
# else the one of median size.

# %%
by_size = courses.students.sort_values(kind="stable").index
example = next(
    (c for c in chapter.settings.examples.courses if c in by_size),
    by_size[len(by_size) // 2],
)
nearest = courses[["title"]].join(final.nearest(example, 5), how="right")
table(nearest, f"The nearest courses to {example}, {courses.title[example]}.")

# %% [markdown]
# Scores over hundreds of sets can hide what a glance reveals, so always read a few such
# lists for courses that you know. A neighbor that surprises you is either a flaw, or a
# requirement that you had forgotten.

# %% [markdown]
# ## Summary
#
# - Skip-gram puts courses near each other when they keep the same company. Its loss
#   depends on the data only through a table of counts, so it can be trained at a cost
#   that does not grow with the number of students.
# - Choose on validation and test once, or cross-validate where evidence is scarce. Put
#   the strongest simple method beside every score.
# - To test a claim, change one thing and keep the rest matched.
# - A model is best at what its judge asked. "Belongs with" and "can replace" are two
#   questions, so the book's space is a blend of views that several judges have
#   accepted.
#
# ## Exercises
#
# **Exercise 1.** Train the paper's recipe, `PAPER`, with gensim under two seeds. What
# share of courses keep their nearest neighbor? To be quick, use 10,000 enrollments of
# the 100 largest courses.

# %% tags=["solution", "approximate"]
largest = courses.students.nlargest(100).index
few = enrollments[enrollments.course.isin(largest)].head(10_000)
few = few.assign(course=lambda rows: rows.course.cat.remove_unused_categories())
once, again = (train(few, PAPER, seed).neighbors(1)[0] for seed in (0, 1))
print(f"{np.mean(once == again):.0%}")

# %% [markdown] tags=["solution"]
# Only the seed differs, so whatever is missing from 100% is an accident of training.
# That is one reason why the book's own space draws on no seed.

# %% [markdown]
# **Exercise 2.** One student takes two courses in one term and a third in the next.
# With a window of 1, how often is each pair adjacent, on average over the shuffles?
# Check your answer with `count_pairs`.

# %% tags=["solution"]
one = pd.DataFrame(
    {"student": 0, "term": [0, 0, 1], "course": pd.Categorical(["A", "B", "C"])}
)
adjacent = count_pairs(one, window=1, sample=0).toarray()
table(
    pd.DataFrame(adjacent, one.course.cat.categories, one.course.cat.categories),
    digits=1,
)

# %% [markdown] tags=["solution"]
# A and B are always adjacent. Each is the later of the two half of the time, and only
# then is it next to C.

# %% [markdown]
# **Exercise 3.** Is the fast scorer right? Score the first validation set with this
# chapter's `set_score` and with `score_sets`. When could they disagree?

# %% tags=["solution"]
first = sets[sets.set == validation[0]]
print(set_score(final, first.course.tolist()), score_sets(final, first)["rank"].item())

# %% [markdown] tags=["solution"]
# When cosines tie. `score_sets` counts ties against the model, so that a space which
# gives every course the same vector gets the worst score and not the best.

# %% [markdown]
# **Exercise 4.** How few numbers does a course need? Train the default recipe with
# sizes 2 and 8, and compare their validation MRR with the board's. What does this say
# about maps, which have two dimensions?

# %% tags=["solution"]
for size in (2, 8):
    small = train(training, replace(DEFAULT, size=size))
    print(size, f"{score_sets(small, sets[sets.set.isin(validation)]).mrr.mean():.2f}")

# %% [markdown] tags=["solution"]
# A plane has room for only a few courses around each one, and a course has many kinds
# of neighbor. So we learn in many dimensions, and flatten the result only in order to
# look at it.

# %%
chapter.finish()
