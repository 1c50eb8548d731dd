# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Replications
#
# Both papers used private data, so nobody can rerun them. But we can run their methods
# on data that is public. **Are the methods worth their trouble, and which of the
# papers' claims still hold?** You will learn
#
# - how the methods fare against the simplest thing that a sceptic would try,
# - how to turn a claim into a number with a bar to clear, and
# - why "undecided" and "measured differently" are not the same as "does not hold".

# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"

# %%
from typing import NamedTuple

import matplotlib.pyplot as plt
import pandas as pd

from courseatlas.chapter import open_chapter
from courseatlas.intervals import Estimate
from courseatlas.publishing.show import GREY, PALETTE, say, table
from courseatlas.replications import read_replications

chapter = open_chapter(10, institution, out, effort)

# %% [markdown]
# ## What you most need to know
#
# Before asking whether a method repeats its paper's figures, ask whether it beats
# something simple. We ran this book on four public data sets, and each chapter recorded
# its **gain** over the strongest simple method, with a 95% interval. A gain is a *win*
# if the whole interval is above zero, a *loss* if it is all below, and otherwise a
# *tie*.

# %%
public = read_replications()
public["estimate"] = list(map(Estimate, public.value, public.low, public.high))
say("We have {n} results from {k} data sets.", n=len(public), k=public.data.nunique())

# %% [markdown]
# A **contest** is one method on one task in one data set. We keep two lists of them.
# The first holds the papers' own methods, as nearly as we could repeat them, and the
# second what this book has added. Each is filed under the name by which its chapter
# records the gain, with its measure in brackets.

# %%
from_the_papers = {
    "word2vec_gain": "word2vec: courses taken together (MRR)",
    "word2vec_subject_gain": "word2vec: naming the subject (accuracy)",
    "baseline_gain": "word2vec: finding twins (MRR)",
    "words_neighbor_gain": "Regression: guessing words (precision)",
    "risk_adds": "N-gram tree: who is at risk (kappa)",
    "distinction_adds": "N-gram tree: who earns a distinction (kappa)",
}
from_this_book = {
    "student_gain": "Blend: courses taken together (MRR)",
    "subject_baseline_gain": "Blend: naming the subject (accuracy)",
    "twin_gain": "Blend: finding twins (MRR)",
    "substitute_gain": "Likeness: finding twins (MRR)",
    "next_course_baseline_gain": "Re-ranking: next courses (recall)",
    "alert_gain": "Alert model: who is at risk (AUC)",
}
contests = from_the_papers | from_this_book
gains = public[public.measure.isin(contests)]
outcomes = gains.estimate.map(lambda gain: gain.verdict("wins", "losses", "ties"))
sides = {
    "the papers' methods": from_the_papers,
    "this book's additions": from_this_book,
}
for whose, measures in sides.items():
    counts = outcomes[gains.measure.isin(measures)].value_counts()
    tally = counts.reindex(["wins", "ties", "losses"], fill_value=0)
    say(
        "Of {n} contests with the strongest simple method, **{whose} win {wins}**, "
        "tie {ties} and lose {losses}.",
        n=tally.sum(),
        whose=whose,
        **tally,
    )

# %% [markdown]
# A tally hides how large each gain is, and how sure. In the picture, a bar that crosses
# the vertical line is a tie. A short bar across it says that the two methods really are
# alike; a long one says only that we had too little data to tell.

# %%
_, axes = plt.subplots(figsize=(8, 5.5))
for i, (name, rows) in enumerate(gains.groupby("data", sort=False)):
    y = rows.measure.map(list(contests).index) + (0.22 * (i - 1) if i < 3 else 0)
    axes.hlines(y, rows.low, rows.high, color=PALETTE[i])
    axes.plot(rows.value, y, "osD^"[i], color=PALETTE[i], markersize=4, label=name)

axes.axvline(0, color=GREY, zorder=0)
axes.axhline(len(from_the_papers) - 0.5, color=GREY, lw=0.8)
axes.set_yticks(range(len(contests)), contests.values())
axes.set(
    xlabel="Gain over the strongest simple method", ylim=(len(contests) - 0.5, -0.5)
)
axes.set_xscale("symlog", linthresh=0.1, linscale=1.5)
ticks = [-0.1, -0.05, 0, 0.05, 0.1, 0.3, 0.7]
axes.set_xticks(ticks, map(str, ticks))
plt.gcf().legend(loc="outside upper center", ncols=4)
chapter.figure(
    "gains",
    "Gains on public data, with 95% intervals: the papers' methods above the line, "
    "and this book's below. Rows have different units, so compare them with zero and "
    "not with each other. The scale is compressed past 0.1.",
    "A dot plot with a row per method and task, and an interval per data set, around "
    "a vertical line at zero.",
)

# %% [markdown]
# The simple methods are co-enrollment, PPMI-SVD and the mix of majors for vectors; the
# nearest courses' words for words; transitions or EASE for next courses; and active
# days for alerts. Here are the same gains in figures, with a column for this edition,
# which takes no part in any tally.

# %%
recorded = pd.DataFrame.from_dict(chapter.recorded(), orient="index")
recorded = recorded.reindex(columns=list(Estimate._fields)).dropna()
estimates = [Estimate(*row) for row in recorded.to_numpy(float)]
own = pd.DataFrame({"measure": recorded.index, "estimate": estimates})
edition = "This edition" + " (simulated)" * chapter.settings.simulated
results = pd.concat([public, own.assign(data=edition)])


def by_data(results: pd.DataFrame, measures: list[str], spec: str) -> pd.DataFrame:
    """A row per measure, and a column per data set that has any of them."""
    rows = results[results.measure.isin(measures)]
    texts = rows.assign(text=[format(estimate, spec) for estimate in rows.estimate])
    wide = texts.pivot(index="measure", columns="data", values="text")
    return wide.reindex(measures)[rows.data.unique()]


# %% tags=["approximate"]
in_figures = (
    by_data(results, list(contests), "+z.2f").rename(index=contests).rename_axis(None)
)
table(
    in_figures.rename_axis(columns=None),
    "Gains over the strongest simple method, with 95% intervals.",
)

# %% [markdown]
# ## The evidence
#
# - **Nottingham** has one semester's exam enrollments at the University of Nottingham
#   in 1994-95, with majors, but no order in time and no descriptions. Its twins are 16
#   sets of papers that were sat together.
# - **XuetangX** has enrollments in Chinese open online courses (Yu et al., 2021). Its
#   "subject" is the university that offers a course. Its twins are 49 sets of courses
#   with one description, which are often parts of one course and not substitutes.
# - **Helsinki** has science students' attempts in 2008-15, with terms and grades, in
#   only four departments. Its twins are nine pairs of renumbered courses: our only true
#   substitutes. Likeness was revised once after a first look at those nine, so its gain
#   there may flatter.
# - **OULAD** has the clicks and results of Open University learners (Kuzilek, Hlosta
#   and Zdrahal, 2017). The tree is scored on all 15 pairs of successive offerings, or
#   on those with enough distinctions.
#
# The blend's default weights were chosen with part of the first three data sets in
# view, so expect a little less of it elsewhere. The results ship with the book in a
# small table, stamped with hashes of each run's inputs and settings.
# `make replications` writes it again.

# %%
table(
    public.groupby("data", sort=False)[["effort", "inputs", "settings"]].first(),
    "The runs behind the table.",
)

# %% [markdown]
# ## From a claim to a verdict
#
# A **claim** is something a paper found. To test one we need a **measure**, which an
# earlier chapter computes with an interval, and a **bar** that the measure must clear.
# Some claims say that one thing beats another, and their bar is 0. Others state a
# level, such as a kappa of 0.82. Nobody expects the same digits from other data, so
# there we set the bar at nine tenths of the published figure.
#
# A claim may also note how our task **differs** from the paper's. A level always does:
# it belongs to a data set as much as to a method.

# %% [markdown]
# There are four verdicts, and a fifth word for a claim that no public data can measure.
#
# - It **holds** if the interval is above the bar on most data sets, and below it on
#   none.
# - It is **measured differently here** if it does not clear the bar so, but our task
#   differs, and cannot refute the paper.
# - It **does not hold** if the task is the same, and the interval is below the bar on
#   most data sets and above it on none.
# - It is **undecided** if the task is the same, and the intervals are too wide or
#   disagree.


# %%
class Claim(NamedTuple):
    words: str
    published: float = 0
    differs: str = ""


def verdict(claim: Claim, estimates: list[Estimate], share: float = 0.9) -> str:
    bar = share * claim.published
    above = sum(estimate.low > bar for estimate in estimates)
    below = sum(estimate.high < bar for estimate in estimates)
    if not estimates:
        return "not tested"
    if above > len(estimates) / 2 and not below:
        return "holds"
    if claim.differs:
        return "measured differently here"
    return "does not hold" if below > len(estimates) / 2 and not above else "undecided"


# %% [markdown]
# Say that a paper claims its method beats a baseline. Here are three made-up
# replications. The third has the largest gain, but too little data to know.

# %%
for made_up in [
    Estimate(0.03, 0.01, 0.05),
    Estimate(-0.04, -0.07, -0.01),
    Estimate(0.10, -0.05, 0.25),
]:
    print(f"{made_up:+.2f}: {verdict(Claim('It beats the baseline'), [made_up])}")

# %% [markdown]
# ## The map's claims
#
# Each claim is filed under the name that its chapter records the measure by. The
# architectures are compared on five matched recipes in gensim, with the same number of
# passes, which takes CBOW far less time. Analogies, subjects, attributes and levels use
# word2vec, which learns from courses alone as the paper's model did.

# %%
map_claims = {
    "subject_gain": Claim(
        "Vectors predict subjects far above the majority class (gain in accuracy)"
    ),
    "lower_division_gain": Claim(
        "Lower-division courses mingle across subjects (extra mixing)"
    ),
    "words_gain": Claim(
        "Words can be inferred for undescribed courses (gain over frequent words)"
    ),
    "skipgram_gain": Claim("Skip-gram beats CBOW on the average recipe (gain in MRR)"),
    "best_skipgram_gain": Claim(
        "The best skip-gram beats the best CBOW, given the same tries (gain in MRR)"
    ),
    "treatment_gain": Claim(
        "Collapsing cross-listings does not help (gain in MRR from keeping them apart)"
    ),
    "word2vec_subject_accuracy": Claim(
        "Vectors get 84% of subjects right",
        0.8419,
        "Our subjects are 42 departments, 4, or a course's university.",
    ),
    "attribute_accuracy": Claim(
        "They get 88% of six attributes right",
        0.8795,
        "No public data set has the paper's six attributes.",
    ),
    "word2vec_analogy_accuracy": Claim(
        "They solve 40% of analogies", 0.40, "The pairs are another catalog's."
    ),
}

# %% [markdown]
# The first six are claims about a direction, and the last three about a level.
# `verdicts_on` looks up each claim's measure in every public data set that has it, and
# `report` sets the verdict beside the evidence, so that you can disagree with our rule
# and still use the figures.


# %% tags=["approximate"]
def verdicts_on(
    claims: dict[str, Claim], public: pd.DataFrame, share: float = 0.9
) -> pd.Series:
    found = {name: list(public.estimate[public.measure == name]) for name in claims}
    return pd.Series(
        {name: verdict(claim, found[name], share) for name, claim in claims.items()}
    )


def report(
    claims: dict[str, Claim], public: pd.DataFrame, results: pd.DataFrame
) -> pd.DataFrame:
    """A row per claim: its verdict, and its measure on each data set."""
    rows = pd.DataFrame(claims.values(), claims).assign(
        verdict=verdicts_on(claims, public)
    )
    excused = rows.verdict == "measured differently here"
    rows["verdict"] = rows.verdict.mask(excused, rows.verdict + ". " + rows.differs)
    shown = rows[["words", "verdict"]].rename(columns={"words": "claim"})
    return shown.join(by_data(results, list(claims), "z.2f")).reset_index(drop=True)


table(
    report(map_claims, public, results),
    "Pardos and Nam's claims, with 95% intervals. A blank was not measurable.",
)

# %% [markdown]
# No public data set states analogies, or has both cross-listings and equivalences, so
# those claims wait for an institution that does. And the paper's remark that a higher
# bias gives more specific words is not listed, since it is true by construction.
#
# ## The n-grams' claims
#
# These use the paper's own task as nearly as OULAD allows: distinctions, predicted from
# the whole course or from its first half. Each figure is the median over pairs of
# offerings, and its interval resamples the pairs. Our tree is CART and not C4.5.

# %% tags=["approximate"]
COURSE = "A paid degree module is not an open course, where most people stop early."
alert_claims = {
    "distinction_transfer": Claim("A tree carries over to the next offering (kappa)"),
    "distinction_early": Claim(
        "It does so from half the course (kappa; 0.37 in the paper)"
    ),
    "distinction_costs": Claim(
        "Transfer costs much of the score (kappa lost)",
        differs="The paper's second log had broken.",
    ),
    "distinction_recovers": Claim(
        "Leaving out the drifted resource recovers it (kappa regained)",
        differs="Few of our pairs lose anything.",
    ),
    "distinction_within": Claim("Kappa is 0.82 within an offering", 0.820, COURSE),
    "distinction_steady": Claim("It is 0.56 on the next, without drift", 0.563, COURSE),
}
table(
    report(alert_claims, public, results),
    "Brooks, Thompson and Teasley's claims, with 95% intervals.",
)

# %% [markdown]
# Two of these claims describe an accident, a log that broke, and its cure. Where no log
# breaks there is little to lose or to regain, so a small figure here does not
# contradict the paper. Last, we count the verdicts on both papers.

# %%
claims = map_claims | alert_claims
counted = verdicts_on(claims, public).value_counts()
words = [
    "holds",
    "does not hold",
    "undecided",
    "measured differently here",
    "not tested",
]
table(counted.reindex(words, fill_value=0).rename("claims"), "All the verdicts.")

# %% [markdown]
# The count of each word matters less than where it falls. Before you lean on one of the
# papers, find the claim that your plan depends on, and see whether it was a direction
# or a level.

# %% [markdown]
# ## Summary
#
# - A paper's claim can hold while its method gains nothing over a simple count. Ask
#   both questions.
# - A claim becomes testable when it has a measure and a bar. A wide interval leaves it
#   undecided, which is not a refutation. Neither is a number from another task.
# - Claims about a direction ask less of new data than claims about a level. Before you
#   quote a paper's figure for your own institution, run the book and read your own
#   column.
#
# ## Exercises
#
# **Exercise 1.** Lower the bar to half of each published figure. Which verdicts change?

# %% tags=["solution"]
strict, lenient = verdicts_on(claims, public), verdicts_on(claims, public, share=0.5)
changes = pd.DataFrame({"at nine tenths": strict, "at half": lenient})[
    strict != lenient
]
table(changes.rename(index=lambda measure: claims[measure].words))

# %% [markdown]
# **Exercise 2.** [Chapter 07](07_mooc_ngram_prediction.ipynb) walks through the one
# pair of offerings with the most drift, recorded as `r2_kappa` and `r3_kappa`. Set
# those beside the medians over all pairs, `risk_transfer` and `risk_early`. What would
# a replication on that pair alone have concluded, and would its interval have warned
# you?

# %% tags=["solution"]
table(by_data(public, ["r2_kappa", "risk_transfer", "r3_kappa", "risk_early"], ".2f"))

# %% [markdown] tags=["solution"]
# An interval over learners is narrow, and says nothing of how offerings differ. To see
# that, resample offerings.

# %% [markdown]
# **Exercise 3.** An interval narrows with the square root of the amount of data. The
# third made-up replication found 0.10, from -0.05 to 0.25. How much more data would it
# need to decide, if the gain stayed the same?

# %% tags=["solution"]
half_width, gain = 0.15, 0.10
print(f"more than {(half_width / gain) ** 2:.2f} times as much")

# %%
chapter.finish()
