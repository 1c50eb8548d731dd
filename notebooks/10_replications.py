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
# Both papers used private data, so nobody can rerun them. But we can run their methods on data that is public.
# **Which of their claims still hold?** You will learn
#
# - how to turn a claim into a number with a bar to clear,
# - how an interval leads to a verdict, or to none, and
# - what public data can and cannot say about the two papers.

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
# ## From a claim to a verdict
#
# A **claim** is something a paper found. To test one we need a **measure**, which an earlier chapter computes
# with a 95% interval, and a **bar** that the measure must clear. If the whole interval is above the bar, the
# claim *holds* on that data. If it is all below, the claim *does not hold*. Otherwise the data cannot decide.


# %%
def outcome(estimate: Estimate, bar: float) -> str:
    return estimate.verdict("holds", "does not hold", "undecided", bar)


# %% [markdown]
# Say that a paper claims its method beats a baseline, so the bar for the gain is 0. Here are three made-up
# replications. The third has the largest gain, but too little data to know.

# %%
for made_up in [Estimate(0.03, 0.01, 0.05), Estimate(-0.04, -0.07, -0.01), Estimate(0.10, -0.05, 0.25)]:
    print(f"{made_up:+.2f}: {outcome(made_up, bar=0)}")

# %% [markdown]
# ## The claims
#
# Some claims say that one thing beats another, and their bar is 0. Others state a level, such as a kappa of
# 0.82. Nobody expects the same digits from other data, so there we set the bar at nine tenths of the published
# figure. That is our choice, and the first exercise changes it.


# %%
class Claim(NamedTuple):
    words: str
    measured_by: str
    published: float | None = None

    def bar(self, share: float = 0.9) -> float:
        return 0 if self.published is None else share * self.published


# %% [markdown]
# Each claim is filed under the name that its chapter records the measure by. First Pardos and Nam.

# %%
map_claims = {
    "treatment_gain": Claim("No collapsing of cross-listings is best", "gain in MRR"),
    "skipgram_gain": Claim("Skip-gram beats CBOW", "gain in MRR"),
    "analogy_accuracy": Claim("Vectors solve 40% of analogies", "share at rank 1", 0.40),
    "subject_gain": Claim("Vectors predict subjects", "gain over the majority"),
    "subject_accuracy": Claim("They get 84% of subjects right", "accuracy", 0.8419),
    "attribute_accuracy": Claim("They get 88% of attributes right", "mean accuracy", 0.8795),
    "lower_division_gain": Claim("Lower-division courses mingle", "extra mixing of subjects"),
    "words_gain": Claim("Words can be inferred for undescribed courses", "gain over frequent words"),
    "bias_specificity_gain": Claim("Higher bias gives more specific words", "gain in rarity"),
}

# %% [markdown]
# And then Brooks, Thompson and Teasley.

# %%
alert_claims = {
    "r1_kappa": Claim("Kappa is 0.82 within an offering", "kappa", 0.820),
    "r2_recovery": Claim("Transfer fails under drift, and recovers without it", "kappa regained"),
    "r2_steady_kappa": Claim("Kappa is 0.56 on the next offering", "kappa", 0.563),
    "r3_kappa": Claim("Five weeks are enough, for a kappa of 0.37", "kappa", 0.374),
}
claims = map_claims | alert_claims

# %% [markdown]
# ## The evidence
#
# We ran this same book on three public data sets.
#
# - **Nottingham** has one semester's exam enrollments at the University of Nottingham in 1994-95. It has titles
#   and departments, but no order in time and no descriptions. Its divisions are our guesses.
# - **XuetangX** has enrollments in Chinese open online courses (Yu et al., 2021). Its "subject" is the school that
#   offers a course, which is harder to predict than a field, and re-runs of a course stand in for equivalents.
# - **OULAD** has the clicks and results of Open University learners (Kuzilek, Hlosta and Zdrahal, 2017). It has no
#   video log, and our target is failing or withdrawing where the paper's was a distinction.
#
# Their results ship with the book in a small table, stamped with hashes of each run's inputs and settings.
# `make replications` writes it again.

# %%
public = read_replications()
table(
    public.groupby("data", sort=False)[["effort", "inputs", "settings"]].first(), "The runs behind the table."
)

# %% [markdown]
# We add this edition's own results as a column of their own. They take no part in the verdicts.

# %%
own = pd.DataFrame.from_dict(chapter.recorded(), orient="index").reindex(columns=["value", "low", "high"])
own_name = "This edition (simulated)" if chapter.settings.simulated else "This edition"
results = pd.concat([public, own.rename_axis("measure").reset_index().assign(data=own_name)])
results = results[results.measure.isin(claims)].astype({"value": float, "low": float, "high": float})
results = results.dropna(subset=["value", "low", "high"]).reset_index(drop=True)

# %% [markdown]
# A claim gets one verdict from all the public data. One clear failure is enough to sink it, since the papers
# state their claims without conditions. If no data set has the right tables, or none can decide, the claim
# cannot be tested.


# %%
def estimates(rows: pd.DataFrame) -> list[Estimate]:
    return list(map(Estimate, rows.value, rows.low, rows.high))


def verdict(measure: str, share: float = 0.9) -> str:
    found = {
        outcome(each, claims[measure].bar(share)) for each in estimates(public[public.measure == measure])
    }
    return next(
        (word for word in ("does not hold", "holds") if word in found), "cannot be tested on public data"
    )


verdicts = pd.Series({measure: verdict(measure) for measure in claims})


# %%
def report(some: dict[str, Claim]) -> pd.DataFrame:
    """A row per claim, and a column per data set that has something to say."""
    rows = results[results.measure.isin(some)]
    texts = rows.assign(text=[f"{estimate:.2f}" for estimate in estimates(rows)])
    cells = texts.pivot(index="measure", columns="data", values="text")[rows.data.unique()]
    heads = {m: (f"{c.words} ({c.measured_by})", c.bar(), verdicts[m]) for m, c in some.items()}
    return (
        pd.DataFrame(heads, ["claim", "bar", "verdict"])
        .T.astype({"bar": float})
        .join(cells)
        .reset_index(drop=True)
    )


# %% tags=["approximate"]
table(
    report(map_claims),
    "Pardos and Nam's claims, with 95% intervals. A blank means that it was not measurable.",
)
table(report(alert_claims), "Brooks, Thompson and Teasley's claims, with 95% intervals.")

# %% [markdown]
# The same numbers are easier to take in as distances from the bar.

# %%
_, axes = plt.subplots(figsize=(8, 6))
for i, (name, rows) in enumerate(results.groupby("data", sort=False)):
    y = rows.measure.map(list(claims).index) + 0.18 * (i - 1.5)
    bar = rows.measure.map(lambda measure: claims[measure].bar())
    axes.hlines(y, rows.low - bar, rows.high - bar, color=PALETTE[i])
    axes.plot(rows.value - bar, y, "osD^"[i], color=PALETTE[i], markersize=4, label=name)

axes.axvline(0, color=GREY, zorder=0)
axes.set_yticks(range(len(claims)), [claim.words for claim in claims.values()])
axes.set(xlabel="Measure minus its bar (above 0, the claim holds)", ylim=(len(claims) - 0.5, -0.5))
axes.set_xscale("symlog", linthresh=0.5, linscale=2)
axes.set_xticks([-0.4, -0.2, 0, 0.2, 0.4, 1, 2], ["-0.4", "-0.2", "0", "0.2", "0.4", "1", "2"])
axes.grid(axis="y", color="#EEEEEE")
plt.gcf().legend(loc="outside upper center", ncols=4)
chapter.figure(
    "claims",
    "Each measure's distance from its bar, with 95% intervals. Rows have different units: compare them with "
    "zero, not with each other. The scale is compressed past 0.5.",
    "A dot plot with a row per claim and an interval per data set, around a vertical line at zero.",
)

# %%
tally = verdicts.value_counts()
say(
    "Of {n} claims, {hold} hold, {fail} do not, and {rest} cannot be tested on public data.",
    n=len(claims),
    hold=tally.get("holds", 0),
    fail=tally.get("does not hold", 0),
    rest=tally.get("cannot be tested on public data", 0),
)

# %% [markdown]
# ## What a verdict does not mean
#
# "Does not hold" says that a figure did not carry over to other data. It does not say that the paper was wrong
# about its own. An open course, where most people stop in the first weeks, may be far easier to predict than a
# paid degree module.
#
# Our runs also differ from the papers' in ways we chose. The search at `standard` effort is small, and its
# skip-gram finalists usually train from counts while CBOW trains in gensim, so that comparison includes the
# trainer. Our tree is CART and not C4.5. And none of the public data sets states analogies, or has both
# cross-listings and equivalences, so those claims wait for an institution that does.
#
# ## Summary
#
# A claim becomes testable when it has a measure and a bar, and an interval decides between holds, does not hold
# and cannot tell. Claims about a direction ask less of new data than claims about a level. Before you quote a
# paper's figure for your own institution, run the book and read your own column.
#
# ## Exercises
#
# **Exercise 1.** Lower the bar to half of each published figure. Which verdicts change?

# %% tags=["solution"]
lenient = pd.Series({measure: verdict(measure, share=0.5) for measure in claims})
changes = pd.DataFrame({"at nine tenths": verdicts, "at half": lenient})[verdicts != lenient]
table(changes.rename(index=lambda measure: claims[measure].words))

# %% [markdown]
# **Exercise 2.** Neither paper compares its method with a simple baseline, but our chapters do. Look up
# `baseline_gain` (vectors over the better counting baseline) and `tree_gain` (the n-gram tree over active days)
# in the public table. Would "the method beats its baseline" hold?

# %% tags=["solution"]
gains = public[public.measure.isin(["baseline_gain", "tree_gain"])][
    ["data", "measure", "value", "low", "high"]
]
table(gains.assign(outcome=[outcome(estimate, 0) for estimate in estimates(gains)]).reset_index(drop=True))

# %% [markdown]
# **Exercise 3.** An interval narrows with the square root of the amount of data. The third made-up replication
# found 0.10, from -0.05 to 0.25. How much more data would it need to decide, if the gain stayed the same?

# %% tags=["solution"]
half_width, gain = 0.15, 0.10
print(f"more than {(half_width / gain) ** 2:.2f} times as much")

# %%
chapter.finish()
