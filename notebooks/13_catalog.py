# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # What the catalog says
#
# Enrollments take months to get from a registrar, and say nothing of a course that is
# tiny or only proposed. A catalog is public today. **How far can we get with its words
# alone?**
#
# Everything in this chapter comes from text: it shows what departments *say* they
# teach, and nothing of what students *do*. You will learn
#
# - how TF-IDF turns a description into a vector,
# - how to test a likeness in text against the catalog's own credit restrictions, and
#   <!-- Does text find equivalent courses? -->
# - how to put a course that has no students on a map.

# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"

# %%
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import randomized_svd

from courseatlas.chapter import open_chapter
from courseatlas.courses.layout import among_neighbors, lay_out, lots
from courseatlas.courses.sequences import describe_listings
from courseatlas.courses.space import Space, best, places
from courseatlas.courses.text import CONTEXT, TextIndex, own_descriptions
from courseatlas.courses.validation import components
from courseatlas.inputs.cleaning import FEWEST_COURSES, renumber
from courseatlas.intervals import over_groups
from courseatlas.publishing.maps import coloring, draw_map
from courseatlas.publishing.show import say, table
from courseatlas.thresholds import WITNESSES

chapter = open_chapter(13, institution, out, effort)
data, settings, seed = chapter.data, chapter.settings, chapter.seed

# %%
chapter.requires()

# %% [markdown]
# ## Three descriptions by hand
#
# Give each word a dimension, and count it in each description. A word that every course
# uses tells none apart, so **TF-IDF** multiplies a word's count (term frequency) by a
# weight that falls with the number of courses that use it (inverse document frequency).
# Then each row is scaled to length 1, so that a long description counts for no more
# than a short one.

# %%
texts = {
    "Statistics": "introduction probability inference",
    "Biostatistics": "introduction inference medicine",
    "Poetry": "introduction verse",
}
counter = TfidfVectorizer()
weights = counter.fit_transform(texts.values()).toarray()
table(pd.DataFrame(weights, list(texts), counter.get_feature_names_out()))

# %% [markdown]
# "Introduction" is in all three, and weighs least in each. The product of two rows is
# their cosine. Before you look, guess which two courses are nearest, and whether Poetry
# has anything in common with either.

# %%
table(pd.DataFrame(weights @ weights.T, list(texts), list(texts)))

# %% [markdown]
# The two statistics courses share a word that means something, and Poetry shares with
# them only one that does not. Still, its cosine is not zero. Empty words make every
# course a little like every other, so what counts is the order of the cosines and not
# their size.

# %% [markdown]
# ## The whole catalog
#
# `TextIndex` does the same for every course, with three refinements. Words are cut to
# their stems, so that "statistical" meets "statistics". The title counts twice. And it
# leaves out boilerplate, and any sentence that names another course: "credit is not
# given for both" would give away the answer to any test of equivalence.
#
# If enrollments have given some courses a vector, we call those **mapped**, and put
# them first. The others follow: courses that are too small, too new, or not being
# taught.

# %%
if data.has_courses:
    mapped = chapter.load(1, "courses")
else:
    mapped = describe_listings(data.catalog)[:0]
current = data.catalog.drop(list(settings.rules.aliases), errors="ignore")
others = describe_listings(current.drop(mapped.listing, errors="ignore"))
courses = pd.concat([mapped, others]) if len(mapped) else others
index = TextIndex(courses, language=settings.language)
say(
    "Of {n:,} courses, {worded:,} have words of their own, {stems:,} different stems "
    "in all.",
    n=len(courses),
    worded=index.has_words.sum(),
    stems=index.vectors.shape[1] - 1,
)

# %% [markdown]
# Words are not all that a catalog says. An introduction and a graduate seminar may
# share every word, and so may "Methods" in two unrelated fields. So our **likeness**
# lowers the cosine $c$ by two kinds of context:
#
# $$\text{likeness} = c \, e^{-2\,\text{gap}} \, e^{-0.5\,\text{unlike}}$$
#
# The **gap** is the share of the catalog whose course numbers lie between the two
# courses' numbers. **Unlike** is one minus the cosine between the average texts of
# their departments. The two weights were chosen once, on a real catalog, and are the
# same for every institution. Two courses at opposite ends of the numbering keep about a
# seventh of their cosine, and two from wholly unlike departments three fifths. So
# context can reorder close rivals, but it cannot make a match where there are no words
# in common.
#
# Here is a course with a typical amount of text, and those most like it.

# %%
everything = np.arange(len(courses))
lengths = own_descriptions(courses).str.len().to_numpy() + index.has_words
example = np.argsort(lengths, kind="stable")[[-1 - (lengths > 1).sum() // 2]]
likeness = pd.Series(index.scorer(example, everything)(slice(None))[0], courses.index)
alike = likeness.drop(courses.index[example]).nlargest(5).rename("likeness")
table(
    courses[["title"]].join(alike, how="right"),
    f"By text, the nearest to {courses.index[example[0]]}, "
    f"{courses.title.iloc[example[0]]}.",
)

# %% [markdown]
# Read such a list for what it cannot know. Text has no way to tell a course from its
# sequel, or from a rival that covers the same ground, since both use the same words.

# %% [markdown]
# ## Does text find equivalent courses?

# %%
relations = (
    pd.DataFrame(data.relations)
    .reindex(columns=["kind", "course_a", "course_b"])
    .astype(str)
)
for end in ("course_a", "course_b"):
    relations[end] = renumber(relations[end], settings.rules.aliases).astype(str)
worded = courses.index[index.has_words]
key = relations.query("kind == 'equivalent' and course_a != course_b")
key = key[key.course_a.isin(worded) & key.course_b.isin(worded)]

# %%
chapter.needs(
    components(key).nunique() >= WITNESSES and not settings.equivalence_from_text,
    f"It needs {WITNESSES} sets of equivalent courses that were not defined by their "
    "text.",
)

# %% [markdown]
# A likeness that we have made up needs a test that we have not. Where a catalog gives
# credit for only one of two courses, someone has judged them to be much the same. That
# is an answer key. From each course of such a pair we rank all the others, and see
# whether its partner is among the first ten. The share of searches in which it is, the
# **recall at 10**, is what a committee could expect from reading ten candidates. The
# baselines are the cosine of the words alone, and of the titles alone, which is how
# most people would search a catalog.
#
# We search from both ends of each pair, since A may be among B's ten nearest while B is
# not among A's. A context of $(0, 0)$ switches the two penalties off. Pairs from one
# set of equivalents stand or fall together, so the intervals resample sets.


# %%
def found_in_ten(
    index: TextIndex, a: np.ndarray, b: np.ndarray, context: tuple
) -> np.ndarray:
    """For each row of `a`, whether its row of `b` is among the ten most like it."""
    scorer = index.scorer(a, np.arange(index.vectors.shape[0]), context)
    return places(scorer, b, exclude=a[:, None]) <= 10


asked = pd.concat([key.course_a, key.course_b], ignore_index=True)
partners = [*key.course_b, *key.course_a]
rows = courses.index.get_indexer(asked), courses.index.get_indexer(partners)
titles = TextIndex(courses.assign(description=""), language=settings.language)
hits = pd.DataFrame(
    {
        "titles alone": found_in_ten(titles, *rows, (0, 0)),
        "words alone": found_in_ten(index, *rows, (0, 0)),
        "likeness": found_in_ten(index, *rows, CONTEXT),
    },
    dtype=float,
)
sets = asked.map(components(key))
recalls = hits.apply(lambda column: f"{over_groups(column, sets, seed):.2f}")
table(
    recalls.rename("recall at 10"), f"{len(hits):,} searches, with intervals over sets."
)

# %% [markdown]
# Each row adds one thing to the row above: first the descriptions, and then the
# context. To see whether the last step is more than luck, we pair the searches.

# %%
rival = hits.drop(columns="likeness").mean().idxmax()
gain = over_groups(hits.likeness - hits[rival], sets, seed)
chapter.record("text_recall", over_groups(hits.likeness, sets, seed))
chapter.record("text_gain", gain)
say(
    "Likeness minus {rival}, the better baseline, is {gain:+.2f}: {verdict}.",
    rival=rival,
    gain=gain,
    verdict=gain.verdict("a clear gain", "a clear loss", "no clear difference"),
)

# %% [markdown]
# Stated equivalents are often written by one hand, so this is the easy case. An overlap
# that nobody has noticed will share fewer words.

# %% [markdown]
# ## A map from text

# %%
chapter.resume()

# %% [markdown]
# A map that shows only well-attended courses leaves out much of a catalog, including
# the new courses that people most want to look up. Text can fill that gap. A course
# with no place yet goes where the courses most like it are. We look up each one's ten
# nearest by text among the **anchors**: the mapped courses or, if there are none, all
# that have words.

# %%
anchors = np.arange(len(mapped)) if len(mapped) else np.flatnonzero(index.has_words)
newcomers = np.arange(len(mapped), len(courses))
can_map = len(anchors) >= FEWEST_COURSES

# %%
chapter.needs(can_map, f"It needs titles or descriptions for {FEWEST_COURSES} courses.")

# %% [markdown]
# A course is never its own neighbor, and one that has nothing in common with another is
# no neighbor at all, so some lists come out shorter than ten. The argument `home` will
# be explained below; for now it is 0.


# %%
def text_neighbors(
    index: TextIndex, rows: np.ndarray, among: np.ndarray, home: float = 0
) -> pd.DataFrame:
    """Row numbers of each course and its ten nearest. Its department's gain `home`."""
    if not len(rows):
        return pd.DataFrame({"row": rows, "other": rows, "score": 0.0})
    likeness, department = index.scorer(rows, among), index.departments[0]
    filed = (index.catalogs[0].department != "").to_numpy()

    def score(part: slice) -> np.ndarray:
        same = department[rows[part], None] == department[among]
        return likeness(part) + np.float32(home) * (same & filed[among])

    chosen, scores = best(score, len(rows), 11)
    found = {"row": rows.repeat(chosen.shape[1]), "other": among[chosen.ravel()]}
    found = pd.DataFrame(found).assign(score=scores.ravel())
    return found.query("row != other and score > 0").groupby("row").head(10)


near = text_neighbors(index, newcomers, anchors)
say("{n:,} courses have such neighbors.", n=near.row.nunique())

# %% [markdown]
# With enrollments, the map of [chapter 05](05_visual_mapping.ipynb) stands, and we add
# only the courses that it lacks. Without them we draw the whole map from text. An SVD
# cuts the thousands of word dimensions down to a hundred, in which words that occur
# together count as one. Each course is then moved halfway toward its ten nearest, so
# that level and department have their say, and t-SNE lays out the result. The SVD is
# what lets two descriptions meet that have no word in common: if "verse" and "stanza"
# keep the same company across the catalog, they end up on the same dimensions.


# %%
def text_space(
    index: TextIndex, near: pd.DataFrame, names: pd.Index, seed: int
) -> Space:
    left, lengths, _ = randomized_svd(
        index.vectors, min(100, len(names) - 1), random_state=seed
    )
    own = Space(names, left * lengths).unit
    around = pd.DataFrame(own[near.other]).groupby(near.row.to_numpy()).mean()
    return Space(
        names, own + around.reindex(range(len(names)), fill_value=0).to_numpy()
    )


# %% [markdown]
# A newcomer's neighbors may lie on several islands, and their average in the sea
# between. `among_neighbors` keeps to the island with most of the likeness. A course
# with neither words nor a department in common with any other goes on a shelf under the
# map.
#
# Newcomers with the same neighbors would land on the same spot and hide one another, so
# each gets a tiny nudge, drawn from its id. Try it on a made-up map. A and B form one
# island and C is far away. The newcomer N is a little more like C than like either of
# the others, and S has no neighbors.


# %%
def settle(points: pd.DataFrame, near: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """A point for every name. `near` refers to `names` by row."""
    spots, span = points.reindex(names), np.ptp(points.to_numpy(), axis=0).max()
    lost = near[spots.x.isna().to_numpy()[near.row]]
    wide = lost.assign(rank=lost.groupby("row").cumcount()).pivot(
        index="row", columns="rank"
    )
    if len(wide):
        others = points.index.get_indexer(names)[wide.other.fillna(0).to_numpy(int)]
        among = among_neighbors(
            points.to_numpy(), others, wide.score.fillna(0).to_numpy()
        )
        spots.iloc[wide.index] = among + 0.004 * span * lots(names[wide.index])
    shelved = np.arange(spots.x.isna().sum())
    across = points.x.min() + span * (shelved % 80) / 80
    down = points.y.min() - span * (0.06 + shelved // 80 / 80)
    spots.loc[spots.x.isna()] = np.column_stack([across, down])
    return spots


islands = pd.DataFrame({"x": [0.0, 2, 100], "y": [0.0, 0, 50]}, list("ABC"))
resembles = pd.DataFrame({"row": 3, "other": [2, 0, 1], "score": [0.5, 0.4, 0.4]})
table(settle(islands, resembles, pd.Index(list("ABCNS"))).T, digits=0)

# %% [markdown]
# N joins A and B, which together outweigh C, and S goes on the shelf.
#
# A title alone may share a word with anything, so the courses of a newcomer's own
# department can be given a head start. That helps where departments are fields, and
# hurts where they are not. To decide, we hide a fifth of the mapped courses, place them
# both ways, and count how many land within a tenth of the map's width of where their
# students put them.


# %%
def landed(
    index: TextIndex, points: pd.DataFrame, hidden: np.ndarray, home: float
) -> pd.DataFrame:
    """For each hidden course, whether each method puts it close to its true point."""
    seen, department = points[~hidden], index.catalogs[0].department[points.index]
    near = text_neighbors(index, np.flatnonzero(hidden), np.flatnonzero(~hidden), home)
    middles = seen.groupby(department).median().reindex(department)
    middles.index = points.index
    guesses = {
        "text": settle(seen, near, points.index),
        "middle of the department": middles.fillna(seen.median()),
    }
    gaps = {
        name: np.hypot(*(guess - points).T.to_numpy())
        for name, guess in guesses.items()
    }
    close = pd.DataFrame(gaps)[hidden] <= 0.1 * np.ptp(points.to_numpy(), axis=0).max()
    return close.astype(float)


# %% [markdown]
# That is possible only where enrollments have drawn a map. A catalog alone has nothing
# to check against, so there the head start stays, and we draw the map from text. Either
# way we end with a **firm** set of points, around which the remaining courses settle.

# %% tags=["approximate"]
fifth, home = np.random.default_rng(seed).permutation(len(mapped)) % 5, 0.3
if len(mapped):
    space, firm = chapter.load(2, "space"), chapter.load(5, "map")
    with_start, without = (
        landed(index, firm, fifth == 0, h).text.mean() for h in (home, 0.001)
    )
    home = 0.001 if without > with_start + 0.1 else home  # a small gap is luck
else:
    space = text_space(index, near, courses.index, seed)
    firm = lay_out(Space(courses.index[anchors], space.vectors[anchors]), seed)
    chapter.save("space", space)
unplaced = np.flatnonzero(~courses.index.isin(firm.index))
guides = text_neighbors(index, unplaced, anchors, home)
points = settle(firm, guides, courses.index)
by_text = np.isin(everything, guides.row) | courses.index.isin(firm.index)
placed_by = np.where(by_text, "text", "nothing")
placed_by = np.where(everything < len(mapped), "enrollments", placed_by)
table(pd.Series(placed_by).value_counts().rename("courses").rename_axis("placed by"))

# %% [markdown]
# The explorer shows all of them, and marks those that were placed by text, since a
# reader should know which points are evidence of what students do and which are guesses
# from a description. `tables/catalog.csv` has every course's words and point, and
# nothing about people.

# %%
atlas = courses.join(points).assign(placed_by=placed_by)
public = ["title", "description", "subject", "department", "listing"]
public += ["x", "y", "placed_by"]
chapter.export("catalog", atlas[public].round(3).reset_index())
chapter.save("atlas", atlas)
chapter.save("neighbors", near.reset_index(drop=True))

# %% [markdown]
# ## Courses too small for a vector

# %%
chapter.needs(can_map and len(mapped))

# %% [markdown]
# How far can such a place be trusted? We hide another fifth of the mapped courses, and
# count again. It has to be another fifth, since the first has helped us to choose. The
# simple way would be to put a course at the middle of its department, which takes no
# reading at all.

# %% tags=["approximate"]
close = landed(index, firm, fifth == 1, home)
each = close.index.to_series()
edge = over_groups(close["text"] - close["middle of the department"], each, seed)
chapter.record("text_placement_gain", edge)
table(
    pd.Series(
        {name: f"{over_groups(close[name], each, seed):.2f}" for name in close},
        name="share",
    ),
    f"Of {len(close):,} hidden courses, those placed within a tenth of the map's "
    "width.",
)
say("Text minus the department alone is {edge:+.2f}.", edge=edge)

# %% [markdown]
# The hidden courses are ordinary ones with many students. A course that is really too
# small for a vector may be odder, so read these shares as the best case.
#
# So a place by text is a guess at the neighborhood. It comes with a list of the courses
# that it resembles. The same works for a course that does not exist yet:
# `uses.place(out, paragraph)` gives the nearest courses to any paragraph, and its point
# on the map.

# %% [markdown]
# ## The catalog as a whole

# %%
chapter.needs(can_map and not len(mapped))

# %% [markdown]
# With no enrollments, this is the book's map. Its islands are vocabularies and not
# communities of students. Two departments lie together if they write alike, whether or
# not anyone studies both, and a department with a house style may form an island by
# that alone. Look for the places where colors meet: there, different parts of the
# institution describe similar things.

# %%
on_map = atlas[["x", "y", "title", "subject", "division", "placed_by"]]
chapter.export("map", on_map.round(3).reset_index())
colored_by, color = coloring(courses.loc[space.courses], space, seed)
draw_map(
    points, color, courses.subject if courses.subject.nunique() > 1 else courses.title
)
chapter.figure(
    "map",
    f"The {len(courses):,} courses of {settings.name}, placed by their text. Colors "
    f"show the {colored_by}.",
    f"A map with a dot for each course, colored by {colored_by}, with names beside "
    "its islands.",
)
chapter.headline(
    "The map",
    "Each dot is one of {n:,} courses. Two lie close together when the catalog "
    "describes them in the same words.",
    "It comes from text alone. It shows what departments say that they teach, and "
    "nothing of who takes it. Directions and gaps mean nothing.",
    figure="map",
    n=len(courses),
)

# %% [markdown]
# Two departments may describe much the same course. We look for pairs in which each is
# among the other's three nearest in other departments. Asking both to agree keeps a
# broad survey, which is a little like everything, from filling the list. A title alone
# is too little to go by, so both need a description. And shells such as "Special
# Topics" are left out, since every department words them alike.

# %%
OPEN_ENDED = (
    r"topics|seminar|colloqui|thesis|dissertation|internship|practicum|abroad|tutorial"
    r"|(?:research|projects?|honors)(?: i+)?$"
    r"|(?:independent|directed|individual|special|group|field) (?:stud|prob|read|res)"
)


def mutual_pairs(near: pd.DataFrame, courses: pd.DataFrame) -> pd.DataFrame:
    """Described courses of two departments that choose each other, likeliest first."""
    named = courses.reset_index()[["course", "title", "department"]]
    a, b = (named.take(near[end]).reset_index(drop=True) for end in ("row", "other"))
    pairs = a.add_suffix("_a").join(b.add_suffix("_b"))
    pairs["score"] = near.score.to_numpy()
    shell = courses.title.str.contains(OPEN_ENDED, case=False)
    shell |= courses.description.str.contains("experimental course", case=False)
    described = (own_descriptions(courses) != "") & (courses.department != "") & ~shell
    eligible = courses.index[described]
    pairs = pairs[pairs.course_a.isin(eligible) & pairs.course_b.isin(eligible)]
    pairs = pairs[pairs.department_a != pairs.department_b].groupby("course_a").head(3)
    back = pairs[["course_b", "course_a"]].set_axis(["course_a", "course_b"], axis=1)
    pairs = pairs.merge(back).query("course_a < course_b")
    return pairs.sort_values("score", ascending=False, kind="stable")


mutual = mutual_pairs(near, courses)
say("{n:,} pairs choose each other.", n=len(mutual))

# %% [markdown]
# Many of those are no news, because the catalog already calls them cross-listed or
# equivalent. We drop a pair if a stated relation or a chain of cross-listings joins it.
# A course with three numbers would also bring each of its matches three times, so we
# treat all its numbers as one.


# %%
def unrelated(pairs: pd.DataFrame, relations: pd.DataFrame) -> pd.DataFrame:
    """The pairs that the catalog does not relate, counting cross-listings as one."""
    twins = components(relations.query("kind == 'cross_listed'")).to_dict()

    def couples(rows: pd.DataFrame) -> pd.Series:
        both = zip(rows.course_a, rows.course_b, strict=True)
        names = [frozenset(twins.get(c, c) for c in pair) for pair in both]
        return pd.Series(names, rows.index, object)

    found = couples(pairs)
    new = ~found.isin(couples(relations)) & ~found.duplicated()
    return pairs[new & (found.map(len) == 2)]


unstated = unrelated(mutual, relations)
say("The catalog does not relate {n:,} of them.", n=len(unstated))

# %% [markdown]
# What is left we sort by the cosine of the words alone. Below 0.3 the two have too
# little in common to be worth anyone's time. Pairs whose words are all but identical
# are more likely one course under two numbers, so we call them **unstated twins**: an
# inferred relation, for the registrar to confirm. Those in between are the
# **overlaps**.

# %%
a, b = (
    index.vectors[courses.index.get_indexer(unstated[end])]
    for end in ("course_a", "course_b")
)
words = a.multiply(b).sum(axis=1)
pairs = unstated.assign(
    text=words, kind=np.where(words >= 0.9, "unstated twin", "overlap"), source="text"
)
overlaps = pairs[pairs.text >= 0.3].reset_index(drop=True)
chapter.save("overlaps", overlaps)
chapter.export("overlaps", overlaps.round(2))
for kind, group in overlaps.groupby("kind"):
    shown = group[["course_a", "title_a", "course_b", "title_b", "score"]].head(6)
    caption = f"From text: the first of {len(group):,} pairs of the kind “{kind}”."
    table(shown.reset_index(drop=True), caption)
say(
    "`tables/overlaps.csv` has {n:,} pairs whose words have a cosine of 0.3 or more.",
    n=len(overlaps),
)

# %% [markdown]
# Twins are a matter of tidying the catalog. Overlaps are a question for the two
# departments, which may have good reasons to teach one topic twice. Up to three go on
# the book's first page.

# %%
likeliest = overlaps[overlaps.kind == "overlap"].head(3)
named = [
    f"{row.course_a} {row.title_a} and {row.course_b} {row.title_b}"
    for row in likeliest.itertuples()
]
bullets = "".join(f"\n- {{pairs[{n}]}}" for n in range(len(named)))
if named:
    chapter.headline(
        "Likeliest overlaps",
        "These courses of different departments are described most alike, although "
        "the catalog does not relate them:\n" + bullets,
        "This comes from text alone, and the same words may hide different depths. "
        "Compare the syllabi.",
        pairs=named,
    )

# %% [markdown]
# The relations that the catalog states, in its sentences or its course numbers, are in
# `tables/relations.csv` with the evidence for each, unless they were given as a table.
# [Chapter 11](11_curriculum.ipynb) makes a graph of the prerequisites among them.

# %%
source = (
    "read from the catalog's text" if data.relations_derived else "given as a table"
)
table(relations.kind.value_counts().rename("pairs"), f"Relations {source}.")

# %%
chapter.resume()

# %% [markdown]
# ## Summary
#
# - TF-IDF weighs a word by how few courses use it. Level and department add context.
# - A catalog's credit restrictions can test a likeness, once the sentences that state
#   them are removed. <!-- Does text find equivalent courses? -->
# - Text can place any course, but it knows only what was written. Two courses with the
#   same words may serve different students at different depths.
#
# ## Exercises
#
# **Exercise 1.** Add a fourth description, "introduction probability games". Does the
# cosine between Statistics and Biostatistics rise or fall? Decide first.

# %% tags=["solution"]
four = TfidfVectorizer().fit_transform(
    [*texts.values(), "introduction probability games"]
)
print(round(weights[0] @ weights[1], 2), round((four @ four.T)[0, 1], 2))

# %% [markdown] tags=["solution"]
# It rises. "Probability", which sets Statistics apart, has become a commoner word. A
# likeness in text depends on the whole catalog, and not on two courses alone.

# %% [markdown]
# **Exercise 2.** Write two sentences for a course that you would like to propose, and
# find the three existing courses that are nearest to it.

# %% tags=["solution"]
proposal = "Climate change and public policy: emissions, energy markets and treaties."
cosines = pd.Series(index.cosines(proposal), courses.index, name="cosine")
table(courses[["title"]].join(cosines[cosines > 0].nlargest(3), how="right"))

# %% [markdown] tags=["solution"]
# A committee can ask this of every proposal before it meets. A high cosine names the
# departments that should be consulted. No match at all means that the course is new, or
# only that its words are.

# %% [markdown]
# **Exercise 3.** Two courses have the same words and the same department, but half of
# the catalog lies between their numbers. What is their likeness?

# %% tags=["solution"]
print(round(np.exp(-CONTEXT[0] * 0.5), 2))

# %% [markdown] tags=["solution"]
# A little over a third. The same words at so different a level are more likely an
# introduction and its sequel than two versions of one course.

# %%
chapter.finish()
