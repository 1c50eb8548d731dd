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
# It is the end of week 4, and an adviser has time for a few dozen calls. **Whom should
# they call?**
#
# The [last chapter](07_mooc_ngram_prediction.ipynb) asked whether clicks predict
# outcomes at all. This one builds a list that someone could use, and tests it as it
# would be used. You will learn
#
# - how an evaluation flatters a model by predicting what has already happened,
# - how to build a plain model, and to measure what each addition to it buys,
# - how to check that a stated risk means what it says, in each offering, and
# - when to trust a model, and when to fall back on a simple rule.

# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"

# %%
from functools import partial
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from courseatlas.chapter import open_chapter
from courseatlas.intervals import Estimate, bootstrap
from courseatlas.learners.alerts import (
    alert_features,
    backtest,
    enough,
    expected_shares,
    outcomes,
    predict_risk,
    stack,
    with_mean,
)
from courseatlas.learners.cohorts import Cohort, cohorts_at, ended_before, finished
from courseatlas.learners.features import active_days, activity, pace, ranked
from courseatlas.learners.metrics import auc, auc_estimate, calibration_error
from courseatlas.learners.ngrams import ngram_features, paper_resources, paper_tree
from courseatlas.learners.reasons import reasons, telling_kinds
from courseatlas.privacy import among_enough, roughly, share_text
from courseatlas.publishing.show import GREY, say, table
from courseatlas.thresholds import ALERT_LEARNERS, FIRST_ALERT_WEEK

chapter = open_chapter(8, institution, out, effort)
data, settings, seed = chapter.data, chapter.settings, chapter.seed

# %% [markdown]
# ## A class of five
#
# A **cohort** is the learners enrolled in an offering at the end of some week, with
# what was known of them then. Here is a made-up one after two weeks. Each learner has a
# list of the days on which they opened that week's reading.

# %%
visits = {
    "A": [0, 2, 4, 7, 9, 13],
    "B": [1, 3, 8, 12],
    "C": [0, 8, 11],
    "D": [0, 1],
    "E": [],
}
rows = [
    (learner, "reading", f"week {day // 7}", day, 1)
    for learner, days in visits.items()
    for day in days
]
log = pd.DataFrame(rows, columns=["learner", "resource", "item", "day", "count"])
tiny = Cohort(7 * (log.day.max() // 7 + 1), pd.Index(list(visits)), log)

# %% [markdown]
# The simplest alert is to count each learner's **active days** and call those with the
# fewest. Suppose that B and E go on to fail.

# %%
fails = tiny.learners.isin(["B", "E"])
table(
    pd.DataFrame(
        {"active days": active_days(tiny), "fails": fails, "reasons": reasons(tiny)}
    )
)

# %% [markdown]
# To score a ranking, take every pair of one learner who fails and one who does not, and
# ask whether the right one comes first. E comes before A, C and D. B comes before A
# only. That is four pairs of six.
#
# This share is the **AUC**. Guessing gets 0.5 and a perfect ranking gets 1, however
# rare failing is.

# %%
print(f"AUC {auc(fails, -active_days(tiny)):.2f}")

# %% [markdown]
# ## A test that looks like use

# %%
chapter.requires()

# %% [markdown]
# In use, a model learns from offerings that are over and scores one that is running. So
# our **test offerings** are the finished ones that started last, within a month of each
# other. The **training offerings** are those that had ended by the test offerings'
# second week. We keep everyone who is enrolled, even with no click at all, and we do
# not balance the classes. Offerings and resources with only a few learners are left
# out.

# %%
WEEK, threshold = 4, settings.privacy_threshold
roster, offerings = data.roster, data.offerings
roster = roster[roster["offering"].isin(finished(roster)) & roster["at_risk"].notna()]
events = data.events(roster["offering"].unique(), before=70, items=True)
at_risk = outcomes(roster)
events = among_enough(events, "resource", "learner", threshold)
cohorts = cohorts_at(WEEK, roster, events, data.submissions, settings.background)
cohorts = {
    name: c for name, c in cohorts.items() if c.logged and len(c.learners) >= threshold
}
say("{n} finished offerings have four weeks of log.", n=len(cohorts))

# %% [markdown]
# Why not hold out learners at random, as is usual? Because classmates share a
# timetable, a teacher and an exam. A model that has seen half of a class already knows
# this year's quirks, and in use it never will. Only a split by time asks the question
# that an adviser faces. We save the split, so that later questions can use the same
# one.

# %%
sizable = [
    name for name, cohort in cohorts.items() if enough(at_risk[name][cohort.learners])
]
starts = offerings.loc[sizable, "start"]
test = sorted(starts.index[starts > starts.max() - pd.Timedelta(days=31)])
ended = [set(ended_before(name, FIRST_ALERT_WEEK, roster, offerings)) for name in test]
train = [
    name
    for name in cohorts
    if name not in test and all(name in names for names in ended)
]
usable = bool(test and set(train) & set(sizable))
chapter.save("split", {"train": train, "test": test, "usable": usable})

# %%
chapter.requires(
    usable,
    "Alerts need two finished offerings, one after the other by the dates in the "
    f"offerings table, each with four weeks of log and {ALERT_LEARNERS} learners of "
    "each outcome. Until then, courseatlas score ranks learners by inactivity.",
)

# %% [markdown]
# Our baseline is **inactivity**: a learner's place in the class by active days, fewest
# first. Places, unlike counts, can be compared between a busy course and a quiet one.


# %%
def inactivity(cohort: Cohort) -> pd.Series:
    return active_days(cohort).rank(ascending=False, pct=True)


present = {name: cohorts[name] for name in test}
inactive = stack(present, inactivity)
say(
    "We learn from {train}, and test on {test}. At week 4 those have about {n} "
    "learners; share at risk: {share}.",
    train=", ".join(train) if len(train) < 5 else f"{len(train)} offerings",
    test=", ".join(test),
    n=roughly(len(inactive), threshold),
    share=share_text(at_risk[inactive.index], threshold),
)

# %% [markdown]
# Every AUC below is pooled over the test offerings, with a 95% interval over learners.
# To compare two methods we take the difference on the same learners, which is more
# exact than comparing two intervals.


# %%
def auc_of(
    at_risk: pd.Series, risk: pd.Series, baseline: pd.Series | None = None
) -> Estimate:
    """The AUC, or its gain over a baseline."""
    other = None if baseline is None else baseline[risk.index]
    return auc_estimate(at_risk[risk.index], risk, other)


measured = partial(auc_of, at_risk)

# %% [markdown]
# First, the flattering way. Take the whole roster, and rank it by active days in the
# first four weeks.

# %%
everyone = cohorts_at(
    WEEK, roster[roster["offering"].isin(test)].assign(left=np.nan), events
)
say(
    "With learners who have already left: AUC {auc:.2f}.",
    auc=measured(stack(everyone, inactivity)),
)

# %% [markdown]
# That score has a leak. Anyone who withdrew in week 1 has no clicks afterwards, and the
# ranking gets credit for "predicting" a withdrawal that the registrar has already
# recorded. The honest test keeps only those still enrolled. (If the roster has no
# `left` column, the two scores are the same, and both may flatter.)

# %%
baseline = measured(inactive)
chapter.record("alert_baseline_auc", baseline)
say(
    "With learners still enrolled: AUC {auc:.2f}. This is the score to beat.",
    auc=baseline,
)

# %% [markdown]
# ## A plain model
#
# A count of active days ignores much that an adviser would notice. A learner who was
# busy for two weeks and then vanished has as many as one who drops in every other day.
# So let us start with five **features** that anyone would think of. Here they are for
# the class of five; E has never been seen, so we count all of E's days as idle.


# %%
def five_features(cohort: Cohort) -> pd.DataFrame:
    names = ["active days", "idle days", "longest gap", "clicks", "items"]
    measures = activity(cohort).join(pace(cohort))
    return measures[names].replace(np.inf, cohort.days)


table(five_features(tiny), digits=0)

# %% [markdown]
# By active days, D is only one step behind C. But D came twice and then vanished, and
# by idle days is nearly as worrying as E.
#
# The plainest model that can weigh several features is a **logistic regression**. It
# multiplies each feature by a weight and adds them up to give the *log-odds* of being
# at risk, which it then turns into a probability. A scikit-learn **pipeline** puts a
# scaler in front, so that a feature counted in hundreds does not swamp one counted in
# days. We fit it on the training offerings and ask it about the test offerings.


# %%
def plain_risk(
    past: pd.DataFrame, at_risk: pd.Series, present: pd.DataFrame
) -> pd.Series:
    model = make_pipeline(
        StandardScaler(), LogisticRegression(solver="newton-cholesky")
    )
    model.fit(past, at_risk[past.index])
    return pd.Series(model.predict_proba(present)[:, 1], present.index)


classes = {name: cohorts[name] for name in train + test}
five = stack(classes, five_features)
raw_risk = plain_risk(five.loc[train], at_risk, five.loc[test])
say(
    "Its AUC is {auc:.3f}, a change of {gain:+.3f} from active days.",
    auc=measured(raw_risk),
    gain=measured(raw_risk, inactive),
)

# %% [markdown]
# That is a whole alert model, in three lines. Everything else in this chapter is an
# addition to it, and each has to earn its place.
#
# ## What each addition buys
#
# **Ranks.** Forty clicks may be many in one course and few in another, and a course may
# be redesigned between two years. So we replace each value by the learner's place in
# their own class, from -0.5 to 0.5. The class itself then shows what is normal, and
# nobody has to describe the course.

# %%
table(ranked(five_features(tiny)), "The class of five, as ranks.")

# %% [markdown]
# Learners who tie share a place, and a feature on which everyone ties is 0 for all.
# Ranks also tame outliers: a learner with ten times everyone's clicks is merely first.
#
# **More of the log.** `alert_features` adds other measures of activity, in all and for
# each resource, and measures of *pace*: how many of the items that classmates opened
# the learner opened too, how late and how thoroughly.
#
# **Coursework,** if there is a submissions table: work missed or late, and marks,
# counted only once they have been returned. An assessment is taken to be due when most
# classmates have handed it in.
#
# **Background,** if the settings name roster columns under `background`, such as
# earlier grades. It is off by default. It tends to help, but it judges people by their
# past, which they cannot change by working harder.
#
# We give the same pipeline each set of features in turn.

# %%
features = stack(classes, alert_features)
from_log = ~features.columns.str.match("(work|background): ")
steps = {
    "five features": five,
    "as ranks": stack(classes, lambda cohort: ranked(five_features(cohort))),
}
steps["more of the log"] = features.loc[:, from_log]
if data.submissions is not None:
    steps["coursework"] = features.loc[:, ~features.columns.str.match("background: ")]
if settings.background:
    steps["background"] = features
plain = {
    name: plain_risk(rows.loc[train], at_risk, rows.loc[test])
    for name, rows in steps.items()
}
widths = pd.Series({name: rows.shape[1] for name, rows in steps.items()})
table(widths.rename("features").to_frame().T, "The number of features at each step.")

# %% [markdown]
# **The level.** Ranks have a price: they say who is behind in a class, and nothing of
# how hard the class is. If one course fails half its learners and another a quarter,
# the same rank means two different risks. So we take the two jobs apart. The regression
# only orders a class. Then we shift all its log-odds alike, until the mean risk equals
# the share at risk that this course has had before, in offerings that start in the same
# month.
#
# A shift of all the log-odds by one amount cannot change who comes first within a
# class. It changes only what the adviser is told: whether the learner at the top of the
# list has a risk of 0.5 or of 0.9.

# %%
known = at_risk[features.loc[train].index]
shares = expected_shares(known, offerings)
last_step = list(plain.values())[-1].clip(1e-9, 1 - 1e-9)
odds = np.log(last_step / (1 - last_step))
levelled = odds.groupby("offering").transform(
    lambda own: with_mean(own, shares[own.name])
)

# %% [markdown]
# **The course's own weights, and caution.** `predict_risk`, which `courseatlas score`
# uses, does all of the above and two things more. It averages the regression with a
# second one that has seen only the learner's own course. And the fewer learners it has
# to learn from, the more it shrinks its weights and leans on active days.
#
# The table adds one thing in each row. Beside the AUC, which judges only the order, is
# the **calibration error**, which judges the number: the mean gap between stated risk
# and what happened, over ten bands of risk.

# %% tags=["approximate"]
risk = predict_risk(features.loc[train], at_risk, features.loc[test], offerings)
ladder = {
    "active days": inactive,
    **plain,
    "the level": levelled,
    "own weights, and caution": risk,
}
truth = at_risk[risk.index]
rungs = pd.DataFrame(
    {
        "AUC": {name: auc(truth, values) for name, values in ladder.items()},
        "gain over the row above": {
            b: f"{measured(ladder[b], ladder[a]):+z.3f}" for a, b in pairwise(ladder)
        },
        "calibration error": {
            name: calibration_error(truth, ladder[name]) for name in list(ladder)[1:]
        },
    }
)
table(rungs, "One addition at a time, on the test offerings at week 4.", digits=3)

# %% [markdown]
# Read down the middle column. An addition whose interval includes zero has bought
# nothing that we can see here, and you could leave it out. Setting the level cannot
# change the order within a class, so any gain that it shows comes from comparing
# learners of different courses.
#
# This table reports and does not choose: the model is the same at every institution.
# Its features and settings were chosen on the earlier offerings of OULAD, a public data
# set, with two exceptions. We changed the scaling of marks, and began to set the level
# apart, after seeing errors on its last offerings, 2014J. Scores on those flatter a
# little.
#
# ## Against the paper's method, week by week
#
# The rival from the [last chapter](07_mooc_ngram_prediction.ipynb) is the paper's tree,
# given the paper's features up to the same day. Each week gets its own models, trained
# on learners who were still enrolled in that week, with their data cut there.
#
# To have an AUC, the tree must give more than a verdict, so we take the share at risk
# in each learner's leaf. That puts it at some disadvantage, which is the tree's own:
# with a dozen leaves it can tell only a dozen levels of risk apart.

# %%
resources = paper_resources(events, settings.ngram_resources)


def paper_features(cohort: Cohort, resources: list[str]) -> pd.DataFrame:
    return ngram_features(cohort.events, cohort.learners, resources, cohort.days)


def tree_risk(
    past: pd.DataFrame, at_risk: pd.Series, present: pd.DataFrame, most: int, seed: int
) -> pd.Series:
    """A tree is slow to grow on a thousand features, so it gets `most` learners."""
    past = past.sample(min(len(past), most), random_state=seed)
    grown = paper_tree(past, at_risk[past.index], seed)
    return pd.Series(grown.predict_proba(present)[:, -1], present.index)


# %% [markdown]
# Our model comes in twice. With clicks only it meets the tree on equal terms, and with
# all that it is given it shows what an institution could really have. A week counts
# only if every offering's log reaches it.

# %% tags=["approximate"]
weekly, most = {}, chapter.by_effort(quick=2_000, standard=20_000)
for week in chapter.by_effort(quick=[2, WEEK], standard=[2, WEEK, 8, 10]):
    found = cohorts_at(week, roster, events, data.submissions, settings.background)
    then = {
        name: found[name] for name in classes if name in found and found[name].logged
    }
    if sum(len(each.learners) >= threshold for each in then.values()) < len(classes):
        continue
    ours = features if week == WEEK else stack(then, alert_features)
    clicks = ours.loc[:, ~ours.columns.str.match("(work|background): ")]
    theirs = stack(then, partial(paper_features, resources=resources))
    by_tree = tree_risk(theirs.loc[train], at_risk, theirs.loc[test], most, seed)
    by_rule = stack(then, inactivity).loc[test]
    weekly[week] = {"active days": by_rule, "the paper's tree": by_tree}
    for name, rows in [
        ("model, clicks only", clicks),
        ("model, all it is given", ours),
    ]:
        past, now = rows.loc[train], rows.loc[test]
        weekly[week][name] = predict_risk(past, at_risk, now, offerings)
say("The logs reach weeks {weeks}.", weeks=", ".join(map(str, weekly)))

# %% [markdown]
# `weekly` now holds each method's risks for each week. The learners differ from week to
# week, as some leave and a few join, so compare the methods within a column before you
# compare the columns.

# %% tags=["approximate"]
estimates = {
    (week, name): measured(scores)
    for week in weekly
    for name, scores in weekly[week].items()
}
curves = pd.DataFrame(estimates, ["auc", "low", "high"]).T.rename_axis(
    ["week", "method"]
)
chapter.export("alert_auc", curves.round(4).reset_index())
texts = curves.apply(lambda row: f"{Estimate(*row):.3f}", axis=1)
table(
    texts.unstack("week", sort=False).add_prefix("week "), "AUC on the test offerings."
)

# %% [markdown]
# The same figures make a more telling picture. The vertical distance between two lines
# is what a better method buys. The horizontal distance is often the more useful
# reading: how many weeks sooner one method reaches what the other will know later.

# %%
for method, curve in curves.reset_index().groupby("method", sort=False):
    (line,) = plt.plot(curve["week"], curve["auc"], marker="o", label=method)
    band = {"color": line.get_color(), "alpha": 0.15, "lw": 0}
    plt.fill_between(curve["week"], curve["low"], curve["high"], **band)
plt.gca().set(xlabel="week", ylabel="AUC", xticks=list(weekly))
plt.legend(reverse=True, loc="upper left", bbox_to_anchor=(1, 1))
chapter.figure(
    "auc_by_week",
    "How well each method ranks learners, by week, with 95% intervals.",
    "Line chart of AUC against week, one line for each method.",
)

# %% [markdown]
# Waiting usually improves the ranking, but it leaves less time to help, and some of
# those at risk will have left by then. Now the paired comparisons at week 4. The last
# asks what the n-grams add when the model gets all of the paper's features as well,
# ranked like the rest. There are about ten times as many of them, so we shrink each to
# a third, which gives the two sets the same weight under the regression's penalty.

# %%
both = features.join(stack(classes, lambda c: ranked(paper_features(c, resources)) / 3))
with_ngrams = predict_risk(both.loc[train], at_risk, both.loc[test], offerings)
tree = weekly[WEEK]["the paper's tree"]
gains = {
    "tree_gain": ("The paper's tree over active days", measured(tree, inactive)),
    "alert_gain": ("The model over active days", measured(risk, inactive)),
    "ngram_gain": (
        "The model with n-grams over the model",
        measured(with_ngrams, risk),
    ),
}
table(
    pd.Series(dict(gains.values()), name="gain in AUC").map("{:+.3f}".format),
    "Paired differences at week 4.",
)
for name, (_, gain) in gains.items():
    chapter.record(name, gain)
chapter.record("alert_auc", measured(risk))
chapter.record("tree_auc", measured(tree))

# %% [markdown]
# The first row asks whether the paper's method beats a count, and the second whether
# ours does. The third is the sharpest test of the paper's idea. If rhythm holds
# anything that amount, recency and pace do not, it has to show up there, as an interval
# above zero.

# %% [markdown]
# ## Does the number mean what it says?
#
# An adviser reads the risk as well as the order. Of the learners given a risk of 0.3,
# about 30% should turn out to be at risk, and a model that does this is **calibrated**.
# On the diagonal below, stated risk equals what happened. Points under it mean that the
# model cries wolf.

# %% tags=["approximate"]
scored = pd.DataFrame(
    {"risk": risk, "at_risk": truth, "inactive": inactive[risk.index]}
)
error = bootstrap(
    scored[["at_risk", "risk"]].to_numpy(float),
    lambda r: calibration_error(*r.T),
    seed,
    300,
)
chapter.record("alert_calibration_error", error)
say("The calibration error at week 4 is {error:.3f}.", error=error)

# %% [markdown]
# An error of 0.02 would mean that a stated risk is typically off by two points. One
# number cannot say in which direction, so we sort the learners by risk, cut them into
# groups of equal size, and draw each group's stated risk against its outcome. A share
# among few people could expose them, so here and below we first ask whether a group is
# `showable`.


# %%
def showable(rows: pd.DataFrame, fewest: int) -> bool:
    """Whether there are enough learners of each outcome to publish a rate."""
    return min(rows["at_risk"].sum(), (~rows["at_risk"]).sum()) >= max(fewest, 2)


bands = scored.groupby(
    pd.qcut(risk.rank(method="first"), 10 if len(risk) > 3_000 else 5)
)
points = bands.mean()[[showable(rows, threshold) for _, rows in bands]]
plt.figure(figsize=(4.2, 4))
plt.plot([0, 1], [0, 1], color=GREY)
plt.plot(points["risk"], points["at_risk"], marker="o")
plt.gca().set(xlabel="mean stated risk", ylabel="share who were at risk")
chapter.figure(
    "calibration",
    "Stated risk against outcome, in groups of equal size. A group with very few of "
    "either outcome is left out.",
    "Points of observed against stated risk, beside a diagonal line.",
)

# %% [markdown]
# A pooled figure can hide a great deal. If one offering's risks are all too high and
# another's all too low, the errors cancel, and yet each adviser sees only one of them.
# So we look at every offering by itself. The spread between offerings is also the
# better guide to what next year may bring.
#
# The table has two pairs of columns. The first pair is about order: the model should
# beat active days in each offering, and not only on the whole. The second is about
# level: the mean stated risk should be near the share who were at risk.


# %% tags=["approximate"]
def one_offering(rows: pd.DataFrame) -> dict[str, float]:
    return {
        "AUC": auc(rows["at_risk"], rows["risk"]),
        "AUC of active days": auc(rows["at_risk"], rows["inactive"]),
        "stated risk": rows["risk"].mean(),
        "at risk": rows["at_risk"].mean(),
    }


shown = {
    name: one_offering(rows)
    for name, rows in scored.groupby("offering")
    if showable(rows, threshold)
}
if shown:
    each = pd.DataFrame(shown).T
    worst = (each["stated risk"] - each["at risk"]).abs().max()
    chapter.record("alert_worst_offering_gap", round(worst, 2))
    table(
        each,
        f"Each test offering at week 4. The mean risk is off by {worst:.2f} at the "
        "most.",
    )

# %% [markdown]
# The model takes the level from past offerings, so it cannot know that this year's exam
# will be easier. Where the two last columns differ, trust the order more than the
# number.
#
# ## Should we trust the model at all?
#
# We could test the model because the test offerings are over. In use they are not, and
# a model from a small class or another course can be worse than counting active days.
# So `courseatlas score` first runs a **backtest** on the training offerings alone. It
# holds out what will be new in use (whole courses, whole offerings or, with only one of
# those, learners) and gives the model's list only if the model clearly beats the rule
# there.
#
# Our own test offerings play no part in this. So the answer below is the one that an
# analyst would have had in week 4, and you can set it beside what we have since learned
# from the test.

# %% tags=["approximate"]
new_course = (
    not offerings.loc[test, "course"].isin(offerings.loc[train, "course"]).any()
)
trial = backtest(features.loc[train], known, offerings["course"], new_course)
say(
    "On held-out {trial.held_out} the model gains {trial.gain:+.3f} in AUC, so the "
    "list would be ranked by **{whom}**.",
    trial=trial,
    whom="the model" if trial.trusted else "active days",
)

# %% [markdown]
# ## From a score to a list
#
# Staff cannot call everyone. If they call the first $k$ learners of each offering, the
# share of those calls that reach someone at risk is the **precision at k**. `contacts`
# in the settings is the usual $k$. A high precision means little if most of the class
# is at risk anyway, so beside it stands what a random list of the same size would
# reach.
#
# The AUC judges the whole ranking, but an adviser meets only its top. A count of days
# has many ties there, since several learners may never have appeared at all. We break
# ties at random, so that no method profits from the order of the roster.


# %% tags=["approximate"]
def first(ranking: pd.Series, k: int, seed: int) -> pd.Index:
    """The first k learners of each offering. Ties fall at random."""
    order = ranking.sample(frac=1, random_state=seed)
    order = order.sort_values(ascending=False, kind="stable")
    return order.groupby("offering").head(k).index


def precisions(scored: pd.DataFrame, k: int, fewest: int, seed: int) -> dict[str, str]:
    """A random list has, on average, each offering's own share at risk."""
    truth, columns = scored["at_risk"], {"active days": "inactive", "model": "risk"}
    lists = {name: first(scored[column], k, seed) for name, column in columns.items()}
    by_chance = truth.groupby("offering").transform("mean")[lists["model"]].mean()
    shares = {name: share_text(truth[listed], fewest) for name, listed in lists.items()}
    chance = f"{by_chance:.0%}" if showable(scored, fewest) else "too few"
    return {"at random": chance} | shares


k = settings.contacts
precision = pd.DataFrame(
    {n: precisions(scored, n, threshold, seed) for n in (k, 2 * k, 4 * k)}
)
table(
    precision.add_prefix("k = "),
    "Share at risk among the first k learners of each offering.",
)

# %% [markdown]
# Expect precision to fall as the list grows, because the clearest cases come first. The
# figure to weigh is the distance between the last two rows: multiplied by $k$, it is
# how many more of an adviser's calls reach someone who needs one.
#
# A share is shown only as a bound where it would give away a small count of people. For
# the book's first page we take the shortest list whose shares can all be shown, and
# follow it through the weeks. A point that could be given only as a bound is left out.

# %% tags=["approximate"]
length = precision.apply(lambda shares: shares.str.match(r"\d").all()).idxmax()
lists = {
    "model, all it is given": "the model's list",
    "active days": "fewest active days",
}
for name, label in lists.items():
    hits = {
        w: share_text(at_risk[first(weekly[w][name], length, seed)], threshold)
        for w in weekly
    }
    exact = {w: float(text[:-1]) for w, text in hits.items() if text[0].isdigit()}
    plt.plot(exact.keys(), exact.values(), marker="o", label=label)
if showable(scored, threshold):
    enrolled = [at_risk[weekly[w]["active days"].index] for w in weekly]
    usual = [round(100 * each.groupby("offering").mean().mean()) for each in enrolled]
    plt.plot(list(weekly), usual, color=GREY, label="a random list")
plt.gca().set(
    xlabel="week of the course",
    ylabel="listed learners who were at risk, %",
    xticks=list(weekly),
    ylim=(0, 104),
)
plt.legend(loc="lower right", ncols=3)
chapter.figure(
    "list",
    f"How often a list of {length} learners from each class is right, by the week in "
    "which it is made.",
    "Line chart of the share of listed learners who were at risk, against the week.",
)

# %% [markdown]
# The grey line is what calling at random would achieve. It can fall over the weeks, as
# learners at risk leave and are no longer there to be called. Here is the result at
# week 4, as the book's first page puts it.

# %% tags=["approximate"]
chapter.headline(
    "Early alerts",
    "Four weeks into a course, the model lists who seems to need help. Of the first "
    "{k} learners on each class's list, {hits} went on to be at risk. Listing those "
    "who were active on the fewest days gives {rule}, and picking at random {chance}.",
    "It was tested on later classes than it learned from, and it {verdict} a count of "
    "active days. A place on the list is a reason to offer help, and no more.",
    figure="list",
    k=length,
    hits=precision.at["model", length],
    rule=precision.at["active days", length],
    chance=precision.at["at random", length],
    verdict=gains["alert_gain"][1].verdict(
        "clearly beats", "loses to", "does not clearly beat"
    ),
)

# %% [markdown]
# A call needs an opening line. `reasons` gives up to three facts on which a learner is
# in the last quarter of the class, as it did for the class of five. A fact can be true
# and still beside the point: in some courses the strong learners skip the easy quizzes.
# So a kind of fact is used only if, in the training offerings, its learners were
# clearly more often at risk than their classmates.
#
# Reasons are not the model's inner workings, and not causes. Lists name people, so this
# book shows none.

# %% tags=["approximate"]
kinds = telling_kinds({name: classes[name] for name in train}, at_risk)
explained = (
    stack(present, lambda cohort: reasons(cohort, kinds))[first(risk, k, seed)] != ""
)
say(
    "Kinds of fact that pass: {kinds}. Learners on those lists with a reason: {share}.",
    kinds=", ".join(kinds) or "none",
    share=share_text(explained, threshold),
)

# %% [markdown]
# ## Who bears the errors?

# %%
chapter.needs(
    settings.audit_groups, "It needs roster columns named under audit_groups."
)

# %% [markdown]
# The model never sees a learner's group, but it can still treat groups differently.
# Someone who studies from printed pages looks idle, and someone with money worries may
# look fine until the day they leave.
#
# The **gap** is a group's stated risk minus its share at risk. It is the group's
# calibration: below zero, the group is in more trouble than the model says. Next we
# flag the riskiest quarter of each offering, and count the learners at risk who are
# **missed**, and the **false alarms** among the others.
#
# Those two rates depend on where we draw the line. An ROC curve shows the share found
# against the share of false alarms for every line, and **ABROCA** is the area between a
# group's curve and everyone else's. It is 0 if the model ranks equally well in both.
# Noise alone keeps two curves apart, so we also show its 95th percentile for random
# groups of the same size.


# %%
def abroca(rows: np.ndarray) -> float:
    """From rows of outcome, risk and membership: the area between two ROC curves."""
    curves, alarms = [], np.linspace(0.005, 0.995, 100)
    for side in (0, 1):
        yes, no = (
            np.sort(rows[(rows[:, 2] == side) & (rows[:, 0] == y), 1]) for y in (1, 0)
        )
        if not (len(yes) and len(no)):
            return np.nan
        lines = no[((1 - alarms) * len(no)).astype(int)]
        curves.append(1 - yes.searchsorted(lines, side="right") / len(yes))
    return np.abs(curves[0] - curves[1]).mean()


print(abroca(np.array([[1, 0.9, 0], [0, 0.1, 0], [1, 0.1, 1], [0, 0.9, 1]])))

# %% [markdown]
# That is the extreme case: four made-up learners, ranked perfectly in one group and
# exactly backward in the other, so that the area between the curves is the whole
# square. Real values are far smaller.
#
# `audit` gathers all the measures for one group. Its level of chance comes from dealing
# out the membership at random a hundred times.


# %%
def audit(
    scored: pd.DataFrame, member: pd.Series, fewest: int, seed: int
) -> dict[str, object]:
    rows, rng = scored[member], np.random.default_rng(seed)
    flagged = (scored["risk"].groupby("offering").rank(pct=True) > 0.75)[member]
    three = np.column_stack([scored["at_risk"], scored["risk"], member])
    by_chance = [
        abroca(np.column_stack([three[:, :2], rng.permutation(three[:, 2])]))
        for _ in range(100)
    ]
    return {
        "learners, about": roughly(len(rows), fewest),
        "stated risk": rows["risk"].mean(),
        "at risk": rows["at_risk"].mean(),
        "gap": bootstrap(rows["risk"] - rows["at_risk"], seed=seed, draws=200),
        "missed": share_text(~flagged[rows["at_risk"]], fewest),
        "false alarms": share_text(flagged[~rows["at_risk"]], fewest),
        "ABROCA": bootstrap(three, abroca, seed, draws=200),
        "by chance": np.nanpercentile(by_chance, 95),
    }


def audit_all(
    scored: pd.DataFrame, group: pd.Series, fewest: int, seed: int
) -> pd.DataFrame:
    """A row for each group that is large enough."""
    found = {}
    for name, rows in scored.groupby(group):
        large = len(rows) >= 5 * fewest and showable(rows, fewest)
        if large and showable(scored[group != name], fewest):
            found[name] = audit(scored, group == name, fewest, seed)
    return pd.DataFrame(found).T


def extremes(groups: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The groups with the lowest and the highest gap."""
    gaps = groups["gap"].map(lambda gap: gap.value)
    return groups.loc[gaps.idxmin()], groups.loc[gaps.idxmax()]


# %% [markdown]
# Small groups are left out. Under each table we say whether the model misreads one
# group *more than another*: an error that all groups share belongs to the offering, and
# we have seen it above. We compare the groups with the highest and the lowest gap, and
# call them different only if their intervals do not overlap.
#
# A group must have five times the privacy threshold to be audited, with enough of each
# outcome both inside it and outside. Learners whose group is blank are a group too,
# since those who decline to answer are seldom a random lot.

# %% tags=["approximate"]
MISSED = (
    "The alert model misses a difference by {column}. It states a risk of "
    "{low[stated risk]:.0%} for “{low.name}” and {high[stated risk]:.0%} for "
    "“{high.name}”, but {low[at risk]:.0%} and {high[at risk]:.0%} were at risk. "
    "Beside the second group, the first gets less help than it needs."
)
misread = []
for column in settings.audit_groups:
    group = roster.set_index(["offering", "learner"])[column][scored.index]
    audited = audit_all(scored, group.replace("", "not given"), threshold, seed)
    if len(audited) < 2:
        say("By {column}, no two groups are large enough to compare.", column=column)
        continue
    table(audited, f"Errors by {column}, with 95% intervals over learners.")
    low, high = extremes(audited)
    if low["gap"].high < high["gap"].low:
        misread.append(column)
        chapter.finding(
            MISSED, key=f"audit of {column}", column=column, low=low, high=high
        )
    else:
        say("By {column}, no two groups clearly differ in their gap.", column=column)
    uneven = audited["ABROCA"].map(lambda area: area.value) > audited["by chance"]
    if uneven.any():
        say(
            "The ranking works differently, by more than chance, for: {names}.",
            names=", ".join(audited.index[uneven]),
        )

# %% [markdown]
# A difference in the gap matters more than any other figure here, because it changes
# who is called. A group whose risk is understated sits lower on every list than it
# should. Where we find one, it goes on the book's first page, beside the good news.

# %% tags=["approximate"]
if misread:
    chapter.headline(
        "Whom the alerts miss",
        "The model understates some groups' risk more than others', by {columns}. "
        "Those groups would get less help than they need.",
        "The differences are larger than chance, but come from one round of classes.",
        columns=", ".join(misread),
    )

# %% [markdown]
# When groups differ in their share at risk, even a calibrated model has unequal error
# rates, so look at the gaps first. And with many groups, expect one in twenty to pass
# the chance level of ABROCA by luck.

# %% [markdown]
# ## Summary

# %%
chapter.resume()

# %% [markdown]
# - Test on later offerings, on learners still enrolled, with only what was known that
#   week.
# - Start with a plain model, put active days beside it, and make each addition earn its
#   place.
# - Ranks within the class give the order. The level has to come from the course's own
#   past.
# - Check calibration in each offering and for each group, and precision at the number
#   of calls that staff can make.
# - A risk is a reason to offer help. It does not say why someone struggles or whether a
#   call will help, and it must not decide a grade, an admission or funding. Once calls
#   change outcomes, the next model learns from those changed outcomes.
#
# [Chapter 12](12_open_questions.ipynb) uses this model to answer the questions that the
# n-gram paper left open.

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** Rank the class of five by days since the last activity instead. Work
# out the AUC by hand, then check.

# %% tags=["solution"]
idle = five_features(tiny)["idle days"]
print(f"AUC {auc(fails, idle):.2f}")

# %% [markdown] tags=["solution"]
# E comes before all three who pass, and B before A only: four pairs of six again.

# %% [markdown]
# **Exercise 2.** Square every risk. What happens to the AUC, and what to the
# calibration error?

# %% tags=["solution"]
for name, values in {"as given": risk, "squared": risk**2}.items():
    y = scored["at_risk"]
    print(
        f"{name}: AUC {auc(y, values):.2f}, calibration error "
        f"{calibration_error(y, values):.2f}"
    )

# %% [markdown] tags=["solution"]
# Squaring keeps the order, so the AUC cannot change. The numbers shrink, which only
# calibration can notice.

# %% [markdown]
# **Exercise 3.** Shuffle the outcomes before training the plain model. What AUC do you
# expect? Try it a few times.

# %% tags=["solution", "approximate"]
for draw in range(5):
    shuffled = at_risk.sample(frac=1, random_state=draw).set_axis(at_risk.index)
    guess = plain_risk(five.loc[train], shuffled, five.loc[test])
    print(f"AUC {auc(scored['at_risk'], guess):.2f}")

# %% [markdown] tags=["solution"]
# About 0.5 on average. A single run can stray far to either side, because random
# weights on informative signals still rank learners by something.

# %%
chapter.finish()
