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
# We want a list of numbers for each course, such that similar courses get similar numbers. There are many ways
# to learn such lists. **How can we tell a good one from a bad one?** You will learn
#
# - how skip-gram learns a vector from the company a course keeps,
# - how to train the same model from a table of counts, in a fraction of the time,
# - how to score vectors against facts that the registrar already knows, and
# - how to search among many models without fooling yourself.

# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"

# %%
from dataclasses import asdict, replace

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
    fit_seeds,
    leaderboard,
    search,
    with_steps,
)
from courseatlas.courses.sequences import sequences
from courseatlas.courses.space import Space
from courseatlas.courses.validation import held_out_sets, score_sets, validation_sets
from courseatlas.intervals import Estimate, bootstrap
from courseatlas.publishing.show import say, table
from courseatlas.publishing.text import csv_text

chapter = open_chapter(2, institution, out, effort)

# %% [markdown]
# ## Skip-gram, on six courses
#
# A **vector** is a course's list of numbers, and a **space** is the vectors of all courses. Two courses are
# **near** when the cosine of the angle between their vectors is high. A course's **context** is the courses
# within a **window** of it in a student's sequence.
#
# Here is a made-up college with two kinds of student. Scientists take Algebra, then one of two equivalent
# physics courses. Writers take Drama, then one of two equivalent poetry courses.

# %%
paths = [["Algebra", "Physics A"], ["Algebra", "Physics B"], ["Drama", "Poetry A"], ["Drama", "Poetry B"]]
tiny = pd.DataFrame(
    [(student, term, course) for student, path in enumerate(paths * 50) for term, course in enumerate(path)],
    columns=["student", "term", "course"],
).astype({"course": "category"})
names = tiny.course.cat.categories

# %% [markdown]
# **Skip-gram** gives each course an input vector $u$ and an output vector $v$. It walks through the sequences,
# and for each course $i$ and each $j$ in its context it nudges $u_i \cdot v_j$ up. It also draws a few random
# *noise* courses and nudges their products down, which is called **negative sampling**. We keep the input
# vectors. With gensim, that is one call.

# %%
model = Word2Vec(sequences(tiny), sg=1, vector_size=4, window=1, sample=0, epochs=50, workers=1, seed=0)
by_gensim = from_gensim(model.wv, names)
table(by_gensim.nearest("Physics A", 5).sort_index(), "Cosines with Physics A, from gensim.", digits=1)

# %% [markdown]
# No student took both physics courses, and yet they are each other's nearest. Vectors are near when courses
# have the same *context*, not when they have the same students. That is why they can find substitutes.
#
# ## The same model from counts
#
# gensim's time grows with the number of students, since it visits every pair in every sequence. But it meets
# the same pairs over and over. If $c_{ij}$ counts how often $j$ is in the context of $i$, and $n_{ij}$ how
# often it is drawn as noise instead, then all those nudges add up to lowering one sum:
#
# $$L = \sum_{i,j} c_{ij} \log\left(1 + e^{-u_i \cdot v_j}\right) + n_{ij} \log\left(1 + e^{u_i \cdot v_j}\right)$$
#
# The students have vanished from this formula. All it needs is a table of counts, which you can check by hand:
# 50 students took each path.

# %%
pairs = count_pairs(tiny, window=1, sample=0)
table(pd.DataFrame(pairs.toarray(), names, names), "How often each course is in each other's context.", 0)

# %% [markdown]
# On real data the counts are fractions, because `count_pairs` takes the *average* over what gensim leaves to
# chance: the shuffle within each term, the width of each window, and (approximately) the **down-sampling** that
# skips some enrollments in the largest courses.
#
# Noise courses are drawn in proportion to their size to the power 0.75. With that, the loss is three lines.

# %%
draws = skipgram.noise_draws(tiny.course.value_counts(sort=False).to_numpy(), negative=5)


def loss(inputs: np.ndarray, outputs: np.ndarray) -> float:
    seen, noise = pairs.toarray(), np.outer(pairs.sum(axis=1), draws)
    products = inputs @ outputs.T
    return np.sum(seen * np.logaddexp(0, -products) + noise * np.logaddexp(0, products)) / seen.sum()


# %% [markdown]
# `skipgram.fit` starts from a singular value decomposition of the counts, which is already a good guess, and
# takes a few steps down the gradient of $L$. Each step is three matrix products, whatever the number of students.

# %%
losses = {steps: loss(*skipgram.fit(pairs, draws, size=4, steps=steps)) for steps in (0, 2, 5, 20)}
table(pd.Series(losses, name="loss per pair").rename_axis("steps"))

# %%
by_counts = Space(names, skipgram.fit(pairs, draws, size=4, steps=20)[0])
table(by_counts.nearest("Physics A", 5).sort_index(), "Cosines with Physics A, from counts.", digits=1)

# %% [markdown]
# ## Scoring a space
#
# Both trainers found the twin, but on a real campus we cannot judge thousands of courses by eye. The paper's
# answer is to use twins that the registrar has declared. **Cross-listed** courses are one class under several
# numbers. **Equivalent** courses overlap so much that credit is given for only one. If A goes with B and B
# with C, all three form one **set**.
#
# For each ordered pair (A, B) in a set, B's **rank** is its position among A's neighbors, where 1 is best. A
# set's score is the median of its ranks, and a space's score is the median over sets. That is the paper's
# Algorithm S1, and it is short enough to write out.


# %%
def rank(space: Space, a: str, b: str) -> int:
    return space.nearest(a, k=len(space.courses)).index.get_loc(b) + 1


def set_score(space: Space, members: list[str]) -> float:
    return np.median([rank(space, a, b) for a in members for b in members if a != b])


print(set_score(by_counts, ["Physics A", "Physics B"]))

# %% [markdown]
# Medians of whole numbers often tie, so we break ties by the **mean reciprocal rank** (MRR), the average of
# 1/rank. It is 1 for a perfect space and near 0 for a random one. `score_sets` computes both for many sets at once.
#
# ## Validation and test sets

# %%
chapter.requires(chapter.data.has_courses, "It needs the courses of chapter 01, from an enrollments table.")

# %%
enrollments, courses, relations = (chapter.load(1, name) for name in ("enrollments", "courses", "relations"))

# %% [markdown]
# If we try many models and report the best score, the score flatters: some of it is luck. So we split the sets
# once, before any training. We choose on the **validation** sets and look at the **test** sets, a fifth of them,
# only afterwards. Sets that share a course stay on the same side.

# %%
stated = validation_sets(relations, chapter.seed)
usable = comparable(stated)
available = usable[usable.split == "validation"].groupby("kind").set.nunique()

# %% [markdown]
# Equivalence is the harder and more useful fact, so it judges the search when there are at least 15 sets to
# validate on. Failing that, cross-listing does. Failing both, we hold some students out of training and ask
# whether two courses that one of them took in a row are near each other.

# %%
judge = next((kind for kind in ("equivalent", "cross_listed") if available.get(kind, 0) >= 15), "held_out")
training, sets = enrollments, usable
if judge == "held_out":
    training, sets = held_out_sets(enrollments, chapter.seed)
    say("There are too few stated sets here, so **held-out enrollments** judge the search.")

# %%
LABELS = {"equivalent": "equivalent", "cross_listed": "cross-listed", "held_out": "held-out"}


def numbers(split: str, kind: str = judge, among: pd.DataFrame = sets) -> pd.Index:
    """The numbers of the sets of one kind on one side of the split."""
    return pd.Index(among.set[(among.split == split) & (among.kind == kind)].unique())


validation, test = numbers("validation"), numbers("test")
say(
    "The judges are {validation:,} {kind} sets, with {test:,} more kept back for the test.",
    validation=len(validation),
    kind=LABELS[judge],
    test=len(test),
)

# %% [markdown]
# ## The search
#
# A **recipe** fixes the architecture and six hyperparameters: the vectors' size, the window, hierarchical
# softmax or not, negative sampling or not, the number of noise courses, and the down-sampling threshold. The
# other architecture, **CBOW**, predicts a course from the average of its context. Only gensim trains CBOW and
# hierarchical softmax.
#
# The paper also tries three **treatments** of cross-listed courses: collapse *none*, *half* or *all* of the sets
# into one course each. A collapsed set cannot judge anything, so we compare treatments only when equivalences
# are the judges, and on the same sets and candidate courses.

# %%
treatments = TREATMENTS if judge == "equivalent" and (sets.kind == "cross_listed").any() else ["none"]


def fit_and_score(trials: list[Trial]) -> dict[Trial, pd.DataFrame]:
    """Finished fits are kept, so a search that is stopped goes on where it left off."""
    return search(trials, training, sets, chapter.checkpoints(), chapter.settings.scheduler, chapter.progress)


# %% [markdown]
# At `paper` effort we do as the paper did: gensim trains 400 random recipes in full under each treatment, which
# can take a day. Otherwise we spend our time where it counts. A fit from counts is cheap, so we try many, and
# vary their number of steps too. A gensim fit is not, so its recipes first run a **heat** on a sample of students.

# %%
rng = np.random.default_rng(0)  # every seed tries the same recipes
from_counts = [draw_recipe(rng, "counts", "skip-gram") for _ in range(chapter.by_effort(2, 12, paper=0))]
from_counts = [with_steps(recipe, rng, len(courses)) for recipe in from_counts]
architectures = chapter.by_effort(["CBOW"], 4 * ["CBOW"] + 2 * ["skip-gram"], paper=400 * [None])
in_gensim = [draw_recipe(rng, "gensim", architecture) for architecture in architectures]

# %%
sample = chapter.by_effort(quick=10_000, standard=60 * len(courses), paper=len(training))
default = Trial(DEFAULT, seed=chapter.seed)
trials = [replace(default, recipe=recipe) for recipe in from_counts]
trials += [
    Trial(recipe, seed=chapter.seed, rows=sample if sample < len(training) else None) for recipe in in_gensim
]
first_round = leaderboard(fit_and_score(trials), validation)

# %% [markdown]
# The winner of the heat, and its best CBOW recipe if that is another, then train on all students. They meet the
# recipes from counts, and a default that has served well on other data. Skip-gram without softmax stays behind,
# since the counts train that same model.

# %%
heat = first_round[first_round.softmax | (first_round.architecture == "CBOW")]
promoted = [trial.recipe for trial in (heat.trial.iloc[0], heat.trial[heat.architecture == "CBOW"].iloc[0])]
finalists = chapter.by_effort([DEFAULT, *from_counts], [DEFAULT, *from_counts, *promoted], paper=in_gensim)
final_round = fit_and_score([replace(default, recipe=recipe) for recipe in finalists])

# %% [markdown]
# Last, the two best recipes try the other treatments. At `paper` effort, all of them do.

# %%
best = leaderboard(final_round, validation).trial.head(chapter.by_effort(1, 2, paper=len(final_round)))
treated = [replace(trial, treatment=treatment) for trial in best for treatment in treatments]
scores = final_round | fit_and_score(treated)

# %% tags=["approximate"]
board = leaderboard(scores, validation)
shown = board.drop(columns="trial").rename(
    columns={"treatment": "collapsed", "rank": "median rank", "mrr": "MRR"}
)
table(shown.head(8).assign(sample=shown["sample"].map("{:.1e}".format)), "The best models on validation.")

# %% [markdown]
# How much does the recipe matter? The paper's Figure 2 answers with the scores of all its uncollapsed models.

# %%
plt.figure(figsize=(7, 3))
ranked = first_round.assign(model=first_round.architecture + ", " + first_round.trainer).sort_values("model")
# The paper stops at 50. We go on if most models are past it.
cut = max(50, int(ranked["rank"].median()) // 25 * 50)
bins = np.linspace(0.5, cut + 0.5, 51)
axes = sns.histplot(
    x=ranked["rank"].clip(upper=cut), hue=ranked.model, multiple="stack", bins=bins, edgecolor="white"
)
axes.set(xlabel=f"Median rank on the validation sets (the last bar is {cut} or worse)", ylabel="Models")
axes.yaxis.get_major_locator().set_params(integer=True)
sns.move_legend(axes, "lower center", bbox_to_anchor=(0.5, 1), ncols=3, title=None)
chapter.figure(
    "search",
    f"The scores of {len(ranked)} random recipes with no collapsing. Lower is better. gensim's were trained on "
    f"{min(1, sample / len(training)):.0%} of the students.",
    "A histogram of the models' median ranks, stacked by architecture and trainer.",
)

# %% [markdown]
# With few sets, the top of the board is partly luck, and a new seed would crown another model and redraw the
# whole map. So we start from the default, and move only for a *clear* gain: one whose 95% interval, from
# resampling the validation sets, is above zero. First the best uncollapsed model from counts may take over, and
# then the leader of the whole board. At `paper` effort the leader simply wins.


# %%
def gain(a: Trial, b: Trial, on: pd.Index) -> Estimate:
    """How much higher a's MRR is than b's on the same sets, with an interval."""
    return bootstrap(scores[a].mrr[on] - scores[b].mrr[on])


chosen = default if default in scores else board.trial[0]
plain = board.query("trainer == 'counts' and treatment == 'none'")
for challenger in [*plain.trial.head(1), board.trial[0]]:
    if gain(challenger, chosen, validation).low > 0:
        chosen = challenger

# %%
say(
    "We choose number {place} on the board: {r.architecture} trained by {r.trainer} in {r.steps} steps, with size "
    "{r.size}, window {r.window}, {r.negative} noise courses, {softmax} softmax and a threshold of {r.sample:.1e}. "
    "Collapsed: {treatment}.",
    place=board.trial.tolist().index(chosen) + 1,
    r=chosen.recipe,
    softmax="hierarchical" if chosen.recipe.softmax else "no",
    treatment=chosen.treatment,
)

# %% [markdown]
# ## The test
#
# The choice is made, so we can open the test sets. A score means little alone, so three others stand beside
# it. **Co-enrollment** describes a course by how many students it shares with each other course. **PPMI-SVD**
# compresses those counts in the classic way. The **shuffled** space deals our vectors to the wrong courses; if
# it scored well, the score would be broken.

# %%
space, *reseeded = fit_seeds(chosen, training, sets, seeds=chapter.by_effort(2, 2, paper=5))
rivals = {
    "chosen model": space,
    "co-enrollment": baselines.coenrollment(training),
    "PPMI-SVD": baselines.ppmi_svd(training),
    "shuffled": baselines.shuffled(space, chapter.seed),
}
tested = {name: score_sets(rival, sets[sets.set.isin(test)]) for name, rival in rivals.items()}


# %%
def summarize(by_set: pd.DataFrame) -> dict[str, str]:
    return {
        "median rank": format(bootstrap(by_set["rank"], np.median), ".1f"),
        "MRR": format(bootstrap(by_set.mrr), ".2f"),
        "in the nearest 10": format(bootstrap(by_set.recall), ".2f"),
    }


report = pd.DataFrame({name: summarize(by_set) for name, by_set in tested.items()}).T
table(report, f"Scores on the {len(test)} {LABELS[judge]} test sets, with 95% intervals over sets.")

# %%
best_rival = max(["co-enrollment", "PPMI-SVD"], key=lambda name: tested[name].mrr.mean())
edge = bootstrap(tested["chosen model"].mrr - tested[best_rival].mrr)
say(
    "Against {rival}, the better baseline, the chosen model's MRR differs by {edge:+.2f}: {verdict}.",
    rival=best_rival,
    edge=edge,
    verdict=edge.verdict("a clear win", "a clear loss", "too close to call"),
)

# %%
chapter.finding(
    "In pairs of {kind} courses kept back as a test, one course is typically number {rank:.0f} among the "
    "other's {others:,} neighbors. By chance it would be about number {chance:,.0f}.",
    key="test rank",
    kind="consecutively taken" if judge == "held_out" else LABELS[judge],
    rank=tested["chosen model"]["rank"].median(),
    others=len(courses) - 1,
    chance=len(courses) / 2,
)

# %% [markdown]
# The paper's Table 1 takes, for each treatment and each kind of set, the best model on validation, and reports
# its test scores. So that rows can be compared, cross-listed sets count only if no row collapses them.

# %%
intact = sets[(sets.kind != "cross_listed") | (sets.set % 2 == 0) | (len(treatments) == 1)]
kinds = [kind for kind in LABELS if len(numbers("validation", kind, intact))]
winners = {}


def order(trial: Trial) -> int:
    return TREATMENTS.index(trial.treatment)


for kind in kinds:
    tops = leaderboard(scores, numbers("validation", kind, intact)).drop_duplicates("treatment")
    winners |= {(LABELS[kind], trial.treatment): trial for trial in sorted(tops.trial, key=order)}


# %% tags=["approximate"]
def test_ranks(trial: Trial) -> dict[str, float]:
    by_set = scores[trial]["rank"]
    return {f"{LABELS[kind]} test": by_set.reindex(numbers("test", kind, intact)).median() for kind in kinds}


rows = {key: {"architecture": t.recipe.architecture} | test_ranks(t) for key, t in winners.items()}
table_1 = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=["chosen on", "collapsed"]))
table(table_1.reset_index(), "Median rank on the test sets of the best model in each cell.", digits=1)

# %% [markdown]
# The paper concluded that skip-gram beats CBOW and that collapsing does not help. We can put an interval on
# both, by comparing the best of each kind on the same test sets.

# %% tags=["approximate"]
claims = {
    "skipgram_gain": ("Skip-gram over CBOW", board.architecture == "skip-gram"),
    "treatment_gain": ("No collapsing over collapsing", board.treatment == "none"),
}
for name, (words, side) in claims.items():
    if side.nunique() == 2:
        estimate = gain(board.trial[side].iloc[0], board.trial[~side].iloc[0], test)
        chapter.record(name, estimate)
        say("{words}: {estimate:+.2f} in MRR.", words=words, estimate=estimate)
    else:
        say("{words}: not compared in this run.", words=words)

# %% [markdown]
# Finally, would another seed give another map? `fit_seeds` trained the chosen recipe more than once, so we can
# count the courses that keep their nearest neighbor. Training from counts draws no random numbers and should keep
# them all. gensim's shuffles and noise are random, and the first exercise measures what that costs.


# %%
def kept_neighbors(a: Space, b: Space) -> float:
    return np.mean(a.neighbors(1)[0] == b.neighbors(1)[0])


mrrs = [score_sets(each, sets[sets.set.isin(validation)]).mrr.mean() for each in (space, *reseeded)]
say(
    "Over {n} seeds, validation MRR runs from {low:.2f} to {high:.2f}, and {kept:.0%} of nearest neighbors stay.",
    n=len(mrrs),
    low=min(mrrs),
    high=max(mrrs),
    kept=np.mean([kept_neighbors(space, other) for other in reseeded]),
)

# %% [markdown]
# ## Keeping the vectors
#
# If students were held out, we train once more on everyone. Then we save the space for the other chapters, and
# export it for TensorBoard's projector (`vectors.tsv` with `metadata.tsv`) and for gensim (`vectors.kv`).

# %%
final = train(enrollments, chosen.recipe, chapter.seed) if judge == "held_out" else space
for name, value in {"space": final, "recipe": asdict(chosen.recipe), "sets": stated}.items():
    chapter.save(name, value)

# %%
metadata = courses.drop(columns=["description", "students"]).reset_index().replace(r"\s+", " ", regex=True)
chapter.write("metadata.tsv", csv_text(metadata, sep="\t"))
chapter.write("vectors.tsv", pd.DataFrame(final.vectors).to_csv(sep="\t", header=False, index=False))
chapter.write("vectors.kv", to_gensim(final))
chapter.export("search", board.drop(columns="trial"))

# %%
median_rank, mrr = bootstrap(tested["chosen model"]["rank"], np.median), bootstrap(tested["chosen model"].mrr)
for name, estimate in {"test_rank": median_rank, "test_mrr": mrr, "baseline_gain": edge}.items():
    chapter.record(name, estimate)
chapter.record("trainer", chosen.recipe.trainer)
chapter.record("judged_by", judge)

# %% [markdown]
# Here is what the vectors say about one course: the first named in the settings' examples, or else the one of
# median size.

# %%
by_size = courses.students.sort_values(kind="stable").index
example = next((c for c in chapter.settings.examples.courses if c in by_size), by_size[len(by_size) // 2])
nearest = courses[["title"]].join(final.nearest(example, 5), how="right")
table(nearest, f"The nearest courses to {example}, {courses.title[example]}.")

# %% [markdown]
# ## Summary
#
# Skip-gram puts courses near each other when they keep the same company. Its loss depends on the data only
# through a table of counts, so it can be trained at a cost that does not grow with the number of students.
#
# We scored spaces by the rank of known twins, chose on validation sets, and reported on test sets once, beside
# baselines and with intervals. With few sets the intervals are wide, and many recipes are as good as the winner.
#
# The winner is best at what its judges asked. Equivalences reward a space that finds substitutes, which need not
# be the best at sorting subjects or solving analogies. So the next chapters keep the baselines in view.
#
# ## Exercises
#
# **Exercise 1.** Train the paper's recipe, `PAPER`, with gensim under two seeds. What share of courses keep
# their nearest neighbor? To be quick, use 10,000 enrollments of the 100 largest courses.

# %% tags=["solution", "approximate"]
few = enrollments[enrollments.course.isin(courses.students.nlargest(100).index)].head(10_000)
few = few.assign(course=lambda rows: rows.course.cat.remove_unused_categories())
print(f"{kept_neighbors(train(few, PAPER, seed=0), train(few, PAPER, seed=1)):.0%}")

# %% [markdown]
# **Exercise 2.** One student takes two courses in one term and a third in the next. With a window of 1, how
# often is each pair adjacent, on average over the shuffles? Check your answer with `count_pairs`.

# %% tags=["solution"]
one = pd.DataFrame({"student": 0, "term": [0, 0, 1], "course": pd.Categorical(["A", "B", "C"])})
adjacent = count_pairs(one, window=1, sample=0).toarray()
table(pd.DataFrame(adjacent, one.course.cat.categories, one.course.cat.categories), digits=1)

# %% [markdown] tags=["solution"]
# A and B are always adjacent. Each is the later of the two half of the time, and only then is it next to C.

# %% [markdown]
# **Exercise 3.** Is the fast scorer right? Score the first validation set with this chapter's `set_score` and
# with `score_sets`. When could they disagree?

# %% tags=["solution"]
first = sets[sets.set == validation[0]]
print(set_score(space, first.course.tolist()), score_sets(space, first)["rank"].item())

# %% [markdown] tags=["solution"]
# When cosines tie. `score_sets` counts ties against the model, so that a space which gives every course the
# same vector gets the worst score and not the best.

# %% [markdown]
# **Exercise 4.** How few numbers does a course need? Train the default recipe with sizes 2 and 8, and compare
# their validation MRR with the board's. What does this say about maps, which have two dimensions?

# %% tags=["solution"]
for size in (2, 8):
    small = train(training, replace(DEFAULT, size=size))
    print(size, f"{score_sets(small, sets[sets.set.isin(validation)]).mrr.mean():.2f}")

# %%
chapter.finish()
