# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The curriculum committee's questions
#
# A committee that reviews a curriculum wants more than a map. **Where do students
# stumble, what holds them up, and what has changed?**
#
# These questions need little machinery: a table of attempts, `groupby`, and a graph.
# What they need is care, since a ranking of hundreds of courses puts the lucky and the
# unlucky at its two ends. You will learn
#
# - how to rank courses by their failure rates without being fooled by small classes,
#   <!-- Gateway courses -->
# - how to test thousands of pairs of courses and keep false discoveries rare, <!--
#   Pairs and orders -->
# - how to see the plan that students really follow, <!-- What a major really takes -->
# - how to measure what a prerequisite blocks and delays, and <!-- The prerequisite
#   graph -->
# - how to tell a course that has changed from one that is merely noisy. <!-- What
#   changed -->

# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"

# %%
from itertools import pairwise, product

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import seaborn as sns
from scipy import optimize, stats
from scipy.linalg import orthogonal_procrustes
from sklearn.linear_model import LinearRegression, LogisticRegression

from courseatlas.chapter import open_chapter
from courseatlas.courses.embedding import train
from courseatlas.courses.sequences import full_terms, numbered
from courseatlas.courses.space import unit
from courseatlas.inputs.cleaning import renumber
from courseatlas.inputs.grades import attempts
from courseatlas.inputs.values import numbers_among
from courseatlas.intervals import bootstrap
from courseatlas.privacy import share_text
from courseatlas.publishing.maps import draw_map, write_labels
from courseatlas.publishing.show import GREY, PALETTE, say, table
from courseatlas.publishing.text import clipped

chapter = open_chapter(11, institution, out, effort)
data, settings = chapter.data, chapter.settings
fewest, seed = settings.privacy_threshold, chapter.seed

# %%
chapter.requires()

# %% [markdown]
# The questions need different records. Failure rates need grades, paths need calendar
# terms, and the graph of prerequisites needs only a catalog, so we first note which of
# them we have.
#
# Questions about students must compare like with like, so for those each student gets a
# **field**: their latest major or, where no majors are given, the department in which
# they took most courses.

# %%
enrollments = chapter.load(1, "enrollments") if data.has_courses else None
courses = chapter.load(1, "courses") if data.has_courses else None
in_order = data.has_courses and enrollments.term.nunique() > 1
calendar = in_order and not settings.term_is_position
graded = data.has_courses and "grade" in data.enrollments
GRADES = (
    "It needs enrollments with grades: letters, or others with the setting failing."
)
TERMS = "It needs enrollments over two calendar terms or more."


def with_field(rows: pd.DataFrame, departments: pd.Series) -> pd.DataFrame:
    if "major" in rows:
        field = rows.major.where(rows.major != "").groupby(rows.student).last()
    else:
        department = rows.course.map(departments)
        taken = rows.groupby(["student", department], observed=True).size()
        field = taken.sort_values(kind="stable").reset_index("course").course
        field = field.groupby("student").last()
    named = field.astype(object).replace("", None).fillna("no known field")
    return rows.assign(field=rows.student.map(named).astype("category"))


def labels_of(titles: pd.Series) -> list[str]:
    return [clipped(f"{course}: {title}", 48) for course, title in titles.items()]


# %% [markdown]
# ## Gateway courses
#
# The rules of [chapter 01](01_preprocessing.ipynb) threw away withdrawals and repeats,
# which are just what we want now. `attempts` applies the same rules but keeps them, and
# says how each attempt ended. We go on only if nearly all grades can be read.

# %%
tried = attempts(data.enrollments, data.catalog, settings) if graded else None
ends = tried.result.value_counts() if graded else None
readable = graded and ends["unknown"] <= 0.2 * ends.drop("pending").sum()
has_failures = readable and min(ends["failed"], ends["passed"]) >= fewest

# %%
chapter.needs(has_failures, GRADES)

# %% [markdown]
# An **attempt** is one student's try at one course in one term. A withdrawal is an
# attempt that was not passed; a course dropped in the first weeks is no attempt at
# all. A course's **rate** is the share of its first attempts that were not passed, and
# a **gateway** is a course with a high rate, which many students must get through.
#
# Counting withdrawals matters. In some courses those who are failing leave before the
# exam, and a rate that counted only failing grades would make exactly those courses
# look kind.
#
# Which of these three made-up courses is hardest?

# %%
classes = pd.DataFrame(
    {"students": [10, 400, 200], "missed": [4, 120, 10]},
    ["Seminar", "Calculus", "Drawing"],
)
table(classes.assign(rate=classes.missed / classes.students))

# %% [markdown]
# The seminar has the highest rate, but it rests on four people, and next year there may
# be one. So we **shrink** each rate toward what is usual. Suppose that rates vary among
# courses like a beta distribution with parameters $a$ and $b$. After $k$ misses among
# $n$ students, a course's rate has the beta distribution with $a + k$ and $b + n - k$,
# as if $a + b$ typical students had joined the class. Its mean is
# $(a + k) / (a + b + n)$, which lies between the usual rate and the course's own, and
# the nearer to its own the more students it has. The same distribution gives us an
# interval.


# %%
def shrink(counts: pd.DataFrame, a: float, b: float) -> pd.DataFrame:
    """Each course's expected rate, with its 95% interval."""
    belief = stats.beta(a + counts.missed, b + counts.students - counts.missed)
    low, high = belief.interval(0.95)
    return counts.assign(rate=belief.mean(), low=low, high=high)


table(shrink(classes, a=2, b=18))

# %% [markdown]
# With 20 typical students added, two of whom miss, the seminar falls to
# $6 / 30 = 0.20$ and gets a wide interval. Calculus hardly moves, and is now first.
#
# Before we count real attempts, we should see how the grades were read. Everything in
# this section rests on it, and institutions differ: a D passes at one and fails at
# another. If a line of this table is wrong for yours, set `failing:`.

# %%
spelled = tried.groupby("result", observed=True).grade.agg(
    lambda grades: " ".join(
        sorted(grades.value_counts().loc[lambda n: n >= fewest].index)
    )
)
meanings = pd.DataFrame({"grades": spelled.str[:60]})
table(meanings.drop(["withdrew", "pending"], errors="ignore"), "How grades were read.")

# %% [markdown]
# Withdrawals join the failures, and attempts that have no clear result yet are left
# out. We also put the grades on one scale, in standard deviations, so that letters and
# marks can be treated alike. A withdrawal or a plain "pass" has no mark of its own, and
# gets the average of the failures or of the passes.


# %%
def marks_of(grades: pd.Series, missed: pd.Series) -> pd.Series:
    """Grades as standard scores, higher for better, whichever way the scale runs."""
    names = grades.cat.categories.to_series().str.upper()
    letter = names.str.extract(r"^([A-F])[+-]?$")[0]
    points = letter.map({"A": 4, "B": 3, "C": 2, "D": 1, "E": 0.5, "F": 0})
    points += names.str[-1].map({"+": 0.3, "-": -0.3}).fillna(0)
    scales = [
        each.to_numpy()[grades.cat.codes] for each in (points, numbers_among(names))
    ]
    marks = pd.Series(max(scales, key=lambda s: np.isfinite(s).sum()), grades.index)
    marks = marks.fillna(marks.groupby(missed).transform("mean"))
    if marks.isna().any() or marks.nunique() < 2:  # only passed or not can be told
        marks = 1.0 - missed
    return (marks - marks.mean()) / marks.std() * -np.sign(marks.corr(missed))


# %% [markdown]
# `marks_of` reads the grades as letters and as numbers, and keeps whichever reading
# understands more of them. Its last line turns the scale over if high marks go with
# failing, as they do where 1 is best.
#
# From here on we count **first attempts** only. A second attempt is made by someone who
# has already missed once, so including it would count the same difficulty twice.

# %%
every = numbered(tried).assign(result=tried.result, resat=tried.resat)
every["missed"] = every.result.isin(["failed", "withdrew"])
decided = every.missed | (every.result == "passed")
first = every[decided & ~every.duplicated(["student", "course"])].copy()
first["mark"] = marks_of(tried.grade[first.index], first.missed)
say(
    "Of all first attempts, {share} were not passed.",
    share=share_text(first.missed, fewest),
)

# %% [markdown]
# What is usual, $a$ and $b$, we learn from the courses themselves: we choose the values
# under which their counts are likeliest. This is called *empirical Bayes*.
#
# The beta-binomial distribution gives the chance of a course's count of misses, if its
# rate was drawn from a beta distribution. We minimize the **surprise**, the negative
# logarithm of that chance, over all courses. Working with the logarithms of $a$ and $b$
# keeps both positive.


# %%
def usual(counts: pd.DataFrame) -> np.ndarray:
    """The a and b of the beta distribution that best explains the counts."""

    def surprise(logs: np.ndarray) -> float:
        chances = stats.betabinom(counts.students, *np.exp(logs))
        return -chances.logpmf(counts.missed).sum()

    return np.exp(optimize.minimize(surprise, [0, 2], bounds=[(-3, 7)] * 2).x)


def tally(rows: pd.DataFrame) -> pd.DataFrame:
    by_course = rows.groupby("course", observed=True).missed
    return by_course.agg(students="size", missed="sum").rename(index=str)


counts = tally(first).filter(courses.index, axis=0)
prior = usual(counts)
say("Each course is joined by {n:.0f} typical students.", n=prior.sum())

# %% [markdown]
# That number is $a + b$, and it says how alike the courses are. If they all had much
# the same rate, it would be large, and we would believe little of any one course's
# record. If they differ widely it is small, and each course mostly speaks for itself.
#
# Does shrinking help? We estimate each rate from a random half of the students, and
# score the estimates on the other half by their squared error, course by course. The
# baselines are the two extremes between which shrinking steers: the plain rate, which
# believes each course entirely, and one rate for all, which believes none. Errors are
# in squared percentage points, so 25 is a typical miss of five points.


# %%
def errors(seen: pd.DataFrame, unseen: pd.DataFrame) -> pd.DataFrame:
    """Courses by methods: the squared miss of the unseen rate, in percentage points."""
    guesses = {
        "shrunk rate": shrink(seen, *usual(seen)).rate,
        "plain rate": seen.missed / seen.students,
        "one rate for all": seen.missed.sum() / seen.students.sum(),
    }
    truth = unseen.missed / unseen.students
    return (100 * pd.DataFrame(guesses).sub(truth, axis=0)).dropna() ** 2


lot = np.random.default_rng(seed).random(first.student.max() + 1)[first.student]
squared = errors(tally(first[lot < 0.5]), tally(first[lot >= 0.5]))
rival = squared.drop(columns="shrunk rate").mean().idxmin()
gain = bootstrap(squared[rival] - squared["shrunk rate"], seed=seed)
chapter.record("shrinkage_gain", gain)
table(squared.apply(lambda e: f"{bootstrap(e, seed=seed):.0f}").rename("squared error"))
say(
    "Against the better baseline, {rival}, shrinking saves {gain:.0f}: {verdict}.",
    rival=rival,
    gain=gain,
    verdict=gain.verdict("a clear gain", "a clear loss", "no clear difference"),
)

# %% [markdown]
# None of the errors can reach zero, since the second half is a noisy measure too.
# Shrinking has most to offer where classes are small; where they are all large, it
# changes little, and so costs little.
#
# A high rate may mean a hard course, or a course that weaker students take. To tell
# them apart we predict each miss from the student's marks in all *other* courses, each
# measured against its own class. A course's **excess** is its rate minus the rate so
# predicted.
#
# An excess of 0.10 means that ten more students in a hundred miss this course than
# their other marks would lead us to expect. The course's own mark must stay out of the
# prediction, or we would be explaining a failure by itself.


# %%
def excess(rows: pd.DataFrame) -> pd.DataFrame:
    """By course: the share of misses beyond those predicted, and its 95% margin."""
    above = rows.mark - rows.groupby("course", observed=True).mark.transform("mean")
    own = above.groupby(rows.student)
    # One made-up average mark keeps a short record from looking extreme.
    others = ((own.transform("sum") - above) / own.transform("size")).to_frame("others")
    model = LogisticRegression().fit(others, rows.missed)
    predicted = model.predict_proba(others)[:, 1]
    beyond = (rows.missed - predicted).groupby(rows.course, observed=True)
    found = pd.DataFrame({"excess": beyond.mean(), "margin": 1.96 * beyond.sem()})
    return found.rename(index=str)


beyond = excess(first)
say(
    "In {n} courses the excess is clearly above zero.",
    n=(beyond.excess > beyond.margin).filter(courses.index).sum(),
)

# %% [markdown]
# Some of those will be there by luck, about one in forty of all courses, so use the
# excess to interpret a high rate and not to hunt for one.
#
# Next, what becomes of those who miss? They **retake** the course, or go on without it,
# or are **gone**: never seen in a later term. Someone who failed last term has had no
# time to come back, so we judge only attempts that two full terms have followed. A
# small summer term does not count as one.


# %%
def aftermath(first: pd.DataFrame, every: pd.DataFrame) -> pd.DataFrame:
    """The first attempts that are old enough, and what followed each."""
    full = full_terms(every)
    old = first[first.term < (full[-2] if len(full) > 1 else 0)]
    tries = every.groupby(["student", "course"], observed=True).term.transform("size")
    last_seen = every.groupby("student").term.transform("max")
    retaken = (tries[old.index] > 1) | old.resat
    return old.assign(
        retaken=retaken, gone=(old.term == last_seen[old.index]) & ~retaken
    )


settled = aftermath(first, every if calendar else every.assign(term=0))
setbacks = settled[settled.missed]
say(
    "Of the first attempts that were not passed, {retaken} were retaken, and after "
    "{gone} the student did not return. After a pass, {usual} did not return, which "
    "includes those who graduated."
    if len(setbacks) >= 2 * fewest
    else "Too few failures are two full terms old to tell what follows them.",
    retaken=share_text(setbacks.retaken, fewest),
    gone=share_text(setbacks.gone, fewest),
    usual=share_text(settled.gone[~settled.missed], fewest),
)

# %% [markdown]
# Leaving need not be the effect of failing. Someone who has decided to leave may stop
# working first, and so fail because they are leaving. But a failure is often where a
# student who is about to be lost can last be reached.
#
# Now we can publish, with care: a rate times a total is a count of people. So a rate is
# left blank unless both those who passed and those who did not reach the privacy
# threshold, and the same goes for the shares retaken and gone. A course's size is
# public too. Where the attempts differ from it by only a few, the difference would
# count withdrawals, so we state the rate as if for a class of that size.


# %%
def safe_rates(
    counts: pd.DataFrame, sizes: pd.Series, prior: np.ndarray, fewest: int
) -> pd.DataFrame:
    sizes = sizes[counts.index]
    students = counts.students.mask((counts.students - sizes).abs() < fewest, sizes)
    missed = (counts.missed / counts.students * students).round()
    groups = [counts.missed, counts.students - counts.missed, missed, students - missed]
    stated = pd.DataFrame({"students": students, "missed": missed})
    rates = shrink(stated[np.min(groups, axis=0) >= fewest], *prior)
    return stated[students >= fewest][["students"]].join(rates[["rate", "low", "high"]])


table(safe_rates(classes, classes.students, np.array([2, 18]), fewest=10))

# %% [markdown]
# Of our three made-up courses, only Calculus and Drawing have ten students of each
# kind, so the seminar keeps its size and loses its rate.
#
# The shares retaken and gone need one more check. Together with those who did neither
# they add up to all who missed, so two of them could give away a small third. Where
# that would happen we withhold the share gone.


# %%
def safe_shares(setbacks: pd.DataFrame, fewest: int) -> pd.DataFrame:
    by_course = setbacks.groupby("course", observed=True)
    parts, total = by_course[["retaken", "gone"]].sum(), by_course.size()
    safe = (parts >= fewest) & (parts.rsub(total, axis=0) >= fewest)
    rest = total - parts.sum(axis=1)
    safe["gone"] &= ~(safe.retaken & rest.between(1, fewest - 1))
    return parts.div(total, axis=0).where(safe).round(2).rename(index=str)


rates = safe_rates(counts, courses.students, prior, fewest)
more = beyond.join(safe_shares(setbacks, fewest))
gateways = rates.join(more.filter(rates.dropna().index, axis=0)).round(3)
gateways = gateways.join(courses[["title", "department"]]).rename_axis("course")
gateways = gateways.sort_values(["low", "students"], ascending=False, kind="stable")
chapter.save("gateways", gateways)
chapter.export("gateways", gateways.reset_index())
say(
    "{n} of {all} courses have a rate that can be shown, in `tables/gateways.csv`.",
    n=gateways.rate.count(),
    all=len(gateways),
)

# %%
chapter.needs(
    has_failures and gateways.rate.count(),
    "Ranking gateways needs a course with enough students who passed, and who did not.",
)

# %% [markdown]
# We rank by the low end of the interval, so that a course comes first only if its rate
# is surely high. A large course with a moderate rate can then come ahead of a small one
# with an alarming rate, which is also the order in which they deserve a committee's
# time. Beside each rate we draw the one that its students' other marks predict.

# %%
hardest = gateways.dropna(subset="rate").head(12)
names = labels_of(hardest.title)
plt.figure(figsize=(7.5, 1.2 + 0.27 * len(hardest)))
plt.hlines(names, hardest.low, hardest.high, lw=1.5)
plt.plot(hardest.rate, names, "o", label="not passed, with its 95% interval")
predicted = counts.missed.div(counts.students)[hardest.index] - hardest.excess
plt.plot(predicted, names, "D", color=GREY, label="predicted from other grades")
plt.gca().set(xlim=0, ylim=(len(hardest) - 0.5, -0.5), xlabel="share of first attempts")
plt.gca().xaxis.set_major_formatter("{x:.0%}")
plt.gcf().legend(loc="outside upper right", ncols=2)
chapter.figure(
    "gateways",
    "The courses most surely hard to pass at the first attempt.",
    "A dot with an interval for each course, beside a diamond for the predicted rate.",
)

# %% [markdown]
# Where the diamond is far from the dot, students do worse in this course than they do
# elsewhere. That may be the subject, the teaching or the marking; the table cannot say.

# %%
shown = hardest[["title", "students", "rate", "excess", "retaken", "gone"]].head(6)
table(shown.dropna(axis=1, how="all"), "The first gateways. Blanks are small groups.")

# %% [markdown]
# The columns suggest different remedies. A high excess points at the course. A high
# rate with no excess points at preparation, or at who is sent there. And a course that
# is mostly retaken costs its students time, while one after which many are gone may
# cost them the degree.

# %%
top = hardest.iloc[0]
others = [f"{row.title} ({row.rate:.0%})" for row in hardest.iloc[1:3].itertuples()]
chapter.headline(
    "Gateway courses",
    "In {title} ({course}), {rate:.0%} of students fail or withdraw at their first "
    "attempt, against {overall} in all courses. {others}",
    "The true rate is likely between {low:.0%} and {high:.0%}. A high rate does not "
    "say whether the cause is the subject, the teaching or the marking.",
    figure="gateways",
    **top[["title", "rate", "low", "high"]],
    course=top.name,
    overall=share_text(first.missed, fewest),
    others=f"Next come {' and '.join(others)}." if others else "",
)

# %% [markdown]
# ## Pairs and orders

# %%
chapter.needs(has_failures and calendar, TERMS if has_failures else GRADES)

# %% [markdown]
# Advisers say "never take those two together" and "take this one first". Do the grades
# agree? Stronger students choose differently, so raw grades would mislead. We use a
# **residual**: the mark, less what is predicted by the class's difficulty, the
# student's earlier marks, the number of courses behind them, and that term's load.
#
# A class's mean is a poor guide to its difficulty, since some classes draw strong
# students. So we take turns: estimate each student's strength given the difficulties,
# and each class's difficulty given the strengths. Last, a historian and a physicist
# with equal marks will not do equally well in optics, so we compare students within a
# field. A positive residual then means that a student did better than others like them
# in the same class.


# %%
def net_marks(rows: pd.DataFrame) -> pd.Series:
    """Each mark, less what an average student would get in its class."""
    group, strength = rows.groupby(["course", "term"], observed=True).ngroup(), 0
    for _ in range(8):
        net = rows.mark - (rows.mark - strength).groupby(group).transform("mean")
        own = net.groupby(rows.student)
        strength = own.transform("sum") / (own.transform("size") + 1)
    return net


marked = pd.DataFrame({"student": [0, 1, 0], "course": list("XXY"), "mark": [1, -1, 0]})
table(marked.assign(net=net_marks(marked.assign(term=1))))

# %% [markdown]
# A **class** here is one course in one term, so a year with a harsh examiner is taken
# out too. In the made-up case above, two students get 1 and -1 in course X, and the
# stronger goes on alone to Y and gets 0. The mean of Y would call that an average
# result. Taking turns sees that Y must have been hard, and gives the student credit for
# it.
#
# `residuals` then removes what a regression can predict from the student's record
# *before* that term. Later marks are no part of it, since they may be results of the
# very choice that we are studying.


# %%
def residuals(rows: pd.DataFrame) -> pd.Series:
    net = net_marks(rows)
    terms = net.groupby([rows.student, rows.term]).agg(total="sum", load="size")
    before = terms.groupby("student").cumsum() - terms
    terms["earlier"] = before.total / (before.load + 1)
    terms["stage"] = np.log1p(before.load)
    known = rows.join(terms, on=["student", "term"])[["earlier", "stage", "load"]]
    left = net - LinearRegression().fit(known, net).predict(known)
    peers = left.groupby([rows.course, rows.field], observed=True)
    return left - peers.transform("sum") / (peers.transform("size") + 1)


# %% [markdown]
# For each ordered pair among the largest courses we take the students who tried both.
# Smaller courses would add thousands of comparisons with too few students to show
# anything, and each would make the others harder to believe. `gap` is 0 if the courses
# were taken together, positive if `a` came first, and negative if `b` did.


# %%
def pair_up(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """A row for each student and each two of their courses, of the `most` largest."""
    rows = rows[rows.course.isin(rows.course.value_counts().index[:most])]
    rows = rows.filter(["student", "course", "term", "residual"])
    both = rows.merge(rows, on="student", suffixes=("_a", "_b"))
    both = both.rename(columns={"course_a": "a", "course_b": "b"})
    return both.assign(gap=both.term_b - both.term_a)[both.a != both.b]


two_terms = pd.DataFrame({"student": 0, "course": ["X", "Y", "Z"], "term": [1, 1, 3]})
table(
    pair_up(two_terms, 3)[["a", "b", "gap"]].reset_index(drop=True),
    "One made-up student's pairs.",
)

# %% [markdown]
# X and Y were taken together, and both came before Z. Each pair appears in both orders,
# so that later we can ask about either course.
#
# We make two kinds of comparison. Is the mean of the two residuals different when the
# courses are taken **together** than apart? And where both orders are common, is the
# residual in `b` different **after** `a` than without it? "Without" includes those who
# never take `a`. Asking that they take it later would select them by their future,
# which their mark in `b` helps to decide.


# %%
def sums(scores: pd.Series, *by: pd.Series) -> pd.DataFrame:
    """Enough to give each group's mean and spread, and groups can be subtracted."""
    powers = pd.DataFrame({"n": 1, "total": scores, "squares": scores**2})
    return powers.groupby(list(by), observed=True).sum()


table(sums(pd.Series([1, 2, 6]), pd.Series(["these", "these", "those"])))

# %% [markdown]
# There are thousands of pairs, so we never keep their groups of students, only three
# sums for each: the count, the total and the total of squares. Those give a mean and a
# spread. Better still, they can be subtracted: the students who took `b` without `a`
# are all who took `b`, less those who had taken `a` by then.


# %%
def contrasts(rows: pd.DataFrame, most: int, least: int) -> dict[str, tuple]:
    """For each kind of comparison, the sums of its two groups, by pair."""
    pairs = pair_up(rows, most)

    def among(chosen: pd.Series, scores: pd.Series) -> pd.DataFrame:
        return sums(scores[chosen], pairs.a[chosen], pairs.b[chosen])

    once = pairs.a.cat.codes < pairs.b.cat.codes
    mean = (pairs.residual_a + pairs.residual_b) / 2
    after, by_then = (
        among(side, pairs.residual_b) for side in (pairs.gap > 0, pairs.gap >= 0)
    )
    either_way = after.n.swaplevel().reindex(after.index) >= least
    without = sums(rows.residual, rows.course.rename("b")).sub(by_then, level="b")
    together = among(once & (pairs.gap == 0), mean)
    apart = among(once & (pairs.gap != 0), mean)
    return {"together": (together, apart), "b after a": (after[either_way], without)}


# %% [markdown]
# A $t$ test gives each comparison a $p$ value. Marks have a ceiling, so a small group
# that is lucky also has a small spread, and looks surer than it is. We therefore work
# out the error both from the groups' own spreads and from their pooled spread, and take
# the larger.
#
# A $p$ value is the chance of so large a difference if there were really none. Among a
# thousand tests of nothing, then, fifty come out below 0.05. The Benjamini-Hochberg
# rule turns $p$ values into $q$ values: of all that we report with $q < 0.05$, we
# expect at most 5% to be false.
#
# The rule sorts the $p$ values, and asks more of each the fewer there are like it.
# Among a hundred tests, a lone $p$ of 0.01 is just what chance would give. Thirty of
# them are not. Here are the smallest $q$ values of both cases.


# %%
def t_tests(x: pd.DataFrame, y: pd.DataFrame, least: int) -> pd.DataFrame:
    """One group's mean less the other's, for the pairs with `least` people in each."""
    x, y = x[x.n >= least].align(y[y.n >= least], join="inner")
    scatter = [group.squares - group.total**2 / group.n for group in (x, y)]
    pooled = sum(scatter) / (x.n + y.n - 2) * (1 / x.n + 1 / y.n)
    apart = scatter[0] / (x.n - 1) / x.n + scatter[1] / (y.n - 1) / y.n
    difference = x.total / x.n - y.total / y.n
    error = np.sqrt(np.maximum(pooled, apart))
    p = 2 * stats.t.sf(difference.abs() / error, np.minimum(x.n, y.n) - 1)
    found = {"difference": difference, "margin": 1.96 * error, "p": p}
    return pd.DataFrame(found).dropna().reset_index()


def associations(rows: pd.DataFrame, most: int = 150, least: int = 30) -> pd.DataFrame:
    groups = contrasts(rows.assign(residual=residuals(rows)), most, least)
    tests = pd.concat(
        [t_tests(*groups[kind], least).assign(kind=kind) for kind in groups]
    )
    q = stats.false_discovery_control(tests.p) if len(tests) else []
    return tests.assign(q=q).sort_values("p", ignore_index=True)


for small in (1, 30):
    p_values = [0.01] * small + [0.5] * (100 - small)
    print(small, stats.false_discovery_control(p_values).min().round(2))

# %% [markdown]
# As a check, we also shuffle the marks within each class. Every link between a student
# and a mark is then broken, while each class keeps its size and its difficulty. So
# anything that we find there is false, and a sound method should find next to nothing.


# %%
def shuffle_marks(rows: pd.DataFrame, seed: int) -> pd.DataFrame:
    dealt = rows.sample(frac=1, random_state=seed)
    to, source = (
        each.sort_values(["course", "term"], kind="stable") for each in (rows, dealt)
    )
    return rows.assign(mark=source.mark.set_axis(to.index))


most, least = chapter.by_effort(quick=60, standard=150, thorough=400), max(30, fewest)
mapped = with_field(first[first.course.isin(courses.index)], courses.department)
tests = {
    "real marks": associations(mapped, most, least),
    "shuffled marks": associations(shuffle_marks(mapped, seed), most, least),
}
found = {
    name: {"tests": len(t), "p < 0.05": sum(t.p < 0.05), "q < 0.05": sum(t.q < 0.05)}
    for name, t in tests.items()
}
table(pd.DataFrame(found).T, f"Comparisons with {least} students or more on each side.")

# %% [markdown]
# The middle column is what we would have reported without the correction. Here is what
# remains with it. A negative difference for "together" is a pair that goes badly in one
# term, and a positive one for "b after a" is an order that goes well. For scale, half a
# standard deviation is about the step from the middle of a class to its top third.

# %%
linked = tests["real marks"].query("q < 0.05").astype({"a": str, "b": str})
linked = linked.assign(
    title_a=linked.a.map(courses.title), title_b=linked.b.map(courses.title)
)
listed = linked[["kind", "a", "title_a", "b", "title_b", "difference", "margin"]]
chapter.export("associations", listed.round(2))
chapter.record("associations", len(linked))
chapter.record("associations_shuffled", found["shuffled marks"]["q < 0.05"])
if len(linked):
    table(listed.head(8), "Differences in standard deviations, with 95% margins.")
else:
    say("No pair and no order stands out from chance.")

# %% [markdown]
# A list with few lines, or none, does not prove the advisers wrong. We have asked for
# strong evidence, and a modest effect in a pair that few students take will not supply
# it.
#
# What we do find are **associations**, not effects. Students who take two courses at
# once may be catching up, or working less, in ways that their earlier marks do not
# show. And those who fail a first course often never reach the second. A line here is a
# reason to ask the two teachers, and no reason to forbid a timetable.

# %% [markdown]
# ## What a major really takes

# %%
chapter.needs(calendar, TERMS)

# %% [markdown]
# A handbook prints the plan for a degree. To see the plan that students follow, we
# number each student's own terms from 1. Those who were already there in the first term
# on record may have started earlier, so we leave them out.
#
# A term in which a student took nothing gets no number, so someone who takes a year off
# resumes where they stopped. And a repeated course counts where it was first tried,
# which is where the student's plan had it.


# %%
def own_terms(rows: pd.DataFrame) -> pd.DataFrame:
    """First attempts of students whose start is on record, with the term's number."""
    rows = rows[rows.groupby("student").term.transform("min") > rows.term.min()]
    number = rows.groupby("student").term.rank(method="dense").astype(int)
    return rows.assign(number=number).drop_duplicates(["student", "course"])


# %% [markdown]
# A course's **usual term** in a field is the median of those numbers. Set beside the
# handbook's plan, it shows which courses students put off, and which they take without
# being told to. It goes to `tables/paths.csv` for every field. We draw the largest
# field, or the first of the settings' example subjects that is one.

# %%
steps = own_terms(with_field(enrollments, courses.department))
paths = steps.groupby(["field", "course"], observed=True).number.agg(["size", "median"])
paths = paths[paths["size"] >= fewest].reset_index().astype({"course": str})
paths = paths.assign(
    term=paths["median"].round().astype(int), title=paths.course.map(courses.title)
)
chapter.export(
    "paths", paths.sort_values(["field", "term"])[["field", "term", "course", "title"]]
)
say(
    "It has {n:,} rows, for {fields} fields.",
    n=len(paths),
    fields=paths.field.nunique(),
)

# %% [markdown]
# Each cell of the picture is the share who took the course, among the field's students
# who have reached that term. Dividing by those who have reached the term keeps recent
# entrants, who have had no time for a fourth year, from making late courses look rare.
# We sort the courses by when they are taken on average, so a fixed plan shows as a
# staircase. A cell is blank if it, or the rest of its column, is a small group.


# %%
def plan(steps: pd.DataFrame, fewest: int, most: int = 18) -> pd.DataFrame:
    """The most-taken courses by own term, in the order in which they are taken."""
    taking = pd.crosstab(steps.course.astype(str), steps.number).iloc[:, :10]
    present = steps.groupby("number").student.nunique()[taking.columns]
    safe = taking.where((taking >= fewest) & (present - taking >= fewest))
    safe = safe.loc[safe.sum(axis=1).nlargest(most).index].dropna(how="all")
    when = (safe * safe.columns).sum(axis=1) / safe.sum(axis=1)
    return (safe / present).loc[when.sort_values().index].dropna(axis=1, how="all")


by_field = steps.groupby("field").student.nunique()
fields = by_field.sort_values(ascending=False, kind="stable")
wanted = [*fields.filter(settings.examples.subjects).index, *fields.index]
field = wanted[0] if wanted else ""
shares = plan(steps[steps.field == field], fewest)

# %%
chapter.needs(
    calendar and shares.shape[1] > 1,
    "Drawing a path needs a field with enough students who began after the first term.",
)

# %%
plt.figure(figsize=(8, 1 + 0.28 * len(shares)))
labelled = shares.set_axis(labels_of(courses.title[shares.index]))
sns.heatmap(labelled, annot=True, fmt=".0%", cmap="Blues", vmin=0, cbar=False, lw=1)
plt.gca().set(xlabel="the student's own term", ylabel="")
chapter.figure(
    "plan",
    f"What the students of {field} take, term by term. Blank cells are small groups.",
    "A heat map with a row per course and a column per term, darkest near its "
    "diagonal.",
)

# %% [markdown]
# One dark cell in a row is a course that everyone takes at the same point. A pale smear
# is a course that students fit in when they can. On the [map](05_visual_mapping.ipynb),
# the same plan is a journey: we join each term's commonest course that is not yet on
# the way.

# %%
stops = {}
for number, column in shares.items():
    if len(left := column.drop(stops).dropna()):
        stops[left.idxmax()] = f"{number}. {courses.title[left.idxmax()]}"
points = chapter.load(5, "map")
low, high = points.loc[list(stops)].min(), points.loc[list(stops)].max()
margin = 0.2 * (high - low).max() + 0.01 * np.ptp(points.to_numpy())
view = points[((points >= low - margin) & (points <= high + margin)).all(axis=1)]
ax = draw_map(view, highlight=shares.index, ax=plt.subplots(figsize=(8, 5.5))[1])
route = points.loc[list(stops)].to_numpy()
for start, end in pairwise(route):
    ax.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": PALETTE[5]})
# Points along the arrows keep the labels off them.
shafts = np.linspace(route[:-1], route[1:], 60).reshape(-1, 2)
obstacles = pd.concat([view, pd.DataFrame(shafts, columns=["x", "y"])])
write_labels(ax, obstacles, pd.Series(stops))
chapter.figure(
    "path",
    f"The path of {field} across its part of the map. Its most-taken courses are blue.",
    "The map in grey, with arrows from each term's commonest course to the next.",
)

# %% [markdown]
# A long arrow is a step between two communities of students, such as from a large
# introduction that everyone takes into the field's own courses. Short arrows within one
# island are terms spent among the same classmates. The path joins each term's commonest
# choice, so no single student need have walked all of it.

# %% [markdown]
# ## The prerequisite graph

# %%
chapter.resume()
stated = pd.DataFrame(data.relations).reindex(
    columns=["kind", "course_a", "course_b", "group"]
)
stated = stated[stated.kind == "prerequisite"].astype(str)
for end in ("course_a", "course_b"):
    stated[end] = renumber(stated[end], settings.rules.aliases).astype(str)

# %%
chapter.needs(
    len(stated), "It needs prerequisites, in the catalog or in a relations table."
)

# %% [markdown]
# A failure costs one term if nothing waits for the course, and may cost a year if much
# does. To see which, draw an arrow from each prerequisite to the course that needs it.
# Curricular Analytics (Heileman and others, 2018) gives each course two numbers. Its
# **blocking factor** is the number of courses that lie beyond it, all of which wait if
# it is failed. Its **delay factor** is the number of courses on the longest chain
# through it, which is the fewest terms in which that chain can be finished.
#
# A catalog may hold a **cycle**, in which courses require one another. Chains have no
# length there, so we first merge each cycle into one node that counts for all its
# courses.
#
# With the cycles gone, the courses can be put in an order in which every arrow points
# forward. One pass along that order finds the longest chain up to each course, and one
# pass back finds the longest chain onward from it. Their sum is the delay factor.


# %%
def factors(graph: nx.DiGraph) -> pd.DataFrame:
    merged = nx.condensation(graph)
    size = {node: len(members) for node, members in merged.nodes(data="members")}
    order, up_to, onward = list(nx.topological_sort(merged)), {}, {}
    for node in order:
        up_to[node] = size[node] + max(map(up_to.get, merged.pred[node]), default=0)
    for node in reversed(order):
        onward[node] = max((size[n] + onward[n] for n in merged.succ[node]), default=0)
    found = {}
    for course, node in merged.graph["mapping"].items():
        blocking = len(nx.descendants(graph, course))
        found[course] = blocking, up_to[node] + onward[node], size[node] > 1
    columns = ["blocking", "delay", "in_cycle"]
    return pd.DataFrame.from_dict(found, "index", columns=columns)


# %% [markdown]
# In this small curriculum, C needs A, B and D; E needs C; and F needs D. Work out the
# two factors of D before you look.

# %%
small = nx.DiGraph(["AC", "BC", "DC", "CE", "DF"])
table(factors(small).sort_index()[["blocking", "delay"]].T)

# %% [markdown]
# D blocks C, E and F, and its longest chain is D, C, E. A real catalog also offers
# choices, "A or B", and exemptions. The two factors count every stated arrow, so we add
# `blocking_strict`, which counts only arrows that leave no way round. Where the two
# counts are far apart, the course is one door of several. Where they agree, everyone
# who wants what lies beyond must pass it.

# %%
graph = nx.DiGraph(zip(stated.course_a, stated.course_b, strict=True))
graph.remove_edges_from(list(nx.selfloop_edges(graph)))
titles = data.catalog.title if data.has_catalog else pd.Series(dtype=str)
graph.add_nodes_from(titles.index.difference(list(settings.rules.aliases)))
strict = nx.from_pandas_edgelist(
    stated[stated.group == ""], "course_a", "course_b", create_using=nx.DiGraph
)
blocks = factors(graph).sort_index().rename_axis("course")
blocks["blocking_strict"] = factors(strict).blocking.reindex(blocks.index, fill_value=0)
source = "the catalog's text" if data.relations_derived else "the relations table"
blocks = blocks.assign(title=titles, source=source)
blocks = blocks.sort_values(["blocking", "delay"], ascending=False, kind="stable")
chapter.export("prerequisites", blocks.reset_index())
table(
    blocks[["title", "blocking", "blocking_strict", "delay"]].head(8).fillna(""),
    f"The courses that block most, by the prerequisites in {source}.",
)

# %% [markdown]
# The two factors ask different things. A course may block many others that can all be
# taken the next term, or only a few that form one long chain. The first matters to many
# students, and the second to how soon any of them can finish.
#
# A course that is high on this list and is also a gateway deserves the committee's
# first hour. A cycle deserves a look too: it is an error in the catalog, or a set of
# courses meant to be taken together, or a choice that leads back on itself.

# %%
cycles = sorted(
    sorted(c) for c in nx.strongly_connected_components(graph) if len(c) > 1
)
chapter.headline(
    "Prerequisites",
    "{course} stands before {n:,} other courses, more than any other. The longest "
    "chain of prerequisites has {delay} courses.",
    "This counts every prerequisite in {source}, even where a student may take "
    "another in its place.",
    source=source,
    course=" ".join([blocks.index[0], *blocks.title.head(1).dropna()]).strip(),
    n=blocks.blocking.iloc[0],
    delay=blocks.delay.max(),
)
say(
    "Cycles: {n}. The first are {some}." if cycles else "There is no cycle.",
    n=len(cycles),
    some="; ".join(", ".join(cycle[:6]) for cycle in cycles[:5]),
)

# %% [markdown]
# ## The order that students keep

# %%
chapter.needs(calendar, TERMS)

# %% [markdown]
# A rule on paper may be waived every day, and an order that nobody wrote down may be
# kept by everyone. For two courses, we take the students who had both, and ask what
# share had the first one in an earlier term. We do that for each stated prerequisite,
# and for all pairs among the largest courses.


# %%
def kept_order(rows: pd.DataFrame, pairs: pd.DataFrame, least: int) -> pd.DataFrame:
    """For pairs that `least` students took: how many did, and how many a first."""
    when = rows.drop_duplicates(["student", "course"]).set_index("student")
    when = dict(iter(when.groupby("course", observed=True).term))
    found = []
    for a, b in pairs[["course_a", "course_b"]].itertuples(index=False):
        if a in when and b in when:
            gaps = (when[b] - when[a]).dropna()
            found.append((a, b, len(gaps), (gaps > 0).sum()))
    found = pd.DataFrame(found, columns=["course_a", "course_b", "both", "a_first"])
    return found[found.both >= least]


record = pd.DataFrame({"student": [0, 1, 2] * 2, "course": list("XXXYYY")})
one_pair = pd.DataFrame({"course_a": ["X"], "course_b": ["Y"]})
table(kept_order(record.assign(term=[1, 1, 2, 2, 1, 1]), one_pair, least=1))

# %% [markdown]
# In that made-up record, three students took both courses: one in order, one together
# and one the other way round. Only the first counts as having had X first.
#
# For the unwritten orders we have no list of pairs to check, so `habits` tries every
# pair among the largest courses.


# %%
def habits(rows: pd.DataFrame, most: int, least: int) -> pd.DataFrame:
    """The ordered pairs of large courses whose order nine students in ten keep."""
    large = rows[rows.course.isin(rows.course.value_counts().index[:most])]
    large = large.drop_duplicates(["student", "course"])[["student", "course", "term"]]
    both = large.merge(large, on="student", suffixes=("_a", "_b"))
    by_pair = (both.term_a < both.term_b).groupby(
        [both.course_a, both.course_b], observed=True
    )
    kept = by_pair.agg(["size", "mean"]).query("size >= @least and mean >= 0.9")
    return kept.index.to_frame(index=False).astype(str)


# %% [markdown]
# A habit counts as unwritten only if no chain of stated prerequisites explains it. If C
# needs B and B needs A, then everyone takes A before C, and that is no news.

# %%
enough = max(50, 5 * fewest)
written = stated[["course_a", "course_b"]].drop_duplicates()
chains = nx.DiGraph(written.itertuples(index=False))
common = habits(enrollments, chapter.by_effort(quick=40, standard=80), enough)
explained = [
    a in chains and b in nx.descendants(chains, a) for a, b in common.to_numpy()
]
unwritten = common[~np.array(explained, bool)]
orders = pd.concat(
    [
        kept_order(enrollments, written, enough).assign(stated=True),
        kept_order(enrollments, unwritten, enough).assign(stated=False),
    ],
    ignore_index=True,
)
say("{n:,} pairs have {least} students who took both.", n=len(orders), least=enough)

# %% [markdown]
# An order that nearly everyone keeps has only a few exceptions, and an exact share
# would count them. So we show shares in steps of five points, without totals, and give
# only a bound where one side is a small group. Here is how 60 of 100 is shown, and how
# 98 of 100.


# %%
def rough_share(hits: int, total: int, fewest: int) -> str:
    """In steps of five points, and only a bound where either side is a small group."""
    bound = 5 * np.ceil(20 * fewest / total)
    if min(hits, total - hits) >= fewest:
        return f"{5 * round(20 * hits / total)}%"
    return f"under {bound:.0f}%" if hits < fewest else f"over {100 - bound:.0f}%"


print(rough_share(60, 100, fewest=10), rough_share(98, 100, fewest=10))

# %% [markdown]
# The whole list goes to a file, with the commonest pairs first.

# %%
kept = orders.sort_values("both", ascending=False, kind="stable")
kept = kept.assign(
    title_a=kept.course_a.map(courses.title),
    title_b=kept.course_b.map(courses.title),
    kept=[
        rough_share(*pair, fewest) for pair in zip(kept.a_first, kept.both, strict=True)
    ],
)
public = ["course_a", "title_a", "course_b", "title_b", "kept"]
chapter.export("orders", kept[[*public, "stated"]])

# %% [markdown]
# A committee will care about two ends of that list: the rules that students often do
# not keep, and the orders that they keep with no rule. The first may be a prerequisite
# that is not needed. The second may be one that is needed, and that students hear of
# only from each other.

# %%
broken = kept[
    kept.stated & (kept.both - kept.a_first >= np.maximum(0.2 * kept.both, fewest))
]
say(
    "Of {n} stated prerequisites with enough students, {broken} are not taken first "
    "by a fifth or more of those who take both. There are {habits} unwritten orders."
    if len(stated)
    else "No prerequisites are stated here. Students keep {habits} unwritten orders.",
    n=kept.stated.sum(),
    broken=len(broken),
    habits=(~kept.stated).sum(),
)
for rows, caption in [
    (broken, "Stated, but often not kept."),
    (kept[~kept.stated], "Kept, but not stated."),
]:
    if len(rows):
        table(rows[public].head(5).reset_index(drop=True), caption)

# %% [markdown]
# A rule that is not kept may be met by an equivalent course, or allow the two at once.
# An unwritten order may only say that one course is for beginners. `tables/orders.csv`
# has both lists, for someone who knows the courses to read.

# %% [markdown]
# ## What changed

# %%
chapter.needs(
    calendar and len(full_terms(enrollments)) >= 4,
    "It needs four full terms." if calendar else TERMS,
)

# %% [markdown]
# A course changes its place when different students come to take it, or take it at
# another stage. To see that, we cut the record into an earlier and a later **period**,
# learn [vectors](02_model_search.ipynb) for each, and rotate one space onto the other,
# as [chapter 09](09_using_the_map.ipynb) does for transfer credit. A course's **move**
# is one minus the cosine between its two vectors.
#
# Every course will move a little, since the students differ. To learn how much, we also
# split the students at random. That makes four spaces. Two halves of one period differ
# by noise alone; two halves of different periods differ by noise and change.
#
# We compare the two halves within each period, and each early half with the late half
# that has the *other* students. Then nobody is on both sides of a comparison, and
# shared people cannot make two spaces look alike.
#
# Only courses that are well attended in all four parts take part, and we want at least
# thirty. We keep few dimensions, at most a quarter as many as there are courses. With
# more, a rotation would be free enough to put every course on its partner, and nothing
# could be seen to move.
#
# We cut the record at the full term that comes nearest to dividing the enrollments in
# half, so that the two periods are about equally noisy.


# %%
def four_spaces(
    rows: pd.DataFrame, later: pd.Series, seed: int, least: int
) -> tuple[list[np.ndarray], pd.DataFrame]:
    """Vectors from each half of each period, and the courses' sizes in each."""
    halves = np.random.default_rng(seed).integers(2, size=rows.student.max() + 1)
    half = halves[rows.student]
    parts = [rows[(later == p) & (half == h)] for p, h in product([0, 1], [0, 1])]
    sizes = pd.concat([part.course.value_counts(sort=False) for part in parts], axis=1)
    sizes = sizes[(sizes >= least).all(axis=1)].rename(index=str)
    if len(sizes) < 30:
        return [], sizes
    spaces = []
    for part in parts:
        common = part.assign(course=part.course.cat.set_categories(list(sizes.index)))
        vectors = train(common.dropna(subset="course")).unit
        centered = unit(vectors - vectors.mean(axis=0))
        spaces.append(centered[:, : min(32, len(sizes) // 4)])
    return spaces, sizes


def moves(rows: pd.DataFrame, later: pd.Series, seed: int, least: int) -> pd.DataFrame:
    """By course, two moves within a period and two across, with their sizes."""
    spaces, sizes = four_spaces(rows, later, seed, least)
    if not spaces:
        return pd.DataFrame()
    found = []
    for i, j in [(0, 1), (2, 3), (0, 3), (1, 2)]:
        kind = "within" if i // 2 == j // 2 else "across"
        turned = spaces[i] @ orthogonal_procrustes(spaces[i], spaces[j])[0]
        move = 1 - (unit(turned) * unit(spaces[j])).sum(axis=1)
        size = stats.hmean(sizes.iloc[:, [i, j]], axis=1)
        columns = {"kind": kind, "move": move, "size": size}
        found.append(pd.DataFrame({"course": list(sizes.index), **columns}))
    return pd.concat(found, ignore_index=True)


middle = full_terms(enrollments)[1:]
cut = middle[np.abs(middle - enrollments.term.median()).argmin()]
measured = moves(enrollments, enrollments.term >= cut, seed, fewest)

# %%
chapter.needs(
    calendar and len(full_terms(enrollments)) >= 4 and len(measured),
    "Comparing periods needs thirty courses that are well attended in both.",
)

# %% [markdown]
# Small courses are noisier, so we fit a line to the moves within a period, against the
# course's size, both on logarithmic scales. The **bar** is that line, raised until only
# one such move in a hundred is above it. A course has changed if both of its moves
# across periods clear the bar, and exceed both of its own moves within a period.
#
# Every course that we compared goes to `tables/changes.csv`. One with 1 under `across`
# has just reached the bar, and one with 3 has moved three times as far. If the
# curriculum has been stable, finding no such course is the right answer.


# %% tags=["approximate"]
def changed(found: pd.DataFrame) -> pd.DataFrame:
    """By course, its moves as multiples of the bar, and a verdict."""
    within = found.kind == "within"
    logs = np.log(found[["size", "move"]].clip(lower=1e-6))
    line = np.polyfit(logs["size"][within], logs.move[within], 1)
    beyond = logs.move - np.polyval(line, logs["size"])
    ratio = np.exp(beyond - beyond[within].quantile(0.99))
    across = ratio[~within].groupby(found.course).min()
    noise = ratio[within].groupby(found.course).max()
    return pd.DataFrame(
        {"across": across, "within": noise, "changed": across > noise.clip(lower=1)}
    )


verdicts = changed(measured).join(courses.title).sort_values("across", ascending=False)
movers = verdicts[verdicts.changed].drop(columns="changed")
chapter.export("changes", verdicts.round(2).reset_index())
chapter.record("changed_courses", len(movers))
say(
    "The later period starts with {term}. Of {n} courses that are well attended in "
    "both, {moved} moved more than noise would move them.",
    term=data.enrollments.term.cat.categories[cut],
    n=len(verdicts),
    moved=len(movers),
)
if len(movers):
    table(
        movers.head(8), "Moves across and within periods, as multiples of the bar.", 1
    )

# %% [markdown]
# A move says that a course keeps other company than it did, and not why: look for a new
# requirement, a new timetable, or a neighbor that was closed or renumbered. Courses
# that exist in only one period cannot move, and are not compared. Among hundreds of
# courses, expect one to clear the bar narrowly by luck.

# %%
chapter.resume()

# %% [markdown]
# ## Summary
#
# - A rate from a small class is mostly luck. Shrink it, and rank by what is sure. <!--
#   Gateway courses -->
# - Among thousands of comparisons some will look striking. Control false discoveries,
#   check on shuffled data, and call what is left an association. <!-- Pairs and orders
#   -->
# - Blocking and delay come from the catalog alone. Enrollments show whether its rules
#   are kept. <!-- The prerequisite graph -->
# - To call something a change, first measure how much it varies when nothing changes.
#   <!-- What changed -->
#
# ## Exercises
#
# **Exercise 1.** A course has 3 misses among 5 students. With the prior $a = 2$,
# $b = 18$, what is its shrunk rate? How many students would it need, at the same plain
# rate, for the shrunk rate to reach 0.5?

# %% tags=["solution"]
sizes = np.array([5, 20, 80, 320])
table(pd.Series((2 + 0.6 * sizes) / (20 + sizes), sizes, name="shrunk rate"))

# %% [markdown] tags=["solution"]
# It is $5 / 25 = 0.2$, and it takes 80 students to reach 0.5.

# %% [markdown]
# **Exercise 2.** Draw 2,000 $p$ values uniformly at random, as tests of nothing would
# give. How many are below 0.05, and how many $q$ values are?

# %% tags=["solution"]
chance = np.random.default_rng(0).random(2000)
print((chance < 0.05).sum(), (stats.false_discovery_control(chance) < 0.05).sum())

# %% [markdown] tags=["solution"]
# About a hundred $p$ values are, each of which would look like a finding if it stood
# alone. No $q$ value is.

# %% [markdown]
# **Exercise 3.** In a curriculum where B and C need A, and D needs both B and C, the
# committee drops the rule that C needs A. What happens to the blocking factor of A, and
# to the longest chain?

# %% tags=["solution"]
for arrows in (["AB", "AC", "BD", "CD"], ["AB", "BD", "CD"]):
    diamond = nx.DiGraph(arrows)
    print(len(nx.descendants(diamond, "A")), len(nx.dag_longest_path(diamond)))

# %% [markdown] tags=["solution"]
# A blocks two courses and not three, but the degree is no shorter: the chain through B
# remains. Only an arrow that lies on every longest chain can shorten it.

# %%
chapter.finish()
