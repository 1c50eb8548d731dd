# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Early alerts
#
# It is the end of week 4, and an adviser has time for a few dozen calls. **Whom should they call?**
#
# The last chapter asked whether clicks predict outcomes at all. This one builds a list that someone could use,
# and tests it as it would be used. You will learn
#
# - how an evaluation flatters a model by predicting what has already happened,
# - how to compare each learner with the class, so that a model carries over to the next offering,
# - how to check that a stated risk means what it says, and for whom, and
# - what our data answers to the four questions that the n-gram paper left open.

# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"

# %%
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.model_selection import StratifiedKFold

from courseatlas.chapter import open_chapter
from courseatlas.intervals import Estimate, bootstrap
from courseatlas.learners.alerts import alert_features, enough, outcomes, predict_risk, stack
from courseatlas.learners.cohorts import Cohort, cohorts_at, daily_counts, ended_before, finished
from courseatlas.learners.drift import broken, lost_use
from courseatlas.learners.features import active_days, click_features, coursework, ranked
from courseatlas.learners.metrics import auc, calibration_error
from courseatlas.learners.ngrams import ngram_features, paper_resources, paper_tree
from courseatlas.learners.reasons import reasons
from courseatlas.privacy import among_enough, roughly, share_text
from courseatlas.publishing.show import GREY, say, table
from courseatlas.thresholds import ALERT_LEARNERS, FIRST_ALERT_WEEK

chapter = open_chapter(8, institution, out, effort)
data, settings, seed = chapter.data, chapter.settings, chapter.seed

# %% [markdown]
# ## A class of five
#
# A **cohort** is the learners enrolled in an offering at the end of some week, with what was known of them
# then. Here is a made-up one after two weeks. Each learner has a list of the days on which they opened that
# week's reading.

# %%
visits = {"A": [0, 2, 4, 7, 9, 13], "B": [1, 3, 8, 12], "C": [0, 8, 11], "D": [0, 1], "E": []}
rows = [(learner, "reading", f"week {day // 7}", day, 1) for learner, days in visits.items() for day in days]
log = pd.DataFrame(rows, columns=["learner", "resource", "item", "day", "count"])
tiny = Cohort(7 * (log.day.max() // 7 + 1), pd.Index(list(visits)), log)

# %% [markdown]
# The simplest alert is to count each learner's **active days** and call those with the fewest. Suppose that B
# and E go on to fail.

# %%
fails = tiny.learners.isin(["B", "E"])
table(pd.DataFrame({"active days": active_days(tiny), "fails": fails, "reasons": reasons(tiny)}))

# %% [markdown]
# To score a ranking, take every pair of one learner who fails and one who does not, and ask whether the right
# one comes first. E comes before A, C and D. B comes before A only. That is four pairs of six.
#
# This share is the **AUC**. Guessing gets 0.5 and a perfect ranking gets 1, however rare failing is.

# %%
print(f"AUC {auc(fails, -active_days(tiny)):.2f}")

# %% [markdown]
# ## A test that looks like use

# %%
chapter.requires(
    data.has_events and data.roster is not None, "Add a log and a roster with outcomes to build alerts."
)

# %% [markdown]
# In use, a model learns from offerings that are over and scores one that is running. So our **test offerings**
# are the finished ones that started last, within a month of each other. The **training offerings** are those that
# had ended by the test offerings' second week. We keep everyone who is enrolled, even with no click at all, and we
# do not balance the classes. Offerings and resources with only a few learners are left out.

# %%
roster, offerings, threshold, WEEK = data.roster, data.offerings, settings.privacy_threshold, 4
roster = roster[roster["offering"].isin(finished(roster)) & roster["at_risk"].notna()]
events, at_risk = data.events(roster["offering"].unique(), before=70, items=True), outcomes(roster)
events = among_enough(events, "resource", "learner", threshold)
cohorts = cohorts_at(WEEK, roster, events, data.submissions)
cohorts = {name: c for name, c in cohorts.items() if c.logged and len(c.learners) >= threshold}

# %%
sizable = [name for name, cohort in cohorts.items() if enough(at_risk[name][cohort.learners])]
starts = offerings.loc[sizable, "start"]
test = sorted(starts.index[starts > starts.max() - pd.Timedelta(days=31)])
ended = [set(ended_before(name, FIRST_ALERT_WEEK, roster, offerings)) for name in test]
train = [name for name in cohorts if name not in test and all(name in names for names in ended)]

# %%
chapter.requires(
    test and set(train) & set(sizable),
    "Alerts need two finished offerings, one after the other by the dates in the offerings table, each with four "
    f"weeks of log and {ALERT_LEARNERS} learners of each outcome. Until then, courseatlas score ranks learners by "
    "inactivity.",
)

# %% [markdown]
# Our baseline is **inactivity**: a learner's place in the class by active days, fewest first. Places, unlike
# counts, can be compared between a busy course and a quiet one.


# %%
def inactivity(cohort: Cohort) -> pd.Series:
    return active_days(cohort).rank(ascending=False, pct=True)


present = {name: cohorts[name] for name in test}
inactive = stack(present, inactivity)

# %%
say(
    "We learn from {train}, and test on {test}. At week 4 those have about {n} learners; share at risk: {share}.",
    train=", ".join(train) if len(train) < 5 else f"{len(train)} offerings",
    test=", ".join(test),
    n=roughly(len(inactive), threshold),
    share=share_text(at_risk[inactive.index], threshold),
)

# %% [markdown]
# Every AUC below is pooled over the test offerings, with a 95% interval from resampling learners. To compare two
# methods we resample the difference, on the same learners.


# %%
def measured(risk: pd.Series, baseline: pd.Series | None = None) -> Estimate:
    """The AUC, or its gain over a baseline."""
    if baseline is None:
        return bootstrap(np.c_[at_risk[risk.index], risk], lambda r: auc(*r.T), seed, draws=300)
    rows = np.c_[at_risk[risk.index], risk, baseline[risk.index]]
    return bootstrap(rows, lambda r: auc(r[:, 0], r[:, 1]) - auc(r[:, 0], r[:, 2]), seed, draws=300)


# %% [markdown]
# First, the flattering way. Take the whole roster, and rank it by active days in the first four weeks.

# %%
everyone = cohorts_at(WEEK, roster[roster["offering"].isin(test)].assign(left=np.nan), events)
say("With learners who have already left: AUC {auc:.2f}.", auc=measured(stack(everyone, inactivity)))

# %% [markdown]
# That score has a leak. Anyone who withdrew in week 1 has no clicks afterwards, and the ranking gets credit for
# "predicting" a withdrawal that the registrar has already recorded. The honest test keeps only those still
# enrolled. (If the roster has no `left` column, the two scores are the same, and both may flatter.)

# %%
baseline = measured(inactive)
chapter.record("alert_baseline_auc", baseline)
say("With learners still enrolled: AUC {auc:.2f}. This is the score to beat.", auc=baseline)

# %% [markdown]
# ## A stronger model
#
# Forty clicks may be many in one course and few in another. So most of our **signals** are ranks within the
# learner's own class, from -0.5 to 0.5. There are three families:
#
# - **Activity:** how much, how recently and how steadily, in all and for each resource.
# - **Pace:** how many of the items that classmates opened the learner opened too, how late and how thoroughly.
# - **Coursework,** if there is a submissions table: work missed or late, and marks, counted only once they
#   have been returned.
#
# The class itself shows what was due and what was worth opening, so nobody has to describe the course. Nothing
# about the person goes in. Here are a few signals for the class of five.

# %%
table(click_features(tiny)[["active days", "idle days", "longest gap", "coverage", "lateness"]])

# %% [markdown]
# `predict_risk` averages two models that err in different ways. One is a logistic regression, with weights that
# all courses share and a small correction for each. The other is a few dozen to 150 boosted trees, which can
# find thresholds and combinations. Their settings are fixed: this chapter tunes nothing.
#
# Its rivals are active days and the paper's tree, given the paper's features up to the same day.

# %%
resources = paper_resources(events, settings.ngram_resources)
LIMIT = chapter.by_effort(quick=2_000, standard=20_000)


def paper_features(cohort: Cohort) -> pd.DataFrame:
    return ngram_features(cohort.events, cohort.learners, resources, cohort.days)


def training_rows(table: pd.DataFrame, limit: int = LIMIT, draw: int = 0) -> pd.DataFrame:
    """The training offerings' rows; beyond the limit, a sample with the same share at risk."""
    rows = table.loc[table.index.get_level_values("offering").isin(train)]
    share = min(1, limit / len(rows))
    classes = [part for _, part in rows.groupby(at_risk[rows.index].to_numpy())]
    return pd.concat(
        part.sample(max(1, round(share * len(part))), random_state=seed + draw) for part in classes
    )


# %%
def model_risk(table: pd.DataFrame, limit: int = LIMIT, draw: int = 0) -> pd.Series:
    return predict_risk(training_rows(table, limit, draw), at_risk, table.loc[test], offerings, seed)


def tree_risk(table: pd.DataFrame) -> pd.Series:
    known, unknown = training_rows(table), table.loc[test]
    return pd.Series(
        paper_tree(known, at_risk[known.index], seed).predict_proba(unknown)[:, 1], unknown.index
    )


# %% [markdown]
# Each week gets its own model, trained on learners who were still enrolled in that week, with their data cut there.

# %%
weekly = {
    week: cohorts_at(week, roster, events, data.submissions) for week in chapter.by_effort([2], [2, 8, 10])
}
weekly = {
    week: {name: found[name] for name in train + test}
    for week, found in sorted((weekly | {WEEK: cohorts}).items())
    if all(
        name in found and found[name].logged and len(found[name].learners) >= threshold
        for name in train + test
    )
}

# %%
risks, tables = {}, {}
for week, enrolled in weekly.items():
    tables[week] = stack(enrolled, alert_features)
    risks[week, "active days"] = stack(enrolled, inactivity).loc[test]
    risks[week, "the paper's tree"] = tree_risk(stack(enrolled, paper_features))
    risks[week, "model, clicks only"] = best = model_risk(tables[week].drop(columns=coursework(tiny).columns))
    if data.submissions is not None:
        risks[week, "model, with submissions"] = best = model_risk(tables[week])
    if week == WEEK:
        risk = best

# %% tags=["approximate"]
curves = pd.DataFrame({key: measured(values) for key, values in risks.items()}, ["auc", "low", "high"]).T
curves = curves.rename_axis(["week", "method"])
chapter.export("alert_auc", curves.round(4).reset_index())
texts = curves.apply(lambda row: f"{Estimate(*row):.3f}", axis=1)
table(texts.unstack("week", sort=False).add_prefix("week "), "AUC on the test offerings.")

# %%
for method, curve in curves.reset_index().groupby("method", sort=False):
    (line,) = plt.plot(curve["week"], curve["auc"], marker="o", label=method)
    plt.fill_between(curve["week"], curve["low"], curve["high"], color=line.get_color(), alpha=0.15, lw=0)
plt.gca().set(xlabel="week", ylabel="AUC", xticks=list(weekly))
plt.legend(reverse=True, loc="upper left", bbox_to_anchor=(1, 1))
chapter.figure(
    "auc_by_week",
    "How well each method ranks learners, by week, with 95% intervals.",
    "Line chart of AUC against week, one line for each method.",
)

# %% [markdown]
# Now the paired comparisons at week 4. The last one asks what the n-grams add: we give the best model all of the
# paper's features as well, ranked like the rest. There are about ten times as many of them, so we shrink each to a
# third, which gives the two sets the same weight under the regression's penalty.


# %%
def ngram_signals(cohort: Cohort) -> pd.DataFrame:
    return ranked(paper_features(cohort)) / 3


def gain_from(extra: pd.DataFrame) -> Estimate:
    """What more columns add to the best model's AUC."""
    return measured(model_risk(tables[WEEK].join(extra)), risk)


classes, tree = weekly[WEEK], risks[WEEK, "the paper's tree"]
gains = {
    "tree_gain": ("The paper's tree over active days", measured(tree, inactive)),
    "alert_gain": ("The model over active days", measured(risk, inactive)),
    "ngram_gain": (
        "The model with n-grams over the model",
        gain_from(stack(classes, ngram_signals)),
    ),
}

# %% tags=["approximate"]
compared = pd.Series({label: f"{gain:+.3f}" for label, gain in gains.values()}, name="gain in AUC")
table(compared, "Paired differences at week 4.")
headlines = {name: gain for name, (_, gain) in gains.items()} | {
    "alert_auc": measured(risk),
    "tree_auc": measured(tree),
}
for name, estimate in headlines.items():
    chapter.record(name, estimate)

# %% [markdown]
# ## From a score to a list
#
# AUC judges only the order. An adviser also reads the number, so of the learners given a risk of 0.3, about 30%
# should turn out to be at risk. A model that does this is **calibrated**. The **calibration error** is the mean
# gap between stated risk and what happened, over ten bands of risk.

# %% tags=["approximate"]
scored = pd.DataFrame({"risk": risk, "at_risk": at_risk[risk.index]})
error = bootstrap(
    scored[["at_risk", "risk"]].to_numpy(float), lambda r: calibration_error(*r.T), seed, draws=300
)
chapter.record("alert_calibration_error", error)
say("The calibration error at week 4 is {error:.3f}.", error=error)

# %%
bands = scored.groupby(pd.qcut(risk.rank(method="first"), 10 if len(risk) > 3_000 else 5))
points = bands.mean()[bands["at_risk"].agg(lambda y: min(y.sum(), (~y).sum()) >= threshold).astype(bool)]
plt.figure(figsize=(4.2, 4))
plt.plot([0, 1], [0, 1], color=GREY)
plt.plot(points["risk"], points["at_risk"], marker="o")
plt.gca().set(xlabel="mean stated risk", ylabel="share who were at risk")
chapter.figure(
    "calibration",
    "Stated risk against outcome, in groups of equal size. A group with very few of either outcome is left out.",
    "Points of observed against stated risk, beside a diagonal line.",
)

# %% [markdown]
# Staff cannot call everyone. If they call the first $k$ learners of each offering, the share of those calls that
# reach someone at risk is the **precision at k**. `contacts` in the settings is the usual $k$.


# %%
def first(ranking: pd.Series, k: int) -> pd.Series:
    """The outcomes of the first k learners of each offering. Ties fall at random."""
    order = ranking.sample(frac=1, random_state=seed).sort_values(ascending=False, kind="stable")
    return at_risk[order.groupby("offering").head(k).index]


# %% tags=["approximate"]
k, rankings = settings.contacts, {"at random": 0 * risk, "active days": inactive, "model": risk}
precision = {
    n: {name: share_text(first(r, n), threshold) for name, r in rankings.items()} for n in (k, 2 * k, 4 * k)
}
table(
    pd.DataFrame(precision).add_prefix("k = "), "Share at risk among the first k learners of each offering."
)

# %% tags=["approximate"]
chapter.finding(
    "Four weeks into a course, the alert list picks {k} learners in each offering. Of those, {hits} went on to be at "
    "risk, against {base} of all learners still enrolled.",
    figure="auc_by_week",
    key="alert list",
    k=k,
    hits=precision[k]["model"],
    base=share_text(scored["at_risk"], threshold),
)

# %% [markdown]
# A call needs an opening line. `reasons` gives up to three facts on which a learner trails the class, as it did
# for the class of five. They are true of the learner's data; they are not the model's inner workings, and not
# causes. Lists name people, so this book shows none. The command `courseatlas score` writes them.

# %%
explained = stack(present, reasons)[first(risk, k).index] != ""
say("Learners on those lists with at least one reason: {share}.", share=share_text(explained, threshold))

# %% [markdown]
# ## Who bears the errors?

# %%
chapter.needs(
    settings.audit_groups, "Name roster columns under audit_groups to compare error rates by group."
)

# %% [markdown]
# The model never sees a learner's group, but it can still treat groups differently. Someone who studies from
# printed pages looks idle. So we flag the riskiest quarter of each offering and count both kinds of error by group:
# learners at risk who are **missed**, and **false alarms** among the others. Small groups are left out.


# %%
def audit(rows: pd.DataFrame) -> dict[str, str]:
    return {
        "learners, about": roughly(len(rows), threshold),
        "stated risk": f"{rows['risk'].mean():.0%}",
        "at risk": share_text(rows["at_risk"], threshold),
        "missed": share_text(~rows.loc[rows["at_risk"], "flagged"], threshold),
        "false alarms": share_text(rows.loc[~rows["at_risk"], "flagged"], threshold),
    }


# %% tags=["approximate"]
flagged = scored.assign(flagged=risk.groupby("offering").rank(pct=True) > 0.75)
for column in settings.audit_groups:
    group = roster.set_index(["offering", "learner"])[column][scored.index].replace("", "not given")
    parts = {name: audit(rows) for name, rows in flagged.groupby(group) if len(rows) >= 5 * threshold}
    table(pd.DataFrame(parts).T, f"Errors by {column}.")

# %% [markdown]
# When groups differ in their share at risk, even a calibrated model has unequal error rates. Look first for a group
# whose stated risk is far from its outcomes: the model misreads that group.

# %% [markdown]
# ## Open question 1: will a model carry over?

# %%
chapter.resume()

# %% [markdown]
# The paper's authors wanted to know this *before* the outcomes are in. They tried a Kolmogorov-Smirnov (KS) test on
# the histograms of accesses by day, and it rejected even the resource that did transfer. The last chapter's **lost
# use** is another candidate. Neither needs outcomes. Unlike KS, lost use has a direction: it counts use that
# disappears, and ignores use that is new.
#
# To judge them we need real losses. For each offering and resource we grow the paper's tree on that resource alone.
# Its **loss** on another offering is its AUC on held-out learners at home, minus its AUC there.


# %%
def losses(resource: str, classes: dict[str, Cohort]) -> pd.Series:
    x = stack(classes, lambda c: ngram_features(c.events, c.learners, [resource], c.days))
    y, where, found = at_risk[x.index].to_numpy(), x.groupby("offering").indices, []
    x = np.ascontiguousarray(x)
    for home, rows in where.items():
        for fit, held in StratifiedKFold(2, shuffle=True, random_state=seed).split(rows, y[rows]):
            p = paper_tree(x[rows[fit]], y[rows[fit]], seed).predict_proba(x)[:, 1]
            if np.ptp(p) > 0:  # a tree with no split has nothing to lose
                at_home = auc(y[rows[held]], p[rows[held]])
                found += [
                    (home, away, at_home - auc(y[r], p[r])) for away, r in where.items() if away != home
                ]
    return pd.DataFrame(found, columns=["home", "away", "loss"]).groupby(["home", "away"])["loss"].mean()


# %%
def label_free(a: np.ndarray, b: np.ndarray) -> dict[str, float]:
    by_day = [counts.sum(axis=0).cumsum() / max(counts.sum(), 1) for counts in (a, b)]
    return {
        "lost use": lost_use(a, b),
        "KS, accesses by day": np.abs(by_day[0] - by_day[1]).max(),
        "KS, accesses by learner": stats.ks_2samp(a.sum(axis=1), b.sum(axis=1), method="asymp").statistic,
    }


# %%
latest = {name: c for name, c in weekly[max(weekly)].items() if enough(at_risk[name][c.learners])}
latest, found = dict(list(latest.items())[-chapter.by_effort(quick=5, standard=25) :]), []
for resource in resources if latest else []:
    use = {
        name: daily_counts(c.events[c.events["resource"] == resource], c.learners, c.days)
        for name, c in latest.items()
    }
    for (home, away), loss in losses(resource, latest).items():
        found.append({"home": home, "loss": loss} | label_free(use[home], use[away]))
transfers = pd.DataFrame(found)

# %%
chapter.needs(len(transfers) >= 12, "Comparing the measures needs more offerings, or larger ones.")

# %% [markdown]
# A good measure puts the transfers in the order of their losses, which Spearman's correlation checks. Transfers
# from one offering share its trees, so for the interval we resample whole offerings.


# %%
def correlation(measure: str) -> Estimate:
    parts = [rows[[measure, "loss"]].to_numpy() for _, rows in transfers.groupby("home")]

    def spearman(chosen: np.ndarray) -> float:
        return pd.DataFrame(np.vstack([parts[i] for i in chosen])).corr("spearman").iloc[0, 1]

    return bootstrap(np.arange(len(parts)), spearman, seed, draws=200)


correlations = {measure: correlation(measure) for measure in transfers.columns[2:]}
chapter.record("lost_use_correlation", correlations["lost use"])
table(
    pd.Series(correlations, name="correlation with the loss"),
    f"{len(transfers):,} transfers among {len(latest)} offerings, one resource at a time, at week {max(weekly)}.",
)

# %%
_, axes = plt.subplots(1, 3, sharey=True, figsize=(7.5, 2.8))
for ax, measure in zip(axes, correlations, strict=True):
    ax.scatter(transfers[measure], transfers["loss"], s=10, alpha=0.3 if len(transfers) > 200 else 0.8, lw=0)
    ax.set_xlabel(measure)
axes[0].set_ylabel("loss of AUC")
chapter.figure(
    "transfer",
    "The loss in each transfer, against three measures that need no outcomes.",
    "Three scatter plots of loss against a measure of drift.",
)

# %% [markdown]
# ## When a log breaks

# %%
chapter.resume()

# %% [markdown]
# The extreme of lost use is a log that stops. `alert_features` leaves out any resource that falls silent for a week
# while the class goes on working, and `courseatlas score` says so. We test this by cutting each resource in
# turn at day 17 of the test offerings, on purpose, and asking how much of the AUC above chance survives.

# %%
breaks = [(name, resource, day) for name, c in present.items() for resource, day in broken(c).items()]
for name, resource, day in breaks:
    say(
        "In {name}, the log of {resource} really does go silent, on day {day}.",
        name=name,
        resource=resource,
        day=day,
    )

# %%
cut = {r: {name: c.without([r], since=17) for name, c in present.items()} for r in resources}
ways = {"kept": lambda c: click_features(c).join(coursework(c)), "left out": alert_features}
altered = pd.concat(
    {(r, way): stack(cut[r], how) for r in resources for way, how in ways.items()}, names=["cut", "way"]
)
after = predict_risk(training_rows(tables[WEEK]), at_risk, altered.fillna(0), offerings, seed)
after_cut = after.groupby(["cut", "way"]).agg(lambda p: auc(at_risk[risk.index], p)).unstack()

# %% tags=["approximate"]
survival, uncut = after_cut.add_prefix("AUC, "), headlines["alert_auc"].value
intact = survival.index.difference([resource for _, resource, _ in breaks])  # a real break has no "before"
survival["share surviving"] = (survival.loc[intact, "AUC, left out"] - 0.5) / (uncut - 0.5)
survival["noticed in"] = pd.Series(
    {r: f"{sum(r in broken(c) for c in cut[r].values())} of {len(test)}" for r in resources}
)
table(survival, f"One resource cut at day 17. With the log as it is, the AUC is {uncut:.3f}.", digits=3)

# %% [markdown]
# Ranks do much of the protecting: when a log stops for everyone, nobody's place in the class need change much.
# Leaving a resource out also discards its good days, so it can score below keeping it. It is the cautious
# choice, since it trusts no part of a faulty log. A break goes unnoticed if the resource was hardly used before
# it.

# %% [markdown]
# ## Open question 2: how much data is needed?
#
# We train on random samples of the training learners, from 50 up, and test as before.

# %%
available = len(training_rows(tables[WEEK]))
sizes = [n for n in (50, 100, 200, 400, 800, 1_600, 3_200, 6_400) if n < available]
draws = range(chapter.by_effort(quick=2, standard=5))
samples = {n: [auc(scored["at_risk"], model_risk(tables[WEEK], n, draw)) for draw in draws] for n in sizes}
learning = pd.DataFrame(samples | {available: headlines["alert_auc"].value}, draws)

# %%
plt.plot(learning.mean(), marker="o", label="model: mean and range over samples")
plt.fill_between(learning.columns, learning.min(), learning.max(), alpha=0.15)
plt.axhline(baseline.value, color=GREY, label="active days, which need no training")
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

# %%
close = learning.columns[learning.mean() >= learning[available].mean() - 0.01].min()
say(
    "The first size whose mean comes within 0.01 of the full model's AUC is about {n} learners.",
    n=roughly(close, threshold),
)

# %% [markdown]
# ## Open question 3: do skew and kurtosis help?
#
# **Skew** says whether a distribution leans to one side, and **kurtosis** whether a few extreme values dominate
# it. A learner who crams has high values of both. We take them over each learner's daily clicks, in all and for
# each resource, and add them to the model.


# %%
def shapes(cohort: Cohort) -> pd.DataFrame:
    parts = [cohort.events, *[cohort.events[cohort.events["resource"] == r] for r in resources]]
    daily = [
        pd.DataFrame(daily_counts(part, cohort.learners, cohort.days), cohort.learners) for part in parts
    ]
    moments = [moment for clicks in daily for moment in (clicks.skew(axis=1), clicks.kurt(axis=1))]
    return ranked(pd.concat(moments, axis=1).add_prefix("shape "))


# %% tags=["approximate"]
def verdict(what: str, name: str, gain: Estimate) -> None:
    chapter.record(name, gain)
    effect = gain.verdict("a gain", "a loss", "no clear difference")
    say("{what} change the AUC by {gain:+.3f}: {effect}.", what=what, gain=gain, effect=effect)


verdict("Skew and kurtosis", "shape_gain", gain_from(stack(classes, shapes)))

# %% [markdown]
# ## Open question 4: do spans from the data beat the calendar?
#
# Days and weeks ignore a course's rhythm: the day before a deadline holds more than a quiet weekend. So we let
# the class set the clock. Each event's day becomes the share of the class's accesses that came before it, and
# every span then holds about the same amount of activity. We build the paper's features on both clocks and give
# each set, alone, to the model.


# %%
def on_class_clock(cohort: Cohort) -> Cohort:
    events = cohort.events[cohort.events["day"] >= 0]
    accesses = events.groupby("day")["count"].sum()
    clock = (cohort.days * (accesses.cumsum() - accesses / 2) / accesses.sum()).astype(int)
    return replace(cohort, events=events.assign(day=events["day"].map(clock)))


# %% tags=["approximate"]
by_calendar = model_risk(stack(classes, ngram_signals))
by_class = model_risk(stack(classes, lambda c: ngram_signals(on_class_clock(c))))
say("With calendar spans, the paper's features alone give an AUC of {auc:.3f}.", auc=measured(by_calendar))
verdict("Spans from the data", "span_gain", measured(by_class, by_calendar))

# %% [markdown]
# ## Summary
#
# - Test on later offerings, on learners still enrolled, with only what was known that week.
# - Put active days beside every model. It costs nothing, and a model has to earn its place against it.
# - Ranks within the class carry over between offerings, and a resource whose log breaks can be left out.
# - Check calibration, precision at the number of calls that staff can make, and errors by group.
# - A risk is a reason to offer help. It does not say why someone struggles or whether a call will help, and it
#   must not decide a grade, an admission or funding. Once calls change outcomes, the next model learns from
#   those changed outcomes.

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** Rank the class of five by days since the last activity instead. Work out the AUC by hand, then
# check.

# %% tags=["solution"]
idle = click_features(tiny)["idle days"]
print(f"AUC {auc(fails, idle):.2f}")

# %% [markdown] tags=["solution"]
# E comes before all three who pass, and B before A only: four pairs of six again.

# %% [markdown]
# **Exercise 2.** Square every risk. What happens to the AUC, and what to the calibration error?

# %% tags=["solution"]
for name, values in {"as given": risk, "squared": risk**2}.items():
    y = scored["at_risk"]
    print(f"{name}: AUC {auc(y, values):.2f}, calibration error {calibration_error(y, values):.2f}")

# %% [markdown] tags=["solution"]
# Squaring keeps the order, so the AUC cannot change. The numbers shrink, which only calibration can notice.

# %% [markdown]
# **Exercise 3.** Shuffle the outcomes before training. What AUC do you expect? Try it a few times.

# %% tags=["solution", "approximate"]
for draw in range(5):
    shuffled = at_risk.sample(frac=1, random_state=draw).set_axis(at_risk.index)
    guess = predict_risk(training_rows(tables[WEEK], 1_000), shuffled, tables[WEEK].loc[test], offerings)
    print(f"AUC {auc(scored['at_risk'], guess):.2f}")

# %% [markdown] tags=["solution"]
# About 0.5 on average. A single run can stray far to either side, because random weights on informative signals
# still rank learners by something.

# %%
chapter.finish()
