# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The n-gram paper's open questions
#
# Brooks, Thompson and Teasley end their paper with four questions.
# [Chapter 08](08_early_alerts.ipynb) gave us a model and an honest test, so we can put
# each to the data. **What would make an alert model better, or safer to carry over?**
# You will learn
#
# - how to foresee, without any outcomes, that a model will not carry over to another
#   offering,
# - what a broken log costs, and how many learners a model needs, and
# - whether the shape of activity, or a clock set by the class, adds anything.

# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"

# %%
from dataclasses import replace
from functools import partial
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.model_selection import StratifiedKFold

from courseatlas.chapter import open_chapter
from courseatlas.intervals import Estimate, bootstrap
from courseatlas.learners.alerts import (
    alert_features,
    enough,
    inactivity,
    outcomes,
    predict_risk,
    stack,
)
from courseatlas.learners.cohorts import Cohort, cohorts_at, daily_counts
from courseatlas.learners.drift import broken, lost_use
from courseatlas.learners.features import background, click_features, coursework, ranked
from courseatlas.learners.metrics import auc, auc_estimate
from courseatlas.learners.ngrams import ngram_features, paper_resources, paper_tree
from courseatlas.privacy import among_enough, roughly
from courseatlas.publishing.show import GREY, say, table

chapter = open_chapter(12, institution, out, effort)
data, settings, seed = chapter.data, chapter.settings, chapter.seed

# %% [markdown]
# ## Lost use, by hand
#
# Here are two made-up classes of two learners, over three days. In the first, the
# shares of the class that use the forum are 1, 1 and 0. In the second they are 1, 0.5
# and 1.
#
# Each row below is a learner and each column a day. The measure asks only who came, and
# not how often they clicked, so one tireless learner cannot sway it.

# %%
last_year = np.array([[1, 1, 0], [5, 1, 0]])
this_year = np.array([[1, 0, 9], [1, 2, 9]])
print(f"lost use {lost_use(last_year, this_year):.2f}")

# %% [markdown]
# Of the first class's total of 2, the second lacks 0.5 on the same days, so the **lost
# use** is a quarter. The new use on the last day does not count, since a model grown on
# the first class has no rule about it to break.
#
# ## The same test as before

# %%
chapter.requires()

# %%
chapter.requires(chapter.load(8, "split")["usable"], "It needs the alert model.")

# %% [markdown]
# We take the same training and test offerings, and the same model at the end of week 4.
# The offerings that teach had ended before those that test began their second week, and
# only learners who are still enrolled are scored.

# %%
train, test = (chapter.load(8, "split")[side] for side in ("train", "test"))
roster = data.roster[data.roster["offering"].isin(train + test)]
roster = roster[roster["at_risk"].notna()]
WEEK, threshold = 4, settings.privacy_threshold
at_risk, offerings = outcomes(roster), data.offerings
events = data.events(train + test, before=70, items=True)
events = among_enough(events, "resource", "learner", threshold)
classes = cohorts_at(WEEK, roster, events, data.submissions, settings.background)
present = {name: classes[name] for name in test}
resources = paper_resources(events, settings.ngram_resources)

# %% [markdown]
# `model_risk` trains the model on whatever features we give it, so each question below
# changes one input and leaves the rest alone. With the usual features it should give
# the AUC of [chapter 08](08_early_alerts.ipynb) again, and that is the figure against
# which we will read all the others.


# %%
def risk_from(
    features: pd.DataFrame,
    at_risk: pd.Series,
    offerings: pd.DataFrame,
    train: list[str],
) -> pd.Series:
    """Learn from the offerings in `train`, and give the risks in the others."""
    past = features.index.isin(train, level="offering")
    return predict_risk(features[past], at_risk, features[~past], offerings)


model_risk = partial(risk_from, at_risk=at_risk, offerings=offerings, train=train)
features = stack(classes, alert_features)
risk = model_risk(features)
truth = at_risk[risk.index]
full_auc = auc(truth, risk)
say("The model's AUC is {auc:.3f}.", auc=full_auc)

# %% [markdown]
# ## Will a model carry over?
#
# The paper's authors wanted to know this *before* the outcomes are in. They tried a
# Kolmogorov-Smirnov (KS) test on the histograms of accesses by day, and it rejected
# even the resource that did transfer. **Lost use** is another candidate. Neither needs
# outcomes. Unlike KS, lost use has a direction: it counts use that disappears, and
# ignores use that is new.
#
# To judge them we need real losses. For each offering and resource we grow the paper's
# tree on that resource alone. Its **loss** on another offering is its AUC on held-out
# learners at home, minus its AUC there.
#
# One resource at a time keeps the question clean: if such a tree fails elsewhere, we
# know which log to blame. The AUC at home has to come from held-out learners, or mere
# overfitting would pass for a loss in transfer. So we grow two trees in each offering,
# one on each half of the class, and average their losses.


# %%
def losses(
    resource: str, classes: dict[str, Cohort], at_risk: pd.Series, seed: int
) -> pd.Series:
    x = stack(
        classes, lambda c: ngram_features(c.events, c.learners, [resource], c.days)
    )
    y, where = at_risk[x.index].to_numpy(), x.groupby("offering").indices
    x, found = np.ascontiguousarray(x), []
    halves = StratifiedKFold(2, shuffle=True, random_state=seed)
    for home, rows in where.items():
        for fit, held in halves.split(rows, y[rows]):
            p = paper_tree(x[rows[fit]], y[rows[fit]], seed).predict_proba(x)[:, 1]
            if np.ptp(p) > 0:  # a tree with no split has nothing to lose
                at_home = auc(y[rows[held]], p[rows[held]])
                found += [
                    (home, n, at_home - auc(y[r], p[r])) for n, r in where.items()
                ]
    found = pd.DataFrame(found, columns=["home", "away", "loss"]).query("home != away")
    return found.groupby(["home", "away"])["loss"].mean()


# %% [markdown]
# The candidates look only at two tables of learners by days. The KS statistic is the
# largest gap between two cumulative distributions, and we try it in two ways: on when
# the accesses fall, as the paper did, and on how many each learner makes.


# %%
def label_free(a: np.ndarray, b: np.ndarray) -> dict[str, float]:
    by_day = [counts.sum(axis=0).cumsum() / max(counts.sum(), 1) for counts in (a, b)]
    by_learner = stats.ks_2samp(a.sum(axis=1), b.sum(axis=1), method="asymp")
    return {
        "lost use": lost_use(a, b),
        "KS, accesses by day": np.abs(by_day[0] - by_day[1]).max(),
        "KS, accesses by learner": by_learner.statistic,
    }


table(pd.Series(label_free(last_year, this_year), name="measure"))

# %% [markdown]
# For our two made-up classes, both KS measures are far larger than the lost use. They
# are alarmed by the burst on the last day, which could not trouble last year's model.
#
# We take the logs as far as they reach, up to week 10, since a tree needs some weeks to
# find anything. Each resource and each ordered pair of offerings then gives one
# **transfer**, with its loss and its three measures.

# %%
reach = events.groupby("offering")["day"].max()[test].min()
late_week = max((week for week in (8, 10) if reach >= 7 * (week - 1)), default=WEEK)
late = {
    name: c for name, c in cohorts_at(late_week, roster, events).items() if c.logged
}
large = [name for name, c in late.items() if enough(at_risk[name][c.learners])]
latest = {
    name: late[name] for name in large[-chapter.by_effort(quick=5, standard=25) :]
}
say("We use {n} offerings, at week {week}.", n=len(latest), week=late_week)

# %% [markdown]
# Order matters, since a tree from a quiet offering may do well in a busy one and not
# the other way round. Time does not: we are testing a measure and not making an alert,
# so a tree may just as well be carried into an earlier offering, or another course.

# %%
found = []
for resource in resources if latest else []:
    use = {
        name: daily_counts(
            c.events[c.events["resource"] == resource], c.learners, c.days
        )
        for name, c in latest.items()
    }
    for (home, away), loss in losses(resource, latest, at_risk, seed).items():
        found.append({"home": home, "loss": loss} | label_free(use[home], use[away]))
transfers = pd.DataFrame(found)
say("That makes {n:,} transfers.", n=len(transfers))

# %%
chapter.needs(
    len(transfers) >= 12, "Comparing the measures needs more offerings, or larger ones."
)

# %% [markdown]
# A good measure puts the transfers in the order of their losses, which Spearman's
# correlation checks. It compares ranks only, so the measures need not share a scale.
# Transfers from one offering share its trees, so for the interval we resample whole
# offerings.


# %%
def correlation(transfers: pd.DataFrame, measure: str, seed: int) -> Estimate:
    parts = [
        rows[[measure, "loss"]].to_numpy() for _, rows in transfers.groupby("home")
    ]

    def spearman(chosen: np.ndarray) -> float:
        drawn = pd.DataFrame(np.vstack([parts[i] for i in chosen]))
        return drawn.corr("spearman").iloc[0, 1]

    return bootstrap(np.arange(len(parts)), spearman, seed, draws=200)


correlations = {
    measure: correlation(transfers, measure, seed) for measure in transfers.columns[2:]
}
chapter.record("lost_use_correlation", correlations["lost use"])
table(
    pd.Series(correlations, name="correlation with the loss"),
    f"{len(transfers):,} transfers among {len(latest)} offerings, one resource at a "
    f"time, at week {late_week}.",
)

# %% [markdown]
# A correlation near 1 would let us rank the risky transfers in advance, and one near 0
# means that the measure is no help. A single number can hide the shape of a relation,
# so we draw the points too.

# %%
_, axes = plt.subplots(1, 3, sharey=True, figsize=(7.5, 2.8))
for ax, measure in zip(axes, correlations, strict=True):
    alpha = 0.3 if len(transfers) > 200 else 0.8
    ax.scatter(transfers[measure], transfers["loss"], s=10, alpha=alpha, lw=0)
    ax.set_xlabel(measure)
axes[0].set_ylabel("loss of AUC")
chapter.figure(
    "transfer",
    "The loss in each transfer, against three measures that need no outcomes.",
    "Three scatter plots of loss against a measure of drift.",
)

# %% [markdown]
# What an analyst needs is a bar below which a transfer is safe. Look at the small
# values of each measure: if large losses turn up there too, it can raise an alarm but
# cannot give the all-clear.

# %% [markdown]
# ## When a log breaks

# %%
chapter.resume()

# %% [markdown]
# The extreme of lost use is a log that stops. `alert_features` leaves out any resource
# that falls silent for a week while the class goes on working, and `courseatlas score`
# says so. We test this by cutting each resource in turn at day 17 of the test
# offerings, on purpose, and asking how much of the AUC above chance survives.
#
# First we look for real breaks, since a log that has already stopped cannot be cut
# again.

# %%
breaks = [
    (name, resource, day)
    for name, c in present.items()
    for resource, day in broken(c).items()
]
for name, resource, day in breaks:
    say(
        "In {name}, the log of {resource} really does go silent, on day {day}.",
        name=name,
        resource=resource,
        day=day,
    )

if not breaks:
    say("No log of a test offering is broken.")

# %% [markdown]
# Each cut is scored twice: with the damaged resource **kept** among the features, and
# with it **left out**, as `alert_features` would leave it. Either way the model has
# learned from sound logs, and meets the damage only when it is used, just as the
# paper's tree did.

# %%
cut = {
    r: {name: c.without([r], since=17) for name, c in present.items()}
    for r in resources
}
ways = {
    "kept": lambda c: click_features(c).join([coursework(c), background(c)]),
    "left out": alert_features,
}
altered = {(r, way): stack(cut[r], how) for r in resources for way, how in ways.items()}
after = {
    key: predict_risk(features.loc[train], at_risk, rows, offerings)
    for key, rows in altered.items()
}
after_cut = pd.Series({key: auc(truth, p) for key, p in after.items()}).unstack()

# %% [markdown]
# Guessing has an AUC of 0.5, so what a model can lose is only the part above that. A
# fall from 0.80 to 0.77 leaves nine tenths of it. The last column counts the test
# offerings in which the break was noticed without our help.

# %% tags=["approximate"]
survival = after_cut.add_prefix("AUC, ")
# A real break has no "before" to compare with.
intact = survival.index.difference([resource for _, resource, _ in breaks])
left = survival.loc[intact, "AUC, left out"]
survival["share surviving"] = (left - 0.5) / (full_auc - 0.5)
noticed = {r: sum(r in broken(c) for c in cut[r].values()) for r in resources}
survival["noticed in"] = pd.Series(noticed).astype(str) + f" of {len(test)}"
table(
    survival,
    f"One resource cut at day 17. With the log as it is, the AUC is {full_auc:.3f}.",
    digits=3,
)

# %% [markdown]
# Ranks do much of the protecting: when a log stops for everyone, nobody's place in the
# class need change much. Leaving a resource out also discards its good days, so it can
# score below keeping it. It is the cautious choice, since it trusts no part of a faulty
# log. A break goes unnoticed if the resource was hardly used before it.

# %% [markdown]
# ## How much data is needed?
#
# We train on random samples of the training learners, from 50 up, each with the same
# share at risk, and test as before. With few learners the model is shrunk toward the
# rule, so the curve should start near the rule and not below it.
#
# This is a **learning curve**. Each size doubles the last, since the hundredth learner
# teaches far more than the thousandth. One small sample may be lucky, so we draw
# several of each size.

# %%
available = len(features.loc[train])
sizes = [n for n in (50, 100, 200, 400, 800, 1_600, 3_200, 6_400) if n < available]
draws = range(chapter.by_effort(quick=2, standard=5))
by_outcome = features.loc[train].groupby(at_risk[features.loc[train].index].to_numpy())
samples = {n: [] for n in sizes}
for n, draw in product(sizes, draws):
    sample = pd.concat(
        part.sample(max(1, round(n / available * len(part))), random_state=seed + draw)
        for _, part in by_outcome
    )
    samples[n].append(
        auc(truth, predict_risk(sample, at_risk, features.loc[test], offerings))
    )
learning = pd.DataFrame(samples | {available: full_auc}, draws)

# %% [markdown]
# The band around the line runs from the worst sample to the best. An institution gets
# only one sample, its own past, so the bottom of the band is the part to plan by.

# %%
plt.plot(learning.mean(), marker="o", label="model: mean and range over samples")
plt.fill_between(learning.columns, learning.min(), learning.max(), alpha=0.15)
plt.axhline(
    auc(truth, inactivity(features.loc[test])),
    color=GREY,
    label="active days, which need no training",
)
plt.xscale("log")
plt.minorticks_off()
plt.xticks(sizes, [f"{n:,}" for n in sizes])
plt.gca().set(xlabel="learners to train on", ylabel="AUC at week 4")
plt.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
chapter.figure(
    "learning_curve",
    "The learning curve. Its last point uses the full training set.",
    "Line chart of AUC against the size of the training set.",
)

# %% [markdown]
# To put a number on "enough", we ask where the mean first comes within 0.01 of the end.
# These samples are spread over all the training offerings. As many learners from a
# single offering would show the model less variety, and may be worth less.

# %%
close = learning.columns[learning.mean() >= learning[available].mean() - 0.01].min()
say(
    "The first size whose mean comes within 0.01 of the full model's AUC is about {n} "
    "learners.",
    n=roughly(close, threshold),
)

# %% [markdown]
# Where the curve has flattened, more learners will not help, and only better features
# can. Where it is still near the grey line, use the rule: it needs no training, and
# anyone can check it.

# %% [markdown]
# ## Do skew and kurtosis help?
#
# The authors suggested that the *shape* of a learner's activity might say what its
# amount does not. **Skew** says whether a distribution leans to one side, and
# **kurtosis** whether a few extreme values dominate it. A learner who crams has high
# values of both. We take them over each learner's daily clicks, in all and for each
# resource, and add them to the model.


# %%
def shapes(cohort: Cohort, resources: list[str]) -> pd.DataFrame:
    events, moments = cohort.events, []
    for part in [events, *(events[events["resource"] == r] for r in resources)]:
        clicks = pd.DataFrame(daily_counts(part, cohort.learners, cohort.days))
        moments += [clicks.skew(axis=1), clicks.kurt(axis=1)]
    found = pd.concat(moments, axis=1).set_axis(cohort.learners)
    return ranked(found.add_prefix("shape "))


# %% [markdown]
# Like every other feature, they go in as ranks within the class. We then score the same
# learners with them and without, and take the paired difference. Its interval can be
# very narrow, since the two models agree on nearly everyone.


# %% tags=["approximate"]
def verdict(what: str, gain: Estimate) -> None:
    effect = gain.verdict("a gain", "a loss", "no clear difference")
    say(
        "{what} change the AUC by {gain:+.3f}: {effect}.",
        what=what,
        gain=gain,
        effect=effect,
    )


with_shapes = features.join(stack(classes, partial(shapes, resources=resources)))
shape_gain = auc_estimate(truth, model_risk(with_shapes), risk)
chapter.record("shape_gain", shape_gain)
verdict("Skew and kurtosis", shape_gain)

# %% [markdown]
# A feature can describe something real and still add nothing, if the model already
# knows it in another form. That is why we test an addition beside all the others, and
# not alone.

# %% [markdown]
# ## Do spans from the data beat the calendar?
#
# Days and weeks ignore a course's rhythm: the day before a deadline holds more than a
# quiet weekend. So we let the class set the clock. Each event's day becomes the share
# of the class's accesses that came before it, and every span then holds about the same
# amount of activity. We build the paper's features on both clocks and give each set to
# the model, with nothing else but the two features of the rule.


# %%
def ngram_signals(cohort: Cohort, resources: list[str]) -> pd.DataFrame:
    patterns = ngram_features(cohort.events, cohort.learners, resources, cohort.days)
    return ranked(patterns) / 3


def on_class_clock(cohort: Cohort) -> Cohort:
    events = cohort.events[cohort.events["day"] >= 0]
    accesses = events.groupby("day")["count"].sum()
    share_before = (accesses.cumsum() - accesses / 2) / accesses.sum()
    clock = (cohort.days * share_before).astype(int)
    return replace(cohort, events=events.assign(day=events["day"].map(clock)))


rush = pd.DataFrame({"day": range(4), "count": [1, 1, 1, 13]})
print(on_class_clock(Cohort(4, pd.Index([]), rush)).events["day"].tolist())

# %% [markdown]
# In that made-up class, nearly all the work falls on the last of four days. On its own
# clock the three quiet days shrink into one, so that missing them is a single absence
# and not three.
#
# We leave the model's other features out of this comparison. With them, neither clock
# might have anything left to add, and we would learn nothing about which is better.

# %% tags=["approximate"]
rule = features[["active days", "idle days"]]
by_calendar = model_risk(
    rule.join(stack(classes, lambda c: ngram_signals(c, resources)))
)
by_class = model_risk(
    rule.join(stack(classes, lambda c: ngram_signals(on_class_clock(c), resources)))
)
say(
    "With calendar spans, the paper's features give an AUC of {auc:.3f}.",
    auc=auc_estimate(truth, by_calendar),
)
span_gain = auc_estimate(truth, by_class, by_calendar)
chapter.record("span_gain", span_gain)
verdict("Spans from the data", span_gain)

# %% [markdown]
# Set the first figure beside the full model's AUC at the top of this chapter. The
# distance between those two is what the choice of features is worth, and the second
# figure is what the choice of a clock is worth.

# %% [markdown]
# ## Summary
#
# - Lost use needs no outcomes, so it can warn of a poor transfer while a course is
#   still running.
# - Ranks within the class blunt a broken log, and a resource that falls silent can be
#   left out.
# - A learning curve tells you how much history you need before a model is worth more
#   than the rule.
# - A new feature is worth keeping only if its paired gain is clearly above zero.
#
# ## Exercises
#
# **Exercise 1.** Swap the two made-up classes. Work out the lost use by hand, then
# check. Why is it not the same?

# %% tags=["solution"]
print(f"{lost_use(this_year, last_year):.2f}")

# %% [markdown] tags=["solution"]
# Now the last day's use is lost: 1 of a total of 2.5. Lost use has a direction, as
# transfer does.

# %% [markdown]
# **Exercise 2.** One learner spreads 14 clicks over seven days, and another makes all
# 14 on the last. Which has the higher skew? What does the model already know that tells
# them apart?

# %% tags=["solution"]
table(
    pd.DataFrame({"steady": [1, 2, 3, 2, 1, 2, 3], "cramming": [0] * 6 + [14]}).agg(
        ["sum", "skew"]
    )
)

# %% [markdown] tags=["solution"]
# The crammer. But active days and clicks a day tell them apart too, so skew may have
# little left to add.

# %% [markdown]
# **Exercise 3.** Train the model on active days and idle days alone. How much of its
# AUC above chance is left?

# %% tags=["solution", "approximate"]
two = auc(truth, model_risk(rule))
print(f"{(two - 0.5) / (full_auc - 0.5):.0%}")

# %% [markdown] tags=["solution"]
# Whatever that share is, it comes from two numbers that an adviser could count by hand.
# The rest is what all the other features buy, and it is worth knowing before anyone
# builds a system to compute them.

# %%
chapter.finish()
