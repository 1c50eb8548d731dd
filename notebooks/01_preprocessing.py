# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # From enrollments to sequences
#
# A registrar's table says who took what, and when. **How do we turn it into something
# that a language model can read?**
#
# The idea, from Pardos and Nam, is to treat each student as a sentence and each course
# as a word. Before that can work, we have to decide which rows count as taking a
# course. You will learn
#
# - which rows of a registrar's table are not enrollments, and what it costs to remove
#   them,
# - why the courses of one term are shuffled, and
# - how unevenly students are spread over courses.

# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from courseatlas.chapter import open_chapter
from courseatlas.courses.sequences import describe_courses, numbered, sequences, taken
from courseatlas.inputs.cleaning import apply_rules, clean, failures, renumber
from courseatlas.inputs.settings import Rules
from courseatlas.inputs.support import ENROLLMENTS
from courseatlas.publishing.show import say, table
from courseatlas.thresholds import WAIVABLE

chapter = open_chapter(1, institution, out, effort)

# %%
chapter.requires()

# %% [markdown]
# ## A table small enough to read
#
# Three words will do for this chapter. A **row** is one line of the registrar's table.
# An **enrollment** is the fact that a student took a course. A **sequence** is one
# student's enrollments in time order.
#
# Rows and enrollments are not the same thing. Here are nine made-up rows for two
# students. Before you read on, decide how many enrollments you see.

# %%
tiny = pd.DataFrame(
    [
        ("first", 1, "Algebra", "lecture", "enrolled"),
        ("first", 1, "Biology", "lecture", "enrolled"),
        ("first", 1, "Biology", "lab", "enrolled"),
        ("first", 2, "Calculus", "lecture", "enrolled"),
        ("first", 2, "Project", "independent study", "enrolled"),
        ("second", 1, "Algebra", "lecture", "enrolled"),
        ("second", 1, "Calculus", "lecture", "dropped"),
        ("second", 2, "Algebra", "lecture", "enrolled"),
        ("second", 2, "Biology", "lecture", "enrolled"),
    ],
    columns=["student", "term", "course", "kind", "status"],
).astype("category")
table(tiny)

# %% [markdown]
# The first student's lab belongs to a course that is already counted. The independent
# study could be about anything, so its number says nothing about its content. The
# second student dropped Calculus and took Algebra twice. That leaves five enrollments.
#
# `apply_rules` makes these decisions one after another and counts the rows that each
# one removes.

# %%
tiny_kept, tiny_losses = apply_rules(tiny, None, Rules(min_students=1))
table(tiny_losses[tiny_losses > 0])

# %% [markdown]
# ## Shuffling within a term
#
# A sentence has an order, and so does a degree: term 1 comes before term 2. But courses
# taken in the same term have no order. If we left them as the registrar sorted them,
# courses with similar *names* would always be adjacent, and the model would learn the
# alphabet.
#
# So we shuffle each term. With different seeds, the first student starts with Algebra
# or with Biology, but always ends with Calculus.

# %%
for seed in range(4):
    print(seed, sequences(numbered(tiny_kept), seed))

# %% [markdown]
# ## Cleaning the whole table
#
# First, if relations between courses were derived from the catalog's wording, we write
# them to `tables/relations.csv` for someone to review.

# %%
if chapter.data.relations_derived:
    chapter.export("relations", chapter.data.relations)

# %%
chapter.requires(chapter.data.has_courses, f"It needs {ENROLLMENTS}.")

# %% [markdown]
# The same rules now run on the institution's table, with the values under `rules` in
# its settings. Three of them come from the paper:
#
# - **Non-lecture credit**, such as independent study and theses, is removed.
# - A **special-topics** course has new content with each instructor, so it becomes one
#   course per instructor. We number them `#1`, `#2` and so on, which keeps instructors'
#   ids out of the book.
# - A **rare course** is removed, because a handful of students cannot place it, and its
#   vector would describe them.
#
# The others deal with what real exports hold. A "student" with hundreds of courses is
# usually a placeholder id or a collector, and is left out whole.

# %%
rules = chapter.settings.book_rules
kept, losses = clean(chapter.data.enrollments, chapter.data.catalog, rules)
table(
    chapter.people(losses),
    "Rows lost to each rule, in the order applied. Splitting loses no row by itself.",
)

# %% [markdown]
# Read this table as a check on the settings. A rule that takes far more than you
# expected has probably misread a column, and a rule that takes nothing may only mean
# that the export was cleaned already.
#
# From here on we have no use for people's ids, so `numbered` replaces them with running
# numbers. Of a grade we keep only whether it was a failure. `describe_courses` joins
# the courses that are left to the catalog.

# %%
enrollments = numbered(kept.assign(failed=failures(kept, chapter.settings.failing)))
courses = describe_courses(
    enrollments, chapter.data.catalog, chapter.settings.privacy_threshold
)

# %%
chapter.finding(
    "After cleaning, {students} students have {rows} enrollments in {courses:,} "
    "courses: {share:.0%} of the registrar's rows.",
    key="cleaning",
    students=chapter.people(enrollments.student.nunique()),
    rows=chapter.people(len(enrollments)),
    courses=len(courses),
    share=len(enrollments) / len(chapter.data.enrollments),
)

# %%
topics = courses[courses.listing != courses.index]
say(
    "A course needs {fewest} students to stay, and a student may have at most {most} "
    "courses. Special topics: {listings} listed, {versions} kept as courses of their "
    "own.",
    fewest=rules.min_students,
    most=rules.max_courses,
    listings=topics.listing.nunique(),
    versions=len(topics),
)

# %% [markdown]
# ## How much each course has to go on

# %% [markdown]
# A model learns about a course from the other courses its students took. So two things
# decide how much it can learn: how many students a course has, and how many courses a
# student has. We leave out any point or bar that stands for only a few people.

# %%
fewest = chapter.settings.privacy_threshold
sizes = np.sort(courses.students[courses.students >= fewest])[::-1]
lengths = (
    enrollments.student.value_counts()
    .value_counts()
    .loc[lambda students: students >= fewest]
)

# %%
_, (by_course, by_student) = plt.subplots(1, 2, figsize=(8, 3.2))
by_course.plot(np.arange(1, len(sizes) + 1), sizes)
by_course.set(
    xlabel="Courses, largest first", ylabel="Students in the course", yscale="log"
)
by_course.yaxis.set_major_formatter("{x:,.0f}")
by_course.tick_params(which="minor", labelleft=False)
by_student.bar(lengths.index, lengths)
by_student.set(xlabel="Courses in a student's sequence", ylabel="Students")
chapter.figure(
    "sizes",
    "The sizes of courses, on a logarithmic scale, and the lengths of sequences.",
    "A falling curve of course sizes beside a bar chart of the number of courses per "
    "student.",
)

# %%
say(
    "The largest tenth of the courses holds {share:.0%} of the enrollments. The "
    "median student has {length:.0f} courses. {order}",
    share=courses.students.nlargest(len(courses) // 10).sum() / courses.students.sum(),
    length=enrollments.student.value_counts().median(),
    order="The table gives them an order in time."
    if enrollments.term.nunique() > 1
    else "There is only one term, so the whole of each sequence is shuffled.",
)

# %% [markdown]
# Words in a language are uneven too, and word2vec has a remedy: it skips some
# occurrences of the most frequent ones. The [next chapter](02_model_search.ipynb) calls
# this *down-sampling*.
#
# That chapter also needs facts to check the vectors against, such as which courses are
# cross-listed. We keep the **relations** whose two courses both survived cleaning.
# Prerequisites that are alternatives, "A or B", stay or go together, since A alone
# would read as required.

# %%
stated = chapter.data.relations
if stated is None:
    stated = pd.DataFrame(columns=["kind", "course_a", "course_b", "group"], dtype=str)
ends = {
    end: renumber(stated[end], rules.aliases).astype(str)
    for end in ("course_a", "course_b")
}
relations = stated.assign(**ends).query("course_a != course_b")
lost = ~(
    relations.course_a.isin(courses.index) & relations.course_b.isin(courses.index)
)
choice = (relations.kind == "prerequisite") & ~relations.group.isin(["", WAIVABLE])
incomplete = (
    (lost & choice).groupby([relations.course_b, relations.group]).transform("any")
)
relations = relations[~lost & ~(choice & incomplete)]

# %% [markdown]
# A relation is lost when either of its courses is. If most of a kind are gone, the
# threshold for rare courses may be too high for this institution, or the catalog may
# cover years that the enrollments do not.

# %%
pairs = pd.DataFrame(
    {"stated": stated.kind.value_counts(), "kept": relations.kind.value_counts()}
)
if len(pairs):
    table(
        pairs.fillna(0).astype(int),
        "Related pairs of courses, before and after cleaning.",
    )
else:
    say(
        "No relations are known here. A relations table, or a catalog that states "
        "them, would add some."
    )

# %% [markdown]
# Later chapters read these tables from the output folder.

# %%
chapter.save("enrollments", enrollments)
chapter.save("courses", courses)
chapter.save("grades", list(kept.grade.cat.categories) if "grade" in kept else [])
chapter.save("relations", relations.reset_index(drop=True))

# %% [markdown]
# ## Summary
#
# A row is not yet an enrollment. The rules remove any row that records no lecture
# course, count each course once per student, split special topics by instructor and
# drop rare courses, and we counted what each rule cost. What remains is one sequence
# per student, with each term shuffled.
#
# Nothing in a sequence says what a course is about. The vectors that we learn from them
# will know only who took what.

# %% [markdown]
# ## Exercises

# %% [markdown]
# **Exercise 1.** With `min_students=2`, which of the tiny table's courses is lost? Two
# students have a row for it, so why does it go? Answer first, then check.

# %% tags=["solution"]
stricter, _ = apply_rules(tiny, None, Rules(min_students=2))
print(set(tiny_kept.course) - set(stricter.course))

# %% [markdown] tags=["solution"]
# One of its two rows was dropped by an earlier rule. The threshold counts distinct
# students who really took the course, which is why it comes last.

# %% [markdown]
# **Exercise 2.** In what share of shuffles is the first student's Biology right next to
# Calculus? Estimate it with 200 seeds. The [next chapter](02_model_search.ipynb)
# computes such shares exactly, and does without shuffling.

# %% tags=["solution"]
rows = numbered(tiny_kept)
print(np.mean([sequences(rows, seed)[0][1] == "Biology" for seed in range(200)]))

# %% [markdown]
# **Exercise 3.** `taken` gives a matrix $T$ with a row per student, a column per
# course, and 1 where the student took the course. Compute $T^\top T$ for the tiny
# table. What do its diagonal and its other cells count?

# %% tags=["solution"]
matrix = taken(rows).toarray().astype(int)
names = rows.course.cat.categories
table(pd.DataFrame(matrix.T @ matrix, names, names))

# %% [markdown] tags=["solution"]
# The diagonal counts each course's students, and the other cells count the students
# that two courses share. This *co-enrollment* is the baseline that course vectors have
# to beat.

# %%
chapter.finish()
