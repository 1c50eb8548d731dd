# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Predicting outcomes from clicks
#
# A learning platform records when each learner opens a lecture, a forum or a quiz.
# **Can that record alone tell who will do badly, with no knowledge of the course or of
# the learner?**
#
# Brooks, Thompson and Teasley tried it on a massive open online course. We repeat their
# experiments, as far as the offerings allow. You will learn
#
# - how to turn a log of any length into a fixed list of features,
# - how to read a decision tree as rules, and to score it with Cohen's kappa, and
# - why a model that describes one class well can fail on the next. <!-- R2: predicting
#   the next offering -->

# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"

# %%
from itertools import pairwise
from typing import NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from courseatlas.chapter import open_chapter
from courseatlas.intervals import Estimate, bootstrap
from courseatlas.learners.cohorts import Cohort, daily_counts, finished
from courseatlas.learners.drift import broken, lost_use
from courseatlas.learners.ngrams import (
    PAPER_DAYS,
    PATTERNS,
    accessed,
    count_ngrams,
    ngram_features,
    paper_resources,
    paper_tree,
)
from courseatlas.privacy import among_enough, roughly
from courseatlas.publishing.show import say, table
from courseatlas.thresholds import TREE_LEARNERS

chapter = open_chapter(7, institution, out, effort)
data, settings, seed = chapter.data, chapter.settings, chapter.seed

# %% [markdown]
# ## Two learners, nine days
#
# An **offering** is one run of a course, and its first day is day 0. A **resource** is
# a kind of thing to open, such as lectures. An **access** is one learner opening a
# resource once.
#
# Here are two made-up learners. Each opened six lectures in nine days, so a simple
# count cannot tell them apart.

# %%
lectures = {
    "steady": [2, 0, 0, 2, 0, 0, 2, 0, 0],
    "fading": [2, 3, 1, 0, 0, 0, 0, 0, 0],
}
tiny = pd.DataFrame.from_dict(lectures, orient="index").fillna(0).astype(int)
table(tiny.rename_axis(columns="day"))

# %% [markdown]
# The method keeps only *whether* there was an access in each span of time. The length
# of a span is the **grain**. At a grain of three days, the steady learner never misses
# a span, and the other misses two.


# %%
def as_digits(counts: np.ndarray, size: int) -> list[str]:
    return ["".join(row) for row in np.where(accessed(counts, size), "1", "0")]


for size in (1, 3):
    print(f"spans of {size}:", *as_digits(tiny.to_numpy(), size))

# %% [markdown]
# An **n-gram** is a run of $n$ such digits. Slide a window along the string and count
# what you see: `100` is a visit followed by two days away. It occurs three times in the
# steady learner's days and once in the other's. Check the rest of the table by eye.
#
# Each pattern is a small habit. `111` is steady work, `101` every other day, and `000`
# an absence. The hope is that such habits mean the same in any course, so that nobody
# has to explain the syllabus to the model.

# %%
tiny_counts = pd.DataFrame(
    count_ngrams(accessed(tiny.to_numpy(), 1)), tiny.index, PATTERNS
).astype(int)
table(tiny_counts.iloc[:, :12], "Counts of the 2-grams and 3-grams of days.")

# %% [markdown]
# `count_ngrams` reads each window as a binary number, which is fast but not obvious. A
# slow version that says what we mean can judge it.


# %%
def occurrences(pattern: str, digits: str) -> int:
    return sum(digits.startswith(pattern, start) for start in range(len(digits)))


by_hand = [
    [occurrences(pattern, digits) for pattern in PATTERNS]
    for digits in as_digits(tiny.to_numpy(), 1)
]
say(
    "The two agree on {same} of {n} counts.",
    same=np.sum(tiny_counts.to_numpy() == by_hand),
    n=tiny_counts.size,
)

# %% [markdown]
# ## Scoring verdicts
#
# A model says of each learner whether they are at risk. **Kappa** measures how far it
# is better than guessing:
#
# $$\kappa = \frac{\text{accuracy} - \text{chance}}{1 - \text{chance}}$$
#
# It is 1 for a perfect model and 0 for one that guesses. With as many learners at risk
# as not, chance is one half, so getting three of four right is a kappa of 0.5.
#
# In general, chance is how often the verdicts would match the truth if they were dealt
# out blindly, with as many of each kind. So a model gets no credit for knowing merely
# which outcome is the more common.


# %%
def kappa(at_risk: ArrayLike, flagged: ArrayLike) -> float:
    truth, said = np.asarray(at_risk, bool), np.asarray(flagged, bool)
    chance = truth.mean() * said.mean() + (1 - truth.mean()) * (1 - said.mean())
    return float(((truth == said).mean() - chance) / (1 - chance))


kappa([True, True, False, False], [True, False, False, False])

# %% [markdown]
# ## Features of a whole class

# %%
chapter.requires()

# %% [markdown]
# The paper reads days 0 to 70 and three resources. We take those named under
# `ngram_resources` in the settings, or else the three most used. An offering or a
# resource with only a few learners is left out, since its curves would show what those
# few did.
#
# We keep each offering's log as a `Cohort`: its learners, their events, and the number
# of days that we may look at.

# %%
threshold = settings.privacy_threshold
events = data.events(before=PAPER_DAYS).query("day >= 0")
events = among_enough(events, "offering", "learner", threshold)
events = among_enough(events, "resource", "learner", threshold)


def by_offering(events: pd.DataFrame, days: int, fewest: int) -> dict[str, Cohort]:
    return {
        name: Cohort(days, pd.Index(rows["learner"].unique(), "str"), rows)
        for name, rows in events.groupby("offering")
        if rows["learner"].nunique() >= fewest
    }


logs = by_offering(events, PAPER_DAYS, threshold)
resources = paper_resources(events, settings.ngram_resources)
say("The resources are: {names}.", names=", ".join(resources) or "none")

# %%
chapter.requires(
    logs,
    f"No offering has {threshold} learners with an event in its first ten weeks. "
    "Check the start dates.",
)

# %% [markdown]
# The outcome has two classes, **at risk** and not, as `target` in the settings defines
# them. The paper drops learners whose grade is zero; we also drop those with no access
# at all. It then **balances** the classes by drawing as many learners from the larger
# as there are in the smaller, so that guessing is right half the time.


# %%
class Sample(NamedTuple):
    """An offering's log, and a yes-or-no outcome for some of its learners."""

    log: Cohort
    outcome: pd.Series


def balanced(roster: pd.DataFrame, log: Cohort, seed: int) -> Sample:
    """From one offering's roster, as many learners with `yes` as without."""
    rows = roster.set_index("learner").sort_index()
    active = (rows["grade"] != 0) & rows.index.isin(log.learners)
    yes = rows.yes[active].dropna().astype(bool)
    smaller = min(yes.sum(), (~yes).sum())
    return Sample(log, yes.groupby(yes).sample(smaller, random_state=seed))


# %% [markdown]
# Balancing throws learners away, and a tree with 50 in each leaf needs a fair number to
# split at all. So not every offering can teach one. It must be over, so that its
# outcomes are known, and have enough learners of both kinds.


# %%
def large_samples(
    roster: pd.DataFrame, logs: dict[str, Cohort], fewest: int, seed: int
) -> dict[str, Sample]:
    """The balanced sample of each finished offering that is large enough for a tree."""
    names = [name for name in finished(roster) if name in logs]
    drawn = {n: balanced(roster[roster["offering"] == n], logs[n], seed) for n in names}
    least = max(2 * TREE_LEARNERS, fewest)
    return {name: each for name, each in drawn.items() if len(each.outcome) >= least}


samples = {}
if data.roster is not None:
    samples = large_samples(
        data.roster.assign(yes=data.roster["at_risk"]), logs, threshold, seed
    )
say(
    "Of {n} offerings with a log, {large} can teach a tree.",
    n=len(logs),
    large=len(samples),
)

# %% [markdown]
# We want two offerings: a first to learn from and a second to predict. The settings may
# name them. Otherwise we look at successive offerings of one course, and take the pair
# in which the use of some resource fell the most, because such a fall is what the paper
# ran into. That choice does not look at any result, but it does pick a hard case, so at
# the end we repeat the experiments on any other pairs.
#
# **Lost use** measures the fall. For each day we take the share of the class that used
# the resource. Lost use is the part of the first offering's total that the second lacks
# on the same days: 0 if none, 1 if all.


# %%
def use_of(resource: str, log: Cohort) -> np.ndarray:
    return daily_counts(
        log.events[log.events["resource"] == resource], log.learners, log.days
    )


def drift(
    past: Cohort, present: Cohort, resources: list[str], days: int = PAPER_DAYS
) -> pd.Series:
    """The lost use of each resource."""
    uses = {r: [use_of(r, log)[:, :days] for log in (past, present)] for r in resources}
    return pd.Series({resource: lost_use(*both) for resource, both in uses.items()})


# %% [markdown]
# Only offerings that can teach a tree are candidates, if there are any. We line up
# those of each course by their start dates, and score each successive pair by the
# resource that lost most.

# %%
usable = data.offerings.loc[sorted(samples or logs)].sort_values("start", kind="stable")
pairs = [pair for _, runs in usable.groupby("course") for pair in pairwise(runs.index)]
named = [name for name in settings.examples.offerings if name in usable.index][:2]
chosen = max(
    pairs or pairwise(usable.index),
    key=lambda pair: drift(logs[pair[0]], logs[pair[1]], resources).max(),
    default=usable.index,
)
chosen = list(dict.fromkeys([*named, *chosen]))[:2]
first, second = chosen[0], chosen[-1]
say("We take {names}.", names=" and then ".join(chosen))

# %% [markdown]
# For each resource, a learner has one feature for each of 71 days, 25 three-day spans,
# 11 weeks and 3 months, and seven counts of accesses by weekday. (Weekdays and spans
# are numbered from 0 at the offering's start.) Then come the 60 patterns of two to five
# digits at each of the four grains, scaled to run from 0 to 1 within the offering. That
# makes 357 features a resource, and 1,071 for three.
#
# The two kinds of feature complement each other. A span knows *when* a learner worked,
# and so depends on this year's calendar. A pattern knows only the rhythm, and might
# survive a change of dates.

# %%
features = {
    name: ngram_features(logs[name].events, logs[name].learners, resources)
    for name in chosen
}
say(
    "In {first} we read {resources}: {n:,} features, of which {constant:,} are the "
    "same for everyone.",
    first=first,
    resources=", ".join(resources),
    n=features[first].shape[1],
    constant=(features[first].nunique() == 1).sum(),
)

# %% [markdown]
# Some are constant in any log: 71 days fill only 24 three-day spans, and three months
# hold no 4-gram. They do no harm, since a tree never splits on them.
#
# Before fitting anything, look at the log. This is the counterpart of the paper's Fig
# 4.
#
# Each panel is one resource, and each line one offering. We divide by the size of the
# class, so that a larger class does not look like a busier one.

# %%
_, axes = plt.subplots(
    len(resources), sharex=True, squeeze=False, figsize=(7, 0.8 + 1.5 * len(resources))
)
for ax, resource in zip(axes.flat, resources, strict=True):
    for name in chosen:
        use = use_of(resource, logs[name])
        few = 0 < use.any(axis=1).sum() < threshold
        ax.plot([] if few else use.mean(axis=0), label=f" {name}")
    ax.set(title=resource, ylim=(0, None))
axes[0, 0].legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 1.15))
ax.set_xlabel("day of the offering")
ax.figure.supylabel("accesses per learner", size="medium")
chapter.figure(
    "accesses",
    "Accesses by day, per resource and offering. A line that would stand for only a "
    "few learners is left out.",
    "Line charts of daily accesses, one for each resource.",
)

# %% [markdown]
# Weekly teeth are a timetable, and tall spikes are deadlines. Where one line leaves the
# other, the same habit will give different features in the two offerings, and a rule
# learned on one may misfire on the other.

# %% [markdown]
# ## R1: describing one offering

# %%
chapter.needs(
    samples,
    f"The tree needs a finished offering with {TREE_LEARNERS} active learners of each "
    "outcome.",
)

# %% [markdown]
# A decision tree asks about one feature at a time, and each answer leads to another
# question or to a verdict. The paper used J48, Weka's version of C4.5. We use
# scikit-learn's CART with the same criterion (entropy) and the same smallest leaf (50
# learners). In place of J48's pruning we use cost-complexity pruning: a split stays
# only if it saves more bits than it takes to name its feature.
#
# The paper's Figures 2 and 3 list its trees as Weka prints them, and so do we. Each
# line is a condition, indented under the one before it. A line that ends a **rule**
# gives the verdict, then the training learners that reach it and how many of them it
# gets wrong. Counts of people in this chapter are rounded, so that a small one cannot
# be worked out.


# %%
def conditions(feature: str, threshold: float) -> tuple[str, str]:
    resource, _, name = feature.rpartition(": ")
    if name.startswith("used"):
        return f"{resource}: not {name}", feature
    return f"{feature} ≤ {threshold:.3g}", f"{feature} > {threshold:.3g}"


print(conditions("quiz: used in week 3", 0.5))

# %% [markdown]
# A feature that says whether a span was used is a yes or a no, so `conditions` puts it
# in words. The listing is then a short recursion. At a leaf we write the verdict.
# Anywhere else we write each of the two conditions, followed by the listing of the
# branch that it leads to.


# %%
def rules(model: DecisionTreeClassifier, fewest: int, node: int = 0) -> list[str]:
    """The lines of a tree's listing, without splits that leave under `fewest`."""
    tree, lines = model.tree_, []
    children = [tree.children_left[node], tree.children_right[node]]
    if children[0] < 0 or tree.n_node_samples[children].min() < fewest:
        shares, size = tree.value[node, 0], tree.n_node_samples[node]
        verdict = "at risk" if model.classes_[shares.argmax()] else "not at risk"
        wrong = round(size * (1 - shares.max()))
        return [f"→ {verdict} ({roughly(size, fewest)} / {roughly(wrong, fewest)})"]
    feature = model.feature_names_in_[tree.feature[node]]
    asked = conditions(feature, tree.threshold[node])
    for condition, child in zip(asked, children, strict=True):
        below = rules(model, fewest, child)
        if len(below) == 1:
            lines.append(f"{condition} {below[0]}")
        else:
            lines += [condition, *("|   " + line for line in below)]
    return lines


# %% [markdown]
# Now we can grow the tree on the first offering, and read it. The first line is the
# single question that tells most about the outcome, out of all the features. Follow one
# learner down from there, and ask whether a teacher would find each step reasonable.

# %%
x, y = features[first].loc[samples[first].outcome.index], samples[first].outcome
tree = paper_tree(x, y, seed)
print(*rules(tree, threshold), sep="\n")

# %% [markdown]
# A pattern's count is scaled from 0 to 1. Those errors flatter the tree, which has seen
# these learners. With a thousand features to choose from, it can always find some that
# fit them by accident. For a fair score we split the class into ten folds, and predict
# each fold with a tree grown on the other nine. Every learner then gets one verdict,
# from a tree that has never met them.


# %%
def cross_validated(inputs: pd.DataFrame, truth: pd.Series, seed: int) -> np.ndarray:
    verdict = np.zeros(len(truth), bool)
    folds = StratifiedKFold(10, shuffle=True, random_state=seed)
    for train, test in folds.split(inputs, truth):
        grown = paper_tree(inputs.iloc[train], truth.iloc[train], seed)
        verdict[test] = grown.predict(inputs.iloc[test])
    return verdict


# %% [markdown]
# The **confusion matrix** counts each outcome against each verdict, and kappa condenses
# it. Its diagonal holds the learners whom the tree got right. The two other cells are
# the two ways to be wrong, and they do not cost the same: a false alarm wastes a phone
# call, while a miss may lose a student. Kappa treats them alike, which is why we show
# the matrix too. The interval comes from resampling learners.


# %%
def scored(truth: pd.Series, verdict: np.ndarray) -> Estimate:
    return bootstrap(np.c_[truth, verdict], lambda rows: kappa(*rows.T))


def report(
    setting: str, truth: pd.Series, verdict: np.ndarray, fewest: int
) -> Estimate:
    estimate, classes = scored(truth, verdict), ["not at risk", "at risk"]
    counts = pd.DataFrame(confusion_matrix(truth, verdict), classes, classes)
    matrix = counts.map(roughly, threshold=fewest)
    table(matrix.add_prefix("predicted "), f"{setting}: kappa {estimate:.2f}.")
    return estimate


within = cross_validated(x, y, seed)
r1 = report("R1, one offering", y, within, threshold)
chapter.record("r1_kappa", r1)

# %% [markdown]
# Is that good? Two baselines help. One is the same tree given a single feature, the
# number of active days. The other is a tree grown on shuffled outcomes, which must
# fail. The paper reports a kappa of 0.82, for a different outcome (a grade of 85% or
# more) in a course that anyone could join and leave for free.


# %%
def active_days(
    sample: Sample, using: list[str], days: int = PAPER_DAYS
) -> pd.DataFrame:
    events = sample.log.events[sample.log.events["resource"].isin(using)]
    counts = daily_counts(events, sample.outcome.index, days)
    return pd.DataFrame({"active days": (counts > 0).sum(axis=1)}, sample.outcome.index)


shuffled = y.sample(frac=1, random_state=seed).set_axis(y.index)
only_days = active_days(samples[first], resources)
ten_fold = {
    "R1, one offering": (y, within),
    "Baseline: active days alone": (y, cross_validated(only_days, y, seed)),
    "Baseline: shuffled outcomes": (shuffled, cross_validated(x, shuffled, seed)),
}

# %% [markdown]
# All three go through the same ten folds. We show accuracy beside kappa because the
# paper does. With balanced classes the two say the same thing: kappa is twice the
# accuracy, less one.


# %%
def compared(experiments: dict[str, tuple[pd.Series, np.ndarray]]) -> pd.DataFrame:
    """A row for each experiment, from its true outcomes and its verdicts."""
    rows = {
        setting: {
            "accuracy": f"{np.mean(truth == verdict):.0%}",
            "kappa": f"{scored(truth, verdict):.2f}",
        }
        for setting, (truth, verdict) in experiments.items()
    }
    return pd.DataFrame(rows).T


table(compared(ten_fold), "Ten-fold scores within the first offering.")

# %% [markdown]
# The shuffled row should straddle zero: if it did not, our test would have a leak. The
# row to beat is the middle one. A thousand features that do no better than one count
# have not earned their place.

# %% [markdown]
# ## R2: predicting the next offering

# %%
chapter.needs(
    len(samples) > 1,
    f"Transfer needs a second finished offering with {TREE_LEARNERS} active learners "
    "of each outcome.",
)

# %% [markdown]
# Describing a class that is over helps nobody in it. The useful test is **transfer**:
# grow the tree on the first offering and predict the second.
#
# The features of each offering are scaled within that offering, as in the paper, and
# the tree sees nothing of the second one until it is asked for its verdicts. `using`
# and `days` will let us repeat the experiment with fewer resources, or with less of the
# log.


# %%
def inputs_of(sample: Sample, using: list[str], days: int) -> pd.DataFrame:
    """The paper's features for the sample, scaled within the whole class."""
    whole = ngram_features(sample.log.events, sample.log.learners, using, days)
    return whole.loc[sample.outcome.index]


def grow(
    past: Sample, using: list[str], seed: int, days: int = PAPER_DAYS
) -> DecisionTreeClassifier:
    return paper_tree(inputs_of(past, using, days), past.outcome, seed)


def transfer(
    past: Sample, present: Sample, using: list[str], seed: int, days: int = PAPER_DAYS
) -> np.ndarray:
    return grow(past, using, seed, days).predict(inputs_of(present, using, days))


past, present, truth = samples[first], samples[second], samples[second].outcome
with_all = transfer(past, present, resources, seed)
r2 = report("R2, next offering, all resources", truth, with_all, threshold)
chapter.record("r2_kappa", r2)

# %% [markdown]
# Look at the two columns of that matrix. If nearly everyone has landed in one of them,
# the tree has not merely become less exact: something in the log has shifted for the
# whole class, and the tree's thresholds now fall in the wrong place.

# %%
chapter.finding(
    "On a scale from 0 (guessing) to 1 (perfect), simple rules about early clicks "
    "tell learners at risk from the rest at {r1:.2f} within {first}. Carried over "
    "unchanged to {second}, they score {r2:.2f}.",
    figure="accesses",
    key="transfer",
    r1=r1.value,
    r2=r2.value,
    first=first,
    second=second,
)

# %% [markdown]
# At this step the paper's kappa fell from 0.82 to 0.31. Its authors found that quiz and
# forum accesses had vanished from the second log near day 17. To the tree, every
# learner looked like one who had given up. With lectures alone, kappa came back to
# 0.56.
#
# Such a change between offerings is called **drift**. Here is ours, beside how much the
# tree leans on each resource.

# %%
resource_of = [name.rpartition(": ")[0] for name in x.columns]
reliance = pd.Series(tree.feature_importances_).groupby(resource_of).sum()[resources]
lost = drift(logs[first], logs[second], resources)
table(
    pd.DataFrame({"lost use": lost, "share of the tree's splitting gain": reliance}),
    f"From {first} to {second}.",
)

# %% [markdown]
# It takes both columns to do harm. A resource may drift without effect if the tree
# never asks about it, and the tree may lean on a steady one in safety.
#
# We follow the paper and leave out the resource that drifted most. Both trees are
# scored on the same learners, so we resample the *difference* between their kappas,
# which is more exact than comparing two intervals.


# %%
def gain(truth: pd.Series, better: np.ndarray, worse: np.ndarray) -> Estimate:
    rows = np.c_[truth, better, worse]
    return bootstrap(rows, lambda r: kappa(r[:, 0], r[:, 1]) - kappa(r[:, 0], r[:, 2]))


steady = list(lost.index.drop(lost.idxmax())) or resources
with_steady = transfer(past, present, steady, seed)
steady_only = f"R2, next offering, {' and '.join(steady)} only"
r2_steady = report(steady_only, truth, with_steady, threshold)
recovery = gain(truth, with_steady, with_all)

# %% [markdown]
# Here is the tree on the resources that are left. If the log has only one, it is the
# same tree as before.

# %%
print(*rules(grow(past, steady, seed), threshold), sep="\n")

# %% [markdown]
# Compare its first question with the earlier tree's. Resources tend to be used by the
# same diligent learners, so a tree that loses its favorite can often ask much the same
# question of another.

# %%
if steady != resources:
    chapter.record("r2_steady_kappa", r2_steady)
    chapter.record("r2_recovery", recovery)
    say(
        "Leaving out {name} {effect}: kappa changes by {change:+.2f}.",
        name=lost.idxmax(),
        effect=recovery.verdict("helps", "hurts", "makes no clear difference"),
        change=recovery,
    )

# %% [markdown]
# Drift comes in two kinds. A course may be redesigned, so that resources are used less
# or at other times, and then there may be no steady one to fall back on. Or a log may
# break, as the paper's seems to have. `broken` looks for the second kind: a week in
# which a resource is silent while the class goes on working.

# %%
breaks = {name: day for name, day in broken(logs[second]).items() if name in resources}
for name, day in breaks.items():
    say(
        "In {second}, the log of {name} goes silent on day {day}.",
        second=second,
        name=name,
        day=day,
    )

# %% [markdown]
# If no log broke, we break each in turn on purpose, to see what the paper's accident
# would do here. A cut can hurt only if the tree asks about that resource. For each one
# we score the tree that goes on trusting the damaged log, and a tree that was grown
# without it. The gap between the two is what it is worth to notice the break.


# %%
def after_cutting(
    resource: str, past: Sample, present: Sample, using: list[str], seed: int
) -> dict[str, str]:
    altered = present._replace(log=present.log.without([resource], since=17))
    verdicts = {"all resources": transfer(past, altered, using, seed)}
    if rest := [other for other in using if other != resource]:
        verdicts["without it"] = transfer(past, present, rest, seed)
    return {name: f"{scored(present.outcome, v):.2f}" for name, v in verdicts.items()}


if not breaks:
    say(
        "No log breaks in {second}. **The next table is from logs that we cut on "
        "purpose.**",
        second=second,
    )
    cuts = {
        f"{r} cut": after_cutting(r, past, present, resources, seed) for r in resources
    }
    table(pd.DataFrame(cuts).T, "Kappa with one log cut at day 17.")

# %% [markdown]
# ## R3: predicting early

# %%
chapter.needs(
    len(samples) > 1 and all(logs[name].events["day"].max() >= 63 for name in chosen),
    "Comparing five weeks with ten needs two finished offerings with ten weeks of log.",
)

# %% [markdown]
# After ten weeks it is late to help anyone. So we cut both logs after five, keep the
# same resources, and ask what the earlier answer costs. The paper's kappa went from
# 0.56 to 0.37.

# %%
print(*rules(grow(past, steady, seed, days=35), threshold), sep="\n")

# %% [markdown]
# The tree has to be grown again, since many of the features that it asked about no
# longer exist. It now has to judge from how learners *began*, where the longer log let
# it see who had stopped.

# %%
early = transfer(past, present, steady, seed, days=35)
r3 = report("R3, next offering, first five weeks", truth, early, threshold)
loss = gain(truth, with_steady, early)
chapter.record("r3_kappa", r3)
chapter.record("r3_loss", loss)
say(
    "Waiting for ten weeks instead of five changes kappa by {change:+.2f}.", change=loss
)

# %% [markdown]
# That difference is the price of acting early, in kappa. Whether it is worth paying
# depends on what five more weeks of help can do, which no log records. Here are all the
# experiments together.

# %%
transfers = {
    "R2, next offering, all resources": (truth, with_all),
    steady_only: (truth, with_steady),
    "R3, next offering, first five weeks": (truth, early),
}
experiments = compared(ten_fold | transfers)
table(
    experiments,
    f"All experiments: learned on {first}, and from R2 on tested on {second}.",
)
chapter.export("ngram_experiments", experiments.rename_axis("setting").reset_index())

# %% [markdown]
# Read down the table, and the task gets closer to real use at each step: from a class
# that is over, to the next class, to the next class while there is time to act. Only
# the last row describes something that an adviser could have had.

# %% [markdown]
# ## Other pairs of offerings

# %%
chapter.needs(
    len(samples) > 1 and len(pairs) > 1,
    "It needs two pairs of successive offerings of a course.",
)

# %% [markdown]
# The intervals above resample learners. They say what another class might have given
# *in these two offerings*. But someone who repeats the study will have other offerings,
# and those differ far more than classes do. So the pair is the unit that counts. We run
# all three experiments on several pairs, with active days as the baseline for transfer.
# `thorough` effort takes every pair.
#
# `kappas` is the whole chapter so far, for one pair. Some offerings are shorter than
# others, so it reads both logs only as far as the shorter one reaches, and "early"
# means half of that.


# %%
def kappas(
    past: Sample, present: Sample, using: list[str], seed: int
) -> dict[str, float]:
    """Each experiment's kappa for one pair of offerings, as far as both logs reach."""
    days = int(min(each.log.events["day"].max() for each in (past, present))) + 1
    lost = drift(past.log, present.log, using, days)
    steady = list(lost.index.drop(lost.idxmax())) or using
    by_days = paper_tree(active_days(past, using, days), past.outcome, seed)
    verdicts = {
        "transfer": transfer(past, present, using, seed, days),
        "steady": transfer(past, present, steady, seed, days),
        "early": transfer(past, present, steady, seed, days // 2),
        "baseline": by_days.predict(active_days(present, using, days)),
    }
    within = cross_validated(inputs_of(past, using, days), past.outcome, seed)
    carried = {name: kappa(present.outcome, each) for name, each in verdicts.items()}
    return {"within": kappa(past.outcome, within)} | carried


# %% [markdown]
# Each pair costs some fifteen trees, so by default we take only a few, evenly spaced
# through the list. We do not pick them by their drift, or by any result.


# %%
def all_kappas(
    samples: dict[str, Sample], pairs: list, using: list[str], most: int, seed: int
) -> pd.DataFrame:
    """A row for each pair, or for `most` of them, evenly spaced."""
    possible = [pair for pair in pairs if set(pair) <= samples.keys()]
    spaced = possible[:: max(1, len(possible) // most)][:most]
    found = {
        f"{a} to {b}": kappas(samples[a], samples[b], using, seed) for a, b in spaced
    }
    return pd.DataFrame(found).T


most = chapter.by_effort(quick=2, standard=3, thorough=len(pairs))
by_pair = all_kappas(samples, pairs, resources, most, seed)
table(
    by_pair,
    "Kappa within the first offering, and on the second: with all resources, without "
    "the one that drifted most, the same from half the days, and from active days "
    "alone.",
)

# %% [markdown]
# Read down the column for transfer, and compare its spread with the width of the
# interval that we found for one pair. If the spread is the larger, then more learners
# would not have made a single pair any safer to generalize from.
#
# The median over pairs sums this up, with an interval from resampling the pairs. Three
# paired differences answer the questions that matter: what transfer **costs**, what
# leaving out a resource **recovers**, and what the n-grams **add** to counting active
# days. With only a few pairs, the interval is little more than their range.


# %%
def summed_up(by_pair: pd.DataFrame, seed: int) -> pd.Series:
    """The median of each kappa and of three differences."""
    columns = by_pair.assign(
        costs=by_pair.within - by_pair.transfer,
        recovers=by_pair.steady - by_pair.transfer,
        adds=by_pair.transfer - by_pair.baseline,
    )
    medians = {name: bootstrap(v, np.median, seed) for name, v in columns.items()}
    return pd.Series(medians, name="median")


typical = summed_up(by_pair, seed)
for name, estimate in [*typical.items(), ("pairs", len(by_pair))]:
    chapter.record(f"risk_{name}", estimate)
table(typical, f"Over {len(by_pair)} pairs of offerings.")

# %% [markdown]
# The row `adds` is the verdict on the method itself. Unless its interval lies above
# zero, we have not shown that all those features predict the next class any better than
# one count does. These medians replace the single pair on the book's first page.

# %%
chapter.finding(
    "On a scale from 0 (guessing) to 1 (perfect), simple rules about early clicks "
    "tell learners at risk from the rest at {within:.2f} within an offering, and at "
    "{transfer:.2f} on the next. Counting active days scores {baseline:.2f} on the "
    "next. These are medians over {n} pairs of offerings.",
    figure="accesses",
    key="transfer",
    n=len(by_pair),
    **by_pair.median(),
)

# %% [markdown]
# ## The paper's own task

# %%
chapter.needs(
    len(samples) > 1
    and len(pairs) > 1
    and settings.target.distinction
    and chapter.effort in ("thorough", "paper"),
    "It needs thorough effort, three offerings, and the setting target.distinction.",
)

# %% [markdown]
# So far we have asked who is at risk, from the first ten weeks. The paper asked who
# earns a *distinction*, and its ten weeks were the whole course, so its five weeks were
# half. To compare our figures with its figures, we must ask its question: a
# distinction, from the whole log, and then from the first half.
#
# Nothing else changes: the same balancing, the same features and the same pairs.
# Distinctions are often rarer than failures, so fewer offerings may have enough of
# them.

# %%
whole = data.events(list(logs)).query("day >= 0 and resource in @resources")
whole_logs = by_offering(whole, int(whole["day"].max()) + 1, threshold)
earned = data.roster["outcome"].isin(settings.target.distinction)
graded = data.roster.assign(yes=earned.where(data.roster["at_risk"].notna()))
distinctions = large_samples(graded, whole_logs, threshold, seed)
as_in_paper = all_kappas(distinctions, pairs, resources, len(pairs), seed)
if len(as_in_paper):
    medians = summed_up(as_in_paper, seed)
    for name, estimate in [*medians.items(), ("pairs", len(as_in_paper))]:
        chapter.record(f"distinction_{name}", estimate)
    table(medians, f"Distinctions, over {len(as_in_paper)} pairs of offerings.")
else:
    say("No two successive offerings have {n} distinctions each.", n=TREE_LEARNERS)

# %% [markdown]
# ## Summary

# %%
chapter.resume()

# %% [markdown]
# - A log becomes strings of ones and zeros at four grains, and n-gram counts describe
#   their rhythm.
# - A pruned tree is a short list of rules that a teacher can read and dispute.
# - A score within one offering is no promise about the next. Plot each resource by day
#   before trusting a model.
# - One pair of offerings is one observation. Judge a method over many.
# - These experiments balance the classes and keep learners who have already left. An
#   adviser can do neither, so the [next chapter](08_early_alerts.ipynb) starts again
#   with a stricter test.

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** A learner's weeks read `1101100`. Count the 2-grams by hand, then
# check. Why must they add up to six?

# %% tags=["solution"]
weeks = np.array([[1, 1, 0, 1, 1, 0, 0]])
table(pd.DataFrame(count_ngrams(weeks), ["count"], PATTERNS).iloc[:, :4], digits=0)

# %% [markdown] tags=["solution"]
# A string of seven digits has six windows of two, and each window matches exactly one
# pattern.

# %% [markdown]
# **Exercise 2.** N-grams forget *when* things happened. Find two different strings of
# ten days with the same counts of all 60 patterns. Which of the paper's features tell
# them apart?

# %% tags=["solution"]
twins = np.array([[0, 0, 0, 0, 1, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 1, 0, 0, 0, 0]])
print(np.array_equal(*count_ngrams(twins)))

# %% [markdown] tags=["solution"]
# A lone visit can move freely while it stays four days from either end. The features
# for single days, and for weekdays, tell the two apart.

# %% [markdown]
# **Exercise 3.** In a class where one learner in ten is at risk, a model says that
# nobody is. Find its accuracy and its kappa. Which would you report?

# %% tags=["solution"]
one_in_ten, nobody = np.arange(100) < 10, np.zeros(100, bool)
print(
    f"accuracy {np.mean(one_in_ten == nobody):.2f}, kappa "
    f"{kappa(one_in_ten, nobody):z.2f}"
)

# %% [markdown] tags=["solution"]
# Kappa. The accuracy sounds good, but the model finds nobody, and kappa says so.

# %%
chapter.finish()
