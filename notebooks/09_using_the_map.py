# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Using the map
#
# We have vectors that know something about courses. **What can a student, a committee
# or a dean do with them?**
#
# Most uses make claims that can be wrong, so we hide some answers and count how many
# come back. You will learn
#
# - how to suggest a student's next courses, and why nearest vectors are only a start,
#   <!-- Next courses -->
# - how to find the courses that can replace one, and overlaps between departments,
# - how to translate one institution's vectors into another's, for transfer credit, and
# - how to publish counts of students without giving away a small group. <!-- Who
#   teaches whose students -->
#
# One measure serves throughout. **Recall at $k$** is the share of the hidden answers
# that appear among a method's first $k$ guesses. Intervals are 95%, from the bootstrap.

# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.ticker import LogLocator

from courseatlas.advising.articulation import candidates, procrustes
from courseatlas.advising.course_load import homes, load_matrix
from courseatlas.advising.next_courses import Recommender, up_to_last_term
from courseatlas.advising.substitutes import Likeness
from courseatlas.chapter import open_chapter
from courseatlas.courses.baselines import simple_spaces
from courseatlas.courses.sequences import describe_courses, taken
from courseatlas.courses.space import Space
from courseatlas.courses.validation import equivalences, score_sets
from courseatlas.courses.views import BELONGS_WITH, CAN_REPLACE, blend, learn_views
from courseatlas.intervals import bootstrap, clear_gain
from courseatlas.publishing.show import GREY, PALETTE, say, table
from courseatlas.publishing.text import clipped
from courseatlas.thresholds import JUDGES, WITNESSES

chapter = open_chapter(9, institution, out, effort)
settings, seed = chapter.settings, chapter.seed

# %%
chapter.requires()

# %%
enrollments, courses, relations = (
    chapter.load(1, name) for name in ("enrollments", "courses", "relations")
)
space, sets = chapter.load(2, "space"), chapter.load(2, "sets")


def with_intervals(scores: pd.DataFrame) -> pd.Series:
    return scores.apply(lambda column: f"{bootstrap(column):.2f}")


def one_class(sizes: dict[str, int]) -> pd.DataFrame:
    """Made-up enrollments in a course X, with this many students of each major."""
    rows = pd.DataFrame({"major": np.repeat(list(sizes), list(sizes.values()))})
    return rows.assign(student=rows.index, course="X").astype({"course": "category"})


# %% [markdown]
# ## Next courses
#
# To test suggestions, we hide what some students took last, and see whether we can
# guess it. The hiding takes care. If we hid only *their* last term, the model could
# learn from their classmates what was on offer in it, and what was popular. In use it
# will not know that. So where terms are real, nobody's last term is trained on. Some
# data has only each student's order of courses and no calendar, and there we hold a
# tenth of the students out whole.
#
# The **answers** are the new courses that the held-out students took in that last step.
# A repeat does not count, and nor does a student with fewer than three courses in all.


# %%
def hold_out(
    rows: pd.DataFrame, calendar: bool, seed: int = 0, split: str = "test"
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Rows to train on, some held-out histories, and the new courses after them."""
    rows, final = up_to_last_term(rows, calendar)
    lot = np.random.default_rng(seed).random(rows.student.max() + 1)[rows.student]
    size = rows.groupby("student").course.transform("size")
    share = min(0.5 if calendar else 0.1, 10_000 / rows.student[final].nunique())
    held = lot // share == ["validation", "test"].index(split)
    answers = rows[held & final & ~rows.duplicated(["student", "course"]) & (size >= 3)]
    histories = rows[~final & rows.student.isin(answers.student)]
    answers = answers[answers.student.isin(histories.student)]
    return rows[~final if calendar else ~held], histories, answers


calendar = not settings.term_is_position
past, histories, answers = hold_out(enrollments, calendar, seed)
fewest_tested = max(30, settings.privacy_threshold)

# %%
chapter.needs(
    answers.student.nunique() >= fewest_tested,
    f"Testing next courses needs {fewest_tested} students who take a new course in "
    "the last full term, with three courses in all. Here there are too few."
    if enrollments.term.nunique() > 1
    else "Predicting next courses needs enrollments from two terms or more.",
)

# %% [markdown]
# A **history** is the courses that a student has taken so far, and a **transition** is
# a step from one course to a later one. Here are four made-up students. What would you
# suggest to a fifth, who has just taken Algebra?

# %%
steps = [
    ("Algebra", "Calculus"),
    ("Algebra", "Calculus"),
    ("Algebra", "Biology"),
    ("Biology", "Genetics"),
]
steps = pd.DataFrame(steps, columns=["first", "then"])
table(pd.crosstab(steps["first"], steps.then, normalize="index"))

# %% [markdown]
# Two of the three students who took Algebra went on to Calculus. For a longer history
# we add up the rows of all its courses, with less weight for older ones. Every
# **signal** in this section has that form, a weighted history times a table of courses
# by courses. Only the table changes:
#
# - **Nearest vectors** uses cosines. They are symmetric, so they cannot tell *before*
#   from *after*.
# - **Transitions** uses shares like those above.
# - **EASE** uses a ridge regression of each course on all the others.
# - **Popular in the major**, where majors are known, uses no history but the major.
#
# The **re-ranked blend** adds transitions, EASE and a regression of each term on the
# terms before it, to make a shortlist of 80. A small neural network then orders the
# shortlist. It sees more: transitions backward and from pairs of courses, cosines,
# popularity, and how late in a history each course is usually taken.
#
# All these tables, and the vectors too, are trained again without the rows that we have
# hidden.

# %%
if calendar:
    hidden = "the last full term is hidden from training, for everyone"
else:
    hidden = "test students are left out of training, and their last course is hidden"
say(
    "Here, {hidden}. We test on {n} students.",
    hidden=hidden,
    n=chapter.people(answers.student.nunique()),
)

# %% [markdown]
# No method may suggest a course already taken. Where terms are real, none may suggest a
# course that shares its credit with one already taken, or whose stated prerequisites
# are not all met.
#
# Students take different numbers of courses, so we work out the recall for each student
# and then average. One who took four new courses, of which three were on the list,
# scores 0.75.


# %% tags=["approximate"]
def recall(suggested: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Students by methods: the share of the next courses that were suggested."""
    hits = suggested.merge(answers, on=["student", "course"])
    found = hits.groupby(["student", "method"]).size().unstack()
    wanted = answers.groupby("student").size()
    found = found.reindex(index=wanted.index, columns=suggested.method.unique())
    return found.fillna(0).div(wanted, axis=0)


examples = chapter.by_effort(quick=3_000, standard=60_000)
model = Recommender(past, calendar, relations if calendar else None, examples, seed)
suggested = model.suggest(histories, k=20, baselines=True)
found = recall(suggested.query("rank <= 10"), answers)
table(
    with_intervals(found).rename("recall at 10"),
    caption="Next courses, with intervals over students",
)

# %% [markdown]
# Popularity knows nothing of the student, so it is the floor. The honest comparison is
# between the last row and the best of the others: that distance is what all the
# machinery buys. Do not expect any method to come near 1. Many choices turn on a
# timetable or a friend, which no transcript records.

# %% [markdown]
# Ten is an arbitrary length for a list, so we check that the comparison does not hang
# on it.

# %%
curves = pd.DataFrame(
    {
        k: recall(suggested[suggested["rank"] <= k], answers).mean()
        for k in (1, 2, 5, 10, 20)
    }
)
curves.T.plot(
    marker="o",
    color=[GREY, *PALETTE[len(curves) - 2 :: -1]],
    xticks=curves.columns,
    ylim=0,
)
plt.gca().set(xlabel="courses suggested", ylabel="recall")
plt.legend(reverse=True, loc="upper left", bbox_to_anchor=(1, 1))
alt = "Rising lines, one per method, of recall against the length of the list."
chapter.figure(
    "next_courses",
    "The share of students' next courses found in a list of each length.",
    alt,
)

# %% [markdown]
# No line can fall, since a longer list can only hold more. What matters is whether they
# cross. If they keep their order, the best method is the same for an adviser who names
# three courses as for a web page that shows twenty.
#
# Do the vectors know more than popularity does? Both methods faced the same students,
# so we take the difference student by student, which gives a fairer interval than
# comparing two.

# %% tags=["approximate"]
best = bootstrap(found["re-ranked blend"], seed=seed)
gain = bootstrap(found["nearest vectors"] - found.popularity, seed=seed)
runner_up = found.drop(columns="re-ranked blend").mean().idxmax()
chapter.record("next_course_baseline", bootstrap(found[runner_up], seed=seed))
chapter.record(
    "next_course_baseline_gain",
    bootstrap(found["re-ranked blend"] - found[runner_up], seed=seed),
)
chapter.record("next_course_recall", best)
chapter.record("next_course_gain", gain)
say("Nearest vectors minus popularity: {gain:+.2f}.", gain=gain)
chapter.finding(
    "A list of ten suggestions holds {best:.0%} of the courses that students go on to "
    "take; one by {rival}, the best simple method, holds {plain:.0%}.",
    figure="next_courses",
    key="next courses",
    best=best.value,
    rival=runner_up,
    plain=found[runner_up].mean(),
)

# %% [markdown]
# The restrictions have a price. A transfer student may have met a prerequisite
# elsewhere, or have been excused from it. We can count the real choices that were ruled
# out.

# %%
students = histories.student.unique()
closed = model.restrictions.closed(taken(histories)[students])
ruled_out = closed[students.searchsorted(answers.student), answers.course.cat.codes]
rare = answers.student[ruled_out].nunique() < settings.privacy_threshold
share = "few or none" if rare else f"{ruled_out.mean():.0%}"
say(
    "The restrictions ruled out {share} of the courses that these students took next.",
    share=share,
)

# %% [markdown]
# Remember what was predicted: what students *did*, not what was good for them. A list
# like this repeats whatever steered earlier students, so it belongs beside an adviser
# and not in place of one.

# %% [markdown]
# ## Substitutes

# %%
chapter.resume()

# %% [markdown]
# Which course could replace this one? The nearest course on the map will not do, since
# it is usually a companion: the sequel, or the lab. We have three clues:
#
# $$\text{likeness} = \text{cosine} + t \times \text{text} - s \times \text{shared}$$
#
# The **cosine**, in [chapter 02](02_model_search.ipynb)'s space of roles, is high when
# the same kind of student takes two courses at the same stage and in the same company.
# That is also true of companions, so we subtract **shared**, the share of the smaller
# course's students who passed both. Few people pass the same course twice, although
# someone who fails may well try its substitute. These two clues are **behavior**.
# **Text** is the cosine between the words of the titles and descriptions, weighted by
# TF-IDF. Try it with $t = 1$ and $s = 3$:

# %%
clues = {"Statistics for Biologists": (0.7, 0.6, 0.0), "Statistics II": (0.9, 0.4, 0.8)}
clues = pd.DataFrame(clues, index=["cosine", "text", "shared"]).T
table(
    clues.assign(likeness=clues @ [1, 1, -3]),
    caption="Two made-up rivals to Statistics I",
)

# %% [markdown]
# The sequel has the higher cosine, but the substitute has the higher likeness.
#
# Those weights are the defaults. Where [chapter 02](02_model_search.ipynb) has 15
# validation sets or more, they choose among others. Two leaks need closing first. A
# description may say "credit is not given for both", so sentences that name a course
# are dropped. And where equivalence was *defined* by equal titles or descriptions, text
# would be marking its own work, so there it is not in the score. We also drop
# boilerplate that many departments repeat, and the catch-all text of special topics.

# %%
language = None if settings.equivalence_from_text else settings.language
likeness = Likeness(chapter.load(2, "roles"), enrollments, courses, language)
stated = equivalences(sets)
tuning = stated.query("split == 'validation'")
weights, method = likeness.choose(tuning), likeness.methods[-1]
say(
    'We use "{m}", with t = {t:g} and s = {s:g}.',
    m=method,
    t=weights[method][1],
    s=abs(weights[method][2]),
)

# %% [markdown]
# To test the score we need known substitutes that did not choose its weights. If the
# registrar states too few, we **plant** some: take some of the larger courses, give a
# random third of each one's students a new code, and learn the roles again. Planted
# substitutes are perfect ones, so that is a far easier test, of behavior only.
#
# The two codes of a planted pair share no student, and their students are otherwise
# alike. That is just how an ideal pair of substitutes would look, so a score that
# misses these has no hope with real ones.


# %%
def plant(rows: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Enrollments with some courses split in two, and the sets that say which."""
    rng, names = np.random.default_rng(seed), rows.course.astype(str)
    larger = rows.course.value_counts().index[: 1 + rows.course.nunique() // 2]
    split = names.isin(rng.permutation(larger)[: max(WITNESSES, len(larger) // 5)])
    renamed = names.mask(split & (rng.random(len(rows)) < 1 / 3), names + " (planted)")
    pairs = pd.DataFrame(
        {"set": pd.factorize(names[split])[0], "course": renamed[split]}
    )
    sets = pairs.drop_duplicates().assign(kind="planted", split="test")
    return rows.assign(course=renamed.astype("category")), sets


# %% [markdown]
# Stated sets are the better evidence, so we use them if eight or more are left that had
# no part in choosing the weights.

# %%
unused = stated if tuning.set.nunique() < JUDGES else stated.query("split == 'test'")
if unused.set.nunique() >= WITNESSES:
    evidence, test_rows, test_sets, scorer = "stated", enrollments, unused, likeness
else:
    evidence, (test_rows, test_sets) = "planted", plant(enrollments, seed)
    roles = blend(learn_views(test_rows), CAN_REPLACE)
    split_courses = describe_courses(test_rows, None, settings.privacy_threshold)
    scorer = Likeness(roles, test_rows, split_courses, None)
say("We test on {n} {kind} sets.", n=test_sets.set.nunique(), kind=evidence)

# %% [markdown]
# For each course of a set, we rank all other courses and look for its partner. The
# baselines rank by the cosine in [chapter 02](02_model_search.ipynb)'s simple spaces.

# %%
ranks = pd.DataFrame(
    {name: scorer.ranks(test_sets, weights[name]) for name in scorer.methods}
)
plain_scores = {
    name: score_sets(other, test_sets)
    for name, other in simple_spaces(test_rows).items()
}
mrr, hits = (1 / ranks).groupby("set").mean(), (ranks <= 10).groupby("set").mean()
for name, each in plain_scores.items():
    mrr[name], hits[name] = each.mrr, each.recall
table(
    pd.DataFrame({"MRR": with_intervals(mrr), "recall at 10": with_intervals(hits)}),
    caption=f"Partners found in {len(mrr)} {evidence} sets, with intervals over sets",
)

# %% [markdown]
# The first rows add the clues one by one. **Vectors alone** is the cosine, and
# **behavior** subtracts the shared students, so the step between them is what it is
# worth to tell a substitute from a companion. Where text is allowed, it comes next,
# alone and then with the rest.
#
# We will publish lists from this score only if it clearly beats the best of the
# baselines under it.

# %%
tested, rival = scorer.methods[-1], mrr[list(plain_scores)].mean().idxmax()
trusted = chapter.load(2, "informative") and clear_gain(mrr[tested] - mrr[rival], seed)
edge = bootstrap(mrr[tested] - mrr[rival], seed=seed)
if evidence == "stated":
    chapter.record("overlap_recall", bootstrap(hits[tested], seed=seed))
    chapter.record("substitute_mrr", bootstrap(mrr[tested], seed=seed))
    chapter.record("substitute_baseline", bootstrap(mrr[rival], seed=seed))
    chapter.record("substitute_gain", edge)
say(
    "Likeness minus {rival}, the best baseline, is {edge:+.2f} in MRR. {verdict}",
    rival=rival,
    edge=edge,
    verdict="It passes."
    if trusted
    else "It must win clearly, on vectors that beat chance, so it fails here.",
)

# %% [markdown]
# Read this as an upper limit for what follows. Known equivalents often share a
# description, and a rule keeps students from taking both. An unnoticed overlap has
# neither advantage.

# %% [markdown]
# ## Overlap
#
# The test is over, so text can no longer leak an answer, and we may read it even where
# it defined the equivalents.

# %%
with_text = likeness
if not language:
    with_text = Likeness(likeness.space, enrollments, courses, settings.language)
candidate_pairs = with_text.overlaps(weights[method], sets, relations)
overlaps = candidate_pairs.head(None if trusted else 0).copy()
a, b = (space.unit[space.rows(overlaps[end])] for end in ("course_a", "course_b"))
overlaps["cosine"] = (a * b).sum(axis=1)
chapter.save("overlaps", overlaps)
chapter.export("overlaps", overlaps.round(2))

# %%
chapter.needs(
    trusted, "Substitutes and overlaps are listed only where likeness passes its test."
)

# %% [markdown]
# `uses.substitutes(out, course)` answers the question for any course of a finished run.
# Here is its answer for the largest course with a stated equivalent, or else the
# largest of all.

# %% tags=["approximate"]
example = courses.students[stated.course if len(stated) else courses.index].idxmax()
replacing = courses[["title"]].join(
    likeness.substitutes(example, weights[method], k=3), how="right"
)
table(replacing, f"The likeliest substitutes for {example}, {courses.title[example]}")

# %% [markdown]
# Two departments sometimes teach much the same course without knowing it. A pair goes
# on the committee's list if each course is among the three most like the other, they
# are in two known departments, and no stated relation joins them. Two departments share
# few students anyway, so if the catalog has text, the two must also have a word in
# common. Cross-listed twins count as one course. The whole list is in
# `tables/overlaps.csv`.

# %% tags=["approximate"]
shown = overlaps[["course_a", "title_a", "course_b", "title_b", "score"]].head(8)
if len(shown):
    table(shown, f"The first of {len(overlaps):,} pairs, by likeness")
else:
    say("No pair meets all these conditions here.")

# %% [markdown]
# Asking that the two courses choose *each other* keeps a large, general course from
# turning up beside everything. Even so, this is a reading list and no verdict. Two
# departments may teach statistics for good reasons, to students with different
# preparation. Up to three pairs go on the book's first page.

# %% tags=["approximate"]
pairs = [
    f"{row.title_a} ({row.department_a}) and {row.title_b} ({row.department_b})"
    for row in overlaps.head(3).itertuples()
]
bullets = "".join(f"\n- {{pairs[{n}]}}" for n in range(len(pairs)))
if pairs:
    chapter.headline(
        "Likeliest overlaps",
        "These courses of different departments look most alike, although the catalog "
        "does not relate them:\n" + bullets,
        "Tried on {evidence} pairs of like courses, the method put the partner among "
        "its first ten {found:.0%} of the time, and the best simple method "
        "{plain:.0%}. Unknown pairs are harder, so compare the syllabi.",
        pairs=pairs,
        evidence="known" if evidence == "stated" else "made-up",
        found=hits[tested].mean(),
        plain=hits[list(plain_scores)].mean().max(),
    )

# %% [markdown]
# ## Transfer credit

# %%
chapter.resume()

# %% [markdown]
# Two institutions' vectors cannot be compared directly, because training gives each
# space its own arbitrary axes. But if the two have the same *shape*, a rotation takes
# one onto the other, and a few **known pairs** of equivalent courses are enough to find
# it. This is the **Procrustes** problem. With the known courses as the rows of $A$ and
# $B$, and the singular value decomposition $A^T B = U S V^T$, the best rotation is
# $U V^T$.
#
# Suppose that two known courses lie at $(1, 0)$ and $(0, 1)$ here, and at $(0, 1)$ and
# $(-1, 0)$ there. That is a quarter turn, so a third course at $(3, 1)$ should land on
# $(-1, 3)$.

# %%
here, there = np.array([[1, 0], [0, 1]]), np.array([[0, 1], [-1, 0]])
(np.array([3, 1]) @ procrustes(here, there)).round(2).tolist()

# %% [markdown]
# It does. A rotation keeps every cosine, so it cannot damage what either space has
# learned; all that the known pairs have to supply is which way to face.
#
# We turn only each space's leading axes, since the finer ones describe a single
# institution's timetable. The **refined** method adds three things. Courses that choose
# each other as best match join the known pairs, and we solve again. A last regression
# may stretch the space as well as turn it. And scores are balanced, so that one central
# course cannot be everybody's best match.
#
# We have only one institution, so we make two: split the students at random and train
# on each half. We reveal a tenth of the courses as known pairs, and look for each of
# the others among five candidates.
#
# The two halves use the same ids, so we know every right answer, although the method is
# told only those that we reveal. As a null, we also give it known pairs that are all
# wrong. If that did well, the two spaces would have been facing the same way from the
# start, and the trial would prove nothing.


# %% tags=["approximate"]
def trial(
    a: Space, b: Space, share: float = 0.1, seed: int = 0, k: int = 5
) -> pd.DataFrame:
    """Reveal some common ids, and mark which others each method finds among k."""
    common = np.random.default_rng(seed).permutation(a.courses.intersection(b.courses))
    given, hidden = np.split(common, [max(1, round(share * len(common)))])
    known = pd.DataFrame({"course_a": given, "course_b": given})
    wrong = known.assign(course_b=np.roll(given, 1))
    methods = {
        "wrong pairs given": candidates(a, b, wrong, k, rounds=0),
        "Procrustes": candidates(a, b, known, k, rounds=0),
        "refined": candidates(a, b, known, k),
    }
    found = pd.DataFrame(index=hidden)
    for name, rows in methods.items():
        found[name] = found.index.isin(rows.course_a[rows.course_a == rows.course_b])
    return found


# %% [markdown]
# Each half learns its own views, and blends them with the default weights of
# [chapter 02](02_model_search.ipynb). Nothing passes between the two but the known
# pairs.

# %%
lots = np.random.default_rng(seed).random(enrollments.student.max() + 1)
half = lots[enrollments.student] < 0.5
ours, theirs = (
    blend(learn_views(enrollments[side]), BELONGS_WITH) for side in (half, ~half)
)
matched = trial(ours, theirs, share=0.1, seed=seed)
table(
    with_intervals(matched).rename("recall at 5"),
    caption="Transfer credit, with intervals over courses",
)
chapter.record("transfer_recall", bootstrap(matched.refined, seed=seed))

# %% [markdown]
# **This is an easy case.** The halves have the same catalog, requirements and
# timetable, and every course has exactly one partner. Real institutions share none of
# that. The manual reports a much lower recall between two simulated campuses with
# different catalogs and requirements. Candidates tell an articulation officer which
# syllabi to read first; they never grant credit.
#
# With two real runs, the command is `courseatlas articulate RUN_A RUN_B`. It adds the
# [likeness in text](13_catalog.ipynb), and takes known pairs from `--known pairs.csv`.

# %% [markdown]
# ## Who teaches whose students

# %%
has_load = (courses.department != "").any() and "major" in enrollments
load = None
if has_load:
    load = load_matrix(enrollments, courses.department, settings.privacy_threshold)
chapter.needs(has_load, "It needs majors, and a catalog with departments.")

# %% [markdown]
# The **induced course load matrix** counts the enrollments that each major brings to
# each department. Some of its cells describe only a few people, and blanking those is
# not enough. Take a made-up department with 100 enrollments:

# %%
three_majors = one_class({"Art": 3, "Biology": 27, "Chemistry": 70})
table(load_matrix(three_majors, pd.Series({"X": "Physics"}), threshold=10))

# %% [markdown]
# Had we shown both Biology and Chemistry, anyone could work out $100 - 70 - 27 = 3$. So
# whenever the hidden remainder would be a small group, the smallest safe cell is
# withheld with it. We also print no totals by major, and a withheld cell looks just
# like an empty one. The real matrix goes to `tables/course_load.csv`, and each
# department's part of it to its [brief](../book/briefs/index.html).

# %%
chapter.save("course_load", load)
chapter.export("course_load", load)

# %% [markdown]
# ## The load at a glance

# %%
chapter.needs(
    load is not None and len(homes(load, courses)),
    "It needs majors large enough to show." if has_load else "",
)

# %% [markdown]
# A major's **home** is the department with its name or subject, or else the one where
# it enrolls most. With the largest majors in the order of their homes, teaching for
# other departments lies off the diagonal.
#
# Such counts can differ a thousandfold, so the colors are on a logarithmic scale. Each
# step along it multiplies the count, which keeps the small flows visible beside the
# large.

# %%
grid = load.pivot(index="major", columns="department", values="enrollments")
largest = grid.sum(axis=1).nlargest(15).index
home = homes(load, courses).reindex(largest).dropna().sort_values()
departments = list(dict.fromkeys([*home, *grid.sum().nlargest(12).index]))
grid = grid.reindex(index=home.index, columns=departments)
grid = grid.rename(index=clipped, columns=clipped)
plt.figure(figsize=(8, 6))
scale = {
    "label": "enrollments",
    "format": "{x:,.0f}",
    "ticks": LogLocator(subs=(1, 2, 5)),
}
sns.heatmap(
    grid, cmap="crest", norm="log", xticklabels=True, yticklabels=True, cbar_kws=scale
)
plt.yticks(rotation=0)
plt.gcf().axes[-1].minorticks_off()
alt = "A heat map with a row per major and a column per department."
chapter.figure(
    "course_load",
    "Where the largest majors enroll. White cells are empty or withheld.",
    alt,
)

# %% [markdown]
# A dark column belongs to a department that teaches for everyone, whose staffing
# depends on other departments' admissions. A row with one dark cell is a major that
# keeps to itself.

# %% [markdown]
# ## Summary

# %%
chapter.resume()

# %% [markdown]
# - Vectors say which courses are alike. Predicting the *next* course also needs
#   direction, and that comes from transitions. <!-- Next courses -->
# - Substitutes keep the same company but share few students. Text is a second witness,
#   unless it defined the answer.
# - A few known pairs can align two spaces, as far as the two have the same shape.
# - Hiding a small count is not enough if a total gives it back. <!-- Who teaches whose
#   students -->
# - Each use ends in a short list for a person to judge. `courseatlas.uses` offers them
#   all on a finished run.

# %% [markdown]
# ## Exercises
#
# **Exercise 1.** Known pairs take work to establish. Repeat the transfer trial with
# only 3% of the courses known. Does refining help more than it did, or less?

# %% tags=["solution", "nbval-ignore-output"]
scarce = trial(ours, theirs, share=0.03, seed=seed)
table(pd.DataFrame({"3% known": scarce.mean(), "10% known": matched.mean()}))

# %% [markdown] tags=["solution"]
# Plain Procrustes has only the known pairs to go by, while the refined method finds
# more of its own. So it has more to offer when they are scarce, until they are too few
# to give it a first guess to start from.

# %% [markdown]
# **Exercise 2.** Make the overlap list from the cosine alone. How many of its pairs are
# on the list by likeness? What kind of pair would you expect the others to be?

# %% tags=["solution", "approximate"]
plain = with_text.overlaps((1, 0, 0), sets, relations)
common = plain.merge(candidate_pairs, on=["course_a", "course_b"])
say("{common} of its {n} pairs are on both lists.", common=len(common), n=len(plain))

# %% [markdown] tags=["solution"]
# The cosine alone cannot tell a substitute from a companion, such as two courses that
# one major requires.

# %% [markdown]
# **Exercise 3.** A made-up class has 6 students of Art, 7 of Drama, 27 of Biology and
# 70 of Chemistry, and its size is public. If nobody may work out a count under ten,
# which of the four can be published? Decide first, then check.

# %% tags=["solution"]
four_majors = one_class({"Art": 6, "Drama": 7, "Biology": 27, "Chemistry": 70})
table(load_matrix(four_majors, pd.Series({"X": "Physics"}), threshold=10))

# %% [markdown] tags=["solution"]
# Both large ones. The remainder is 13 people, and nothing says how they divide.

# %%
chapter.finish()
