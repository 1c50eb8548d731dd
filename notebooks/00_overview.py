# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Overview
#
# A university keeps two records that almost nobody reads whole: the registrar's list of
# who took which course, and the learning platform's log of who clicked on what. **What
# do they know that the catalog and the grade book do not?**
#
# This book follows two papers. Pardos and Nam (2020) learned a map of a curriculum from
# enrollments alone. Brooks, Thompson and Teasley (2014) predicted a learner's result
# from the rhythm of their clicks. The book builds each method that an institution has
# the records for, checks it more strictly than the paper did, and puts it to work. In
# this chapter you will learn
#
# - the one idea behind each method,
# - what data this edition was made from,
# - how to read the book, or teach from it, and
# - what these models must not be used for.
#
# Every chapter is a notebook, and starts with the same three parameters: whose data to
# read, where to write the results, and how hard to work. Change the first and you get
# the same book about another institution.

# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"

# %%
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd

from courseatlas.chapter import open_chapter
from courseatlas.publishing.show import say, table

chapter = open_chapter(0, institution, out, effort)

# %% [markdown]
# ## Two ideas, by hand
#
# The first idea is that **a course is known by the company it keeps**. Here are three
# made-up courses, each described by how many of its students also took Calculus and how
# many took Drama.

# %%
company = pd.DataFrame(
    {"Calculus": [40, 80, 0], "Drama": [30, 60, 50]}, ["Optics", "Mechanics", "Poetry"]
)
table(company)

# %% [markdown]
# Each row is a **vector**. Mechanics is twice the size of Optics, but its students make
# the same choices, so the two vectors point the same way. The **cosine** of the angle
# between two vectors measures this: it is 1 for the same direction and 0 for nothing in
# common. For Optics and Poetry it is $30 \cdot 50 / (50 \cdot 50) = 0.6$.


# %%
def cosine(a: pd.Series, b: pd.Series) -> float:
    return a @ b / (np.linalg.norm(a) * np.linalg.norm(b))


table(
    company.apply(cosine, axis=1, b=company.loc["Optics"]).rename("cosine with Optics")
)

# %% [markdown]
# The second idea is that **the rhythm of work may say more than its amount**. Write 1
# for a day on which a learner was active and 0 for a day off. These two made-up
# learners were each active on four days of eight.

# %%
days = {"steady": "10101010", "fading": "11110000"}

# %% [markdown]
# A count of active days cannot tell them apart. An **n-gram** is a pattern of n days in
# a row, and counting 2-grams separates them at once.


# %%
def bigrams(activity: str) -> Counter:
    return Counter(today + tomorrow for today, tomorrow in pairwise(activity))


table(
    pd.DataFrame({name: bigrams(activity) for name, activity in days.items()})
    .fillna(0)
    .sort_index()
    .T,
    digits=0,
)

# %% [markdown]
# Whether such patterns predict better than the simple count is a question for data, and
# needs a click log.
#
# ## The data in this edition

# %%
data, settings = chapter.data, chapter.settings
say(
    "This edition is about **{name}**, at `{effort}` effort. {about}",
    effort=effort,
    **settings.model_dump(include={"name", "about"}),
)

# %% [markdown]
# Every table is optional. A chapter or a section that lacks its input is left out, and
# the book's first page says what would add it.

# %%
uses = {
    "enrollments": ("who took which course, and when", "1 to 6, 9, 11"),
    "majors": ("each student's major, if the enrollments do not say", "2, 5, 9, 11"),
    "catalog": ("titles, descriptions and departments", "4 to 6, 9, 11, 13"),
    "relations": (
        "twins, sequels and prerequisites; else read from the catalog",
        "2, 3, 9, 11",
    ),
    "events": ("who used which resource, on which day", "7, 8"),
    "outcomes": ("who was enrolled, and how it ended", "7, 8"),
    "submissions": ("work handed in, and its marks", "8"),
    "offerings": ("when each run of a course starts and ends", "7, 8"),
}
inputs = pd.DataFrame(uses, ["what it says", "chapters"]).T.rename_axis("table")
table(
    inputs.assign(given=["yes" if name in data.hashes else "no" for name in uses]),
    "The inputs.",
)

# %% [markdown]
# A simulated campus can show that a method recovers structure that was planted in it,
# and no more. For claims about quality, see [chapter 10](10_replications.ipynb), which
# reports runs on four real data sets.
#
# ## The way through
#
# The whole book has two strands, courses and clicks, and you can read either without
# the other. These are the chapters of this edition.
#
# | Chapter | Its question | Builds on |
# |---|---|---|
# | [01](01_preprocessing.ipynb) | Which rows of a registrar's table count? | |
# | [02](02_model_search.ipynb) | How can we tell good course vectors from bad? | 01 |
# | [03](03_analogy_validation.ipynb) | Do directions mean something? | 02 |
# | [04](04_concept_decomposition.ipynb) | Is one subject a mix of others? | 02 |
# | [05](05_visual_mapping.ipynb) | What does a curriculum look like? | 02 |
# | [06](06_semantic_mapping.ipynb) | Can a vector be put into words? | 02 |
# | [07](07_mooc_ngram_prediction.ipynb) | Do clicks predict the result? | |
# | [08](08_early_alerts.ipynb) | Whom should an adviser contact this week? | |
# | [09](09_using_the_map.ipynb) | What is the map good for? | 02 |
# | [10](10_replications.ipynb) | Which of the papers' claims hold up? | |
# | [11](11_curriculum.ipynb) | Where do students stumble, and what blocks them? | |
# | [12](12_open_questions.ipynb) | What did the n-gram paper leave open? | 08 |
# | [13](13_catalog.ipynb) | How far do a catalog's words go? | |
#
# Three habits run through all of it. We work each method on a case small enough to
# check by hand. We put a simple baseline beside every score. And we make our choices on
# one part of the data and report on another.
#
# ## Teaching from this book
#
# Students need some Python and pandas, and should have met a dot product and a logistic
# regression. The command `courseatlas copy FOLDER --student` writes the notebooks
# without solutions, each ready to run on its own. They are always of the example
# campus, which has every chapter. This plan takes seven meetings of about two hours.
#
# | Meeting | Chapters | Work by hand | Discuss |
# |---|---|---|---|
# | 1 | 0, 1 | a cosine; the nine-row table | Whose rows does cleaning remove? |
# | 2 | 2 | pair counts; a rank | Why not choose on the test sets? |
# | 3 | 3, 4 | one analogy | When is a baseline embarrassing? |
# | 4 | 5, 6 | word weights | What does a map invite you to believe? |
# | 5 | 7, 8 | n-grams; kappa | Where could the future leak in? |
# | 6 | 11, 13 | a shrunk rate; a delay factor | Is a hard course a bad one? |
# | 7 | 9, 10 | a verdict from an interval | What would you show a dean? |
#
# For a single workshop, take chapters 2 and 5 for the map, or 7 and 8 for alerts.
#
# ## What these models must not be used for
#
# **The map describes choices, not merit.** Its vectors reflect degree requirements,
# timetables, advice, and who feels welcome where. Two near courses are not thereby
# redundant, and a remote course is not thereby marginal. Do not use it to close a
# course, judge an instructor or grant credit without reading the syllabi. A recommender
# built on it repeats the past, including the paths that some groups were steered away
# from.
#
# **An alert is a reason to offer help, and nothing else.** It must not decide
# admission, grades, funding, visas or discipline, and it is no evidence of effort or
# honesty: some learners print everything and work offline. Leaving out demographics
# does not make a model fair, since clicks also reflect jobs, care duties and access.
# Audit its errors by group, tell learners that it exists, and let a person decide.
#
# **Neither shows a cause.** Learners who click more pass more, but making them click
# will not make them pass.
#
# **Neither is anonymous by nature.** The book shows no person's id and no small count
# of people, but vectors carry no formal guarantee. Share the book and not the `private`
# folder, and follow your institution's rules.
#
# ## Summary
#
# Courses that keep the same company get similar vectors, and learners with different
# rhythms get different n-gram counts. Whichever idea a chapter builds on, it keeps
# asking whether something simpler would do as well.
#
# ## Exercises
#
# **Exercise 1.** Poetry's enrollment grows tenfold, with the same kinds of student.
# What happens to its cosine with Optics? Why is that a good property for comparing
# courses?

# %% tags=["solution"]
print(round(cosine(10 * company.loc["Poetry"], company.loc["Optics"]), 2))

# %% [markdown] tags=["solution"]
# Nothing. The cosine ignores length, so a small seminar can be near a large lecture.

# %% [markdown]
# **Exercise 2.** A third learner starts late: `00001111`. Which 2-grams tell them from
# the fading learner?

# %% tags=["solution"]
late, fading = bigrams("00001111"), bigrams(days["fading"])
print(dict(late - fading), dict(fading - late))

# %% [markdown] tags=["solution"]
# Just one each. N-grams hardly know *when* something happened, so the method keeps the
# days themselves as well.

# %% [markdown]
# **Exercise 3.** Suppose that one learner in five will fail. An alert flags 80% of
# those who will, and 20% of those who will not. What share of flagged learners would
# have failed? How should that shape the message they get?

# %% tags=["solution"]
rightly, wrongly = 0.2 * 0.8, 0.8 * 0.2
print(rightly / (rightly + wrongly))

# %% [markdown] tags=["solution"]
# Half. The message should be an offer that does no harm to the half who were doing
# fine.

# %%
chapter.finish()
