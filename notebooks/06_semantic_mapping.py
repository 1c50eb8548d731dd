# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Words for any vector
#
# *Can we say what a course is about, knowing only who takes it?*
#
# So far the vectors have never met a word. If we learn to translate them into the words
# of the catalog, we can describe any point of the space: a course with no description,
# a whole subject, or even the difference between two courses.
#
# You will learn
#
# - how to turn catalog text into bags of words, and clear them of boilerplate,
# - how one number, the bias, trades safe words for specific ones,
# - how to test inferred words without letting the answers leak into training.

# %% tags=["parameters"]
institution = "campus"
out = ""
effort = "standard"

# %%
from dataclasses import dataclass
from itertools import islice
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import entr

from courseatlas.chapter import open_chapter
from courseatlas.courses.baselines import shuffled
from courseatlas.courses.space import Space, best, top, unit
from courseatlas.courses.subjects import centroids, examples
from courseatlas.courses.word_model import WordModel, epochs, fit, targets
from courseatlas.courses.words import make_bags, stems_of
from courseatlas.intervals import bootstrap, clear_gain, over_groups
from courseatlas.publishing.show import say, table
from courseatlas.thresholds import DESCRIPTIONS, WITNESSES

chapter = open_chapter(6, institution, out, effort)

# %%
chapter.requires()

# %%
space, courses = chapter.load(2, "space"), chapter.load(1, "courses")

# %%
chapter.requires(
    courses.description.replace("", None).nunique() >= DESCRIPTIONS,
    f"It needs descriptions of {DESCRIPTIONS} of the mapped courses.",
)

# %% [markdown]
# ## Vocabulary
#
# A **stop word**, such as "the", says nothing about content. A **stem** is what is left
# of a word without its ending, so that "cell" and "cells" count as one. A **phrase** is
# a run of words that occur together far more often than chance, and from then on counts
# as one word.
#
# A course's **bag** is the set of words in its title and description. A word's
# **frequency** is the number of bags that hold it. The **bias** says how much more a
# rare word weighs than a common one:
#
# $$\text{weight} = \text{frequency}^{-\text{bias}}$$

# %% [markdown]
# ## Four courses by hand
#
# Here are four very short descriptions. The stop words go, and each stem is shown in
# its most common form.
#
# A bag records only whether a word occurs, and not how often or in what order. That is
# enough for descriptions, which are short and seldom repeat themselves.

# %%
texts = [
    "A survey of cells",
    "Survey of the cell and its genes",
    "A survey of poems",
    "Poem and novel: a survey",
]
tiny = make_bags(texts, "english", fewest=1)
table(
    pd.DataFrame(tiny.used.toarray(), texts, tiny.words),
    "Four bags of words.",
    digits=0,
)

# %% [markdown]
# At bias 1, "survey" weighs $1/4$, "cells" $1/2$ and "genes" 1. The weighted bags are
# the model's **targets**. At bias 0 every word would weigh the same, and the surest way
# to please the teacher would be to answer "survey" to everything. The bias pays the
# model for saying what sets a course apart.

# %%
table(
    pd.DataFrame(targets(tiny.used, bias=1).toarray(), texts, tiny.words),
    "The targets at bias 1.",
)

# %% [markdown]
# The model is a multinomial logistic regression. It gives each word a linear score,
# $v \cdot w + b$ for a vector $v$, and turns the scores into shares by the softmax
# function. Each **epoch**, or pass over the courses, moves those shares toward the
# targets.
#
# Give the two biology courses the vector $(1, 0)$ and the other two $(0, 1)$. The best
# that the model can do for $(1, 0)$ is to add up the first two rows and scale them to
# sum to 1. At bias 1 that is near 0.4 each for "cells" and "genes", and 0.2 for
# "survey". At bias 0, "survey" and "genes" change places.

# %%
toy = np.array([[1, 0] if "cell" in text else [0, 1] for text in texts])
learned = {
    f"bias {bias}": fit(toy, tiny.used, bias, 200).probabilities(np.array([1, 0]))[0]
    for bias in (0, 1)
}
table(pd.DataFrame(learned, tiny.words).T, "The words inferred for the vector (1, 0).")

# %% [markdown]
# The model agrees, and gives the poems' words next to nothing. Notice that it never saw
# which of the two biology courses has the genes: they share one vector, so they share
# one answer. Words can be only as specific as the vectors are.

# %% [markdown]
# ## Preparing the catalog
#
# The setting `language` picks the stop words and the Snowball stemmer. Phrases are
# found in two rounds, each of which joins neighbors that belong together. In a script
# without spaces we start from single characters, and the same rounds find the words. We
# drop course codes, which come from prerequisites, and keep up to 3,000 words that at
# least two different texts use.

# %%
language, listed = chapter.settings.language, chapter.settings.words
titles = courses.title.where(courses.title != courses.index, "")
text = titles + ". " + courses.description
no_codes = text.str.replace(r"\b[A-Z]{2,} ?[A-Z]?\d+[A-Z]*\b", ".", regex=True)
raw = make_bags(no_codes, language, listed.keep)
say("That leaves {n:,} words and phrases.", n=len(raw.words))

# %%
chapter.requires(
    len(raw.words) >= 40, "It needs descriptions that have 40 words in common."
)

# %% [markdown]
# Catalogs are full of words like "introduction" and "three hours", which would be a
# safe guess for any vector. The paper picks such words for removal from the top 100 by
# each of four metrics. Ours are a word's frequency, its **breadth** (how many subjects
# use it), its **evenness** (the entropy of its use across subjects), and frequency
# among phrases alone, which catches logistics.

# %%
# Without a subject, or with fewer than ten in all, each text stands for itself.
has_subject = (courses.subject != "") & (courses.subject.nunique() >= 10)
group = courses.subject.where(has_subject, text)
once = ~text.duplicated().to_numpy()
uses = pd.DataFrame(raw.used[once].toarray())
by_subject = uses.groupby(group[once].to_numpy()).sum().to_numpy(float)
say("We count the words of {n:,} groups of courses.", n=len(by_subject))

# %% [markdown]
# `by_subject` counts how many texts of each subject use each word, and a text that
# several courses share counts once. All four metrics come from that table. Entropy is 0
# for a word that one subject keeps to itself, and highest for one that all use equally.

# %%
frequency = by_subject.sum(axis=0)
metrics = pd.DataFrame(
    {"frequency": frequency, "breadth": (by_subject > 0).sum(axis=0)}
)
metrics["evenness"] = entr(by_subject / frequency).sum(axis=0).round(6)
metrics["phrases"] = frequency * raw.words.str.contains(r" |^[\u3400-\u9fff]{3}")
place = metrics.where(metrics > 0).rank(ascending=False, method="first")

# %% [markdown]
# The authors then chose by eye. We use a rule: a candidate is **generic** if one text
# in fifty uses it, and it reaches at least three quarters as many subjects as it would
# if scattered over the courses at random. In a small catalog the candidates are the top
# tenth. The settings `words.remove` and `words.keep` overrule this.
#
# The comparison with chance is what spares a word like "equations". It may be frequent,
# but it stays within a few subjects, where a word scattered at random would reach many.
# A subject with a share $s$ of the texts is missed by all $f$ uses of such a word with
# probability $(1 - s)^f$.

# %%
share = group[once].value_counts(normalize=True).to_numpy()
by_chance = (1 - (1 - share[:, None]) ** frequency).sum(axis=0)
high_up = (place <= min(100, len(raw.words) // 10)).any(axis=1)
candidate = high_up & (frequency >= max(5, once.sum() / 50))
generic = (candidate & (metrics.breadth >= 0.75 * by_chance)).to_numpy()
removed = generic | raw.stems.isin(stems_of(listed.remove, language))
removed &= ~raw.stems.isin(stems_of(listed.keep, language))
bags = raw.without(removed)
words = metrics.round(2).assign(removed=removed).set_index(raw.words.rename("word"))
chapter.export("words", words.reset_index())
say(
    "We remove {n} words and keep {kept:,}; `tables/words.csv` lists them all.",
    n=removed.sum(),
    kept=len(bags.words),
)

# %% [markdown]
# The paper's Table 5 lists the leading words by each metric. Here are ours, so that we
# can see what the rule has done.

# %%
marked = pd.Series(raw.words + np.where(removed, " ✗", ""))
leaders = {
    name: marked[order.dropna().nsmallest(10).index].reset_index(drop=True)
    for name, order in place.items()
}
table(
    pd.DataFrame(leaders),
    "The top words by each metric, as in the paper's Table 5. ✗ marks those removed.",
)

# %% [markdown]
# Check the crosses. A word of real content that has one belongs under `words.keep`, and
# a word of administration that lacks one under `words.remove`.

# %% [markdown]
# ## Withholding subjects
#
# Inferred words always sound plausible, so we need a test. We hide the descriptions of
# whole subjects, train on the rest, and infer ten words for each hidden course.
# **Precision** is the share of those ten that are in the course's real bag. It is a
# stern measure, since a fitting word that the catalog did not use counts as wrong.
#
# We deal the subjects into five folds (with fewer than ten subjects, the single
# courses). A text that several courses share is scored once.
#
# Why whole subjects? If a course's departmental neighbors stay in training, the model
# can score by repeating their words, and we learn only that departments have a
# vocabulary. Hiding the subject asks the harder question: can the words of a field be
# inferred from where it lies among the others?

# %%
described = (courses.description != "").to_numpy() & (bags.used.sum(axis=1) > 0)
scored = described & ~courses.description.duplicated().to_numpy()
dealt = pd.Series(sorted(set(group[scored]))).sample(frac=1, random_state=chapter.seed)
fold = group.map(dict(zip(dealt, np.arange(len(dealt)) % 5, strict=True))).to_numpy()

# %% [markdown]
# There is a leak to stop. A cross-listed or re-run course often has the same
# description under another subject, and nearly the same vector. We call it an **echo**,
# and drop from training every course whose text is the same as a hidden one's, or
# almost the same.


# %%
def echoes(
    used: csr_array, descriptions: pd.Series, withheld: np.ndarray
) -> np.ndarray:
    """Which courses have a withheld description, or its words to a cosine of 0.8."""
    bags = csr_array(used / np.sqrt(np.maximum(used.sum(axis=1), 1))[:, None])
    alike = ((bags @ bags[withheld].T) >= 0.8).sum(axis=1) > 0
    same = descriptions.isin(descriptions[withheld]) & (descriptions != "")
    return alike | same.to_numpy()


tests = [scored & (fold == i) for i in range(5)]
trains = [
    described & ~echoes(raw.used, courses.description, described & (fold == i))
    for i in range(5)
]
sizes = {"tested": map(np.sum, tests), "trained on": map(np.sum, trains)}
table(pd.DataFrame(sizes).add_prefix("fold ", axis=0).T, "Courses in each fold.")

# %%
chapter.requires(
    all(map(np.any, tests + trains)),
    "It needs more courses with descriptions of their own.",
)

# %% [markdown]
# The two rows need not add up to the same total in each fold, since echoes and repeated
# texts are in neither.
#
# Precision is easy to check on the four tiny courses. If we guess "cells" and "survey"
# for all of them, both words are right for the biology courses, and one of two for the
# others.


# %%
def precision(guesses: np.ndarray, used: csr_array) -> np.ndarray:
    """For each course, the share of its guessed words (columns) that it really uses."""
    return np.take_along_axis(used.toarray(), guesses, axis=1).mean(axis=1, dtype=float)


def score(
    model: Any, vectors: np.ndarray, used: csr_array, test: np.ndarray
) -> np.ndarray:
    """The precision of the ten words that a model infers for each test course."""
    return precision(top(model.probabilities(vectors[test])), used[test])


print(precision(tiny.words.get_indexer(["cells", "survey"])[None], tiny.used))

# %% [markdown]
# How long should we train? Early on the model gives every vector the most common words.
# With more epochs its words grow specific, and in the end it may learn the training
# subjects by heart. We spend the first fold on this choice, at the paper's bias of 0.5,
# and keep the other four for the test.
#
# We also follow the **rarity** of the inferred words, in bits: a word that half of the
# courses use has 1 bit, and one that a thousandth of them use has 10. `epochs` hands us
# the model after each pass, so one run of training gives the whole curve.

# %%
rarity = -np.log2(np.maximum(bags.used[scored].sum(axis=0), 1) / scored.sum())
stops = chapter.by_effort(quick=[1, 3, 6, 12], standard=[1, 3, 6, 12, 20, 30])
training = epochs(space.unit[trains[0]], bags.used[trains[0]], 0.5)
curve = pd.DataFrame(columns=["Precision", "Rarity (bits)"], dtype=float)
for n, model in enumerate(islice(training, max(stops)), start=1):
    if n in stops:
        ten = top(model.probabilities(space.unit[tests[0]]))
        curve.loc[n] = precision(ten, bags.used[tests[0]]).mean(), rarity[ten].mean()
passes = int(curve.Precision.round(6)[::-1].idxmax())  # of equals, the longest trained

# %%
_, axes = plt.subplots(1, 2, figsize=(7.5, 3))
for ax, (name, values) in zip(axes, curve.items(), strict=True):
    ax.plot(values, marker="o")
    ax.axvline(passes, color="grey", ls="--", lw=0.8)
    ax.set(xlabel="Epochs", ylabel=name)
chapter.figure(
    "epochs",
    "Precision and rarity of the words inferred for the first fold. The dashed line "
    "marks our choice. A word that is one bit rarer is used by half as many courses.",
    "Two line charts against the number of epochs: the precision of the inferred "
    "words, and their rarity.",
)

# %% [markdown]
# The two curves pull against each other. Rarer words tell a reader more, and are harder
# to get right, so we stop where precision is highest, and among equals where the words
# are rarest.

# %% [markdown]
# ## A rival with nothing to train
#
# A sceptic would skip the regression: find the nearest courses that do have a
# description, and borrow their words. We let nearer courses count for more, and weigh
# their words by the same bias. A course is not its own neighbor.
#
# We give it the same method as the regression has, `probabilities`, so that the same
# code can score both. The nearest course has one vote, the second $1 / \sqrt{2}$, and
# so on.


# %%
@dataclass
class Neighbors:
    vectors: np.ndarray
    words: csr_array
    k: int

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        """Each word's share in the weighted bags of each vector's k nearest."""
        queries, k = unit(np.atleast_2d(vectors)), min(self.k, len(self.vectors))
        near, cosines = best(
            lambda part: queries[part] @ self.vectors.T, len(queries), k
        )
        weights = (cosines < 0.9999) / np.sqrt(1 + np.arange(k))
        places = np.arange(len(queries)).repeat(k), near.ravel()
        voters = csr_array((weights.ravel(), places), (len(queries), len(self.vectors)))
        votes = (voters @ self.words).toarray()
        return votes / np.maximum(votes.sum(axis=1, keepdims=True), 1e-12)


def borrow(
    vectors: np.ndarray, used: csr_array, train: np.ndarray, k: int, bias: float
) -> Neighbors:
    return Neighbors(vectors[train], targets(used[train], bias), k)


# %% [markdown]
# A baseline that nobody has tuned is a straw man, so it gets the same first fold to
# choose its settings on: how many courses to borrow from, and whether to use the bias.
# Whichever model is more precise there will supply the book's topics.

# %% tags=["approximate"]
known = space.unit, bags.used
tried = pd.Series(
    {
        (k, bias): score(borrow(*known, trains[0], k, bias), *known, tests[0]).mean()
        for k in (10, 30, 100)
        for bias in (0, 0.5)
    }
).round(6)
how_many, best_bias = tried.idxmax()
better = "nearest courses" if tried.max() > curve.Precision.max() else "regression"
table(
    tried.unstack().add_prefix("bias ").rename_axis("k"),
    "Precision of borrowed words on the first fold.",
    3,
)
say(
    "The regression reached {p:.3f}, so the topics will come from the **{better}**.",
    p=curve.Precision.max(),
    better=better,
)

# %% [markdown]
# ## The test
#
# The other four folds are the test. The baseline gives every course the ten **most
# frequent words** of the training courses. The null gives the regression the vectors of
# the wrong courses.

# %%
blind = {
    i: fit(space.unit[trains[i]], bags.used[trains[i]], 0.5, passes)
    for i in range(1, 5)
}
commonest = {i: top(bags.used[trains[i] & once].sum(axis=0)[None]) for i in blind}
say("Each regression trained for {n} epochs.", n=passes)

# %% [markdown]
# Each of these **blind** models has read nothing of its own fold. We score all four
# methods on the same courses, and keep a row for each course, so that any two methods
# can be compared in pairs.

# %%
null, parts = shuffled(space, chapter.seed).unit, []
for i, regression in blind.items():
    nearest = borrow(*known, trains[i], how_many, best_bias)
    by_method = {
        "regression": score(regression, *known, tests[i]),
        "nearest courses": score(nearest, *known, tests[i]),
        "most frequent words": precision(commonest[i], bags.used[tests[i]]),
        "shuffled": score(regression, null, bags.used, tests[i]),
    }
    parts.append(pd.DataFrame(by_method, courses.index[tests[i]]))

# %% [markdown]
# Courses of one subject share their words and their luck. If we resampled courses, a
# large subject that happened to go well would count as many successes, and the
# intervals would be too narrow. So we resample subjects.

# %%
results = pd.concat(parts)
above = results.sub(results["most frequent words"], axis=0)
found = pd.Series({m: over_groups(results[m], group, chapter.seed) for m in results})
gains = pd.Series({m: over_groups(above[m], group, chapter.seed) for m in results})
shown_gains = {
    "precision": found.map("{:.1%}".format),
    "gain over frequent words": gains.map("{:+.1%}".format),
}
table(pd.DataFrame(shown_gains), "Withheld courses; intervals resample subjects.")

# %% [markdown]
# Do not expect large shares: a description uses a few dozen words out of thousands,
# and the shuffled row shows what guessing gets. The closer contest is between our two
# models, so we pair them course by course.

# %%
edge = over_groups(results.regression - results["nearest courses"], group, chapter.seed)
chapter.record("words_precision", found["regression"])
chapter.record("words_baseline", found["most frequent words"])
chapter.record("words_gain", gains["regression"])
chapter.record("words_neighbor_gain", edge)
say(
    "The regression minus the nearest courses is {edge:+.1%}: {verdict}.",
    edge=edge,
    verdict=edge.verdict(
        "the regression wins", "the nearest courses win", "too close to call"
    ),
)

# %% [markdown]
# Whichever wins that contest, a model **passes** only if it clearly beats the most
# frequent words. One that fails has told us nothing that a glance at the catalog would
# not, so the rest of the chapter shows none of its words.

# %%
enough_subjects = group[results.index].nunique() >= WITNESSES
passed = (gains.map(lambda gain: gain.low) > 0) & enough_subjects
chapter.finding(
    "With a course's description hidden, {ours:.1%} of the words that we guess from "
    "its enrollments are in that description. Guessing the catalog's most common "
    "words gets {plain:.1%}. {verdict}",
    key="words",
    ours=found[better].value,
    plain=found["most frequent words"].value,
    verdict="The gain is clear."
    if passed[better]
    else "That is no clear gain, so guessing words fails here.",
)

# %% [markdown]
# For contrast, here is the flattering evaluation: hide a fifth of the courses at random
# and leave their subjects and their echoes in training. It answers an easier question,
# and partly by copying.

# %%
lucky = np.random.default_rng(chapter.seed).permutation(np.flatnonzero(described))
hidden, seen = lucky[: len(lucky) // 5], lucky[len(lucky) // 5 :]
flattering = bootstrap(
    score(fit(space.unit[seen], bags.used[seen], 0.5, passes), *known, hidden),
    seed=chapter.seed,
)
say("Scored that way, precision is {precision:.1%}.", precision=flattering)

# %% [markdown]
# Set that beside the regression's row in the table above. The model and its settings
# are the same, so any difference comes from the way of testing. Both figures are honest
# answers to some question, but only the first says what to expect for a field that the
# catalog has never described.

# %% [markdown]
# ## Topics

# %%
models = {
    bias: fit(space.unit[described], bags.used[described], bias, passes)
    for bias in (0.5, 1)
}
borrowed = borrow(*known, described, how_many, best_bias)
supplier = models[0.5] if better == "regression" else borrowed
shares = supplier.probabilities(space.unit)
likeliest = top(shares, 20)

# %%
chapter.needs(
    passed[better], "Topics are kept only where guessed words pass their test."
)

# %% [markdown]
# With the test behind us, the models have learned from every description. Each course's
# top 20 words by the better model become its **topics**, which the explorer searches.
#
# A course needs no description of its own to get topics, and one that has a description
# may get words that it does not use. That is the point: a student who searches for a
# word finds the courses that are *about* it, however their authors chose to put it.

# %%
topics = pd.DataFrame(
    {
        "course": courses.index.repeat(likeliest.shape[1]),
        "word": bags.words[likeliest.ravel()],
    }
)
topics["weight"] = np.take_along_axis(shares, likeliest, axis=1).ravel()
topics = topics[topics.weight > 0]
chapter.save("topics", topics)
chapter.export("topics", topics.round(4))
say(
    "The topics of {n:,} courses are in `tables/topics.csv`.", n=topics.course.nunique()
)

# %% [markdown]
# ## Words for subjects

# %%
chapter.resume()
subjects = centroids(space, courses.subject)


def describe(model: WordModel, words: pd.Index, vector: np.ndarray, k: int = 8) -> str:
    """The k most likely words for a vector."""
    return ", ".join(words[top(model.probabilities(vector), k)[0]])


# %%
chapter.needs(
    len(subjects.courses) >= 2 and passed["regression"],
    "It needs two subjects, and a regression that has passed its test.",
)

# %% [markdown]
# A subject's centroid is a vector like any other, although no description belongs to
# it. This is the paper's Table 6, for the example subjects of
# [chapter 04](04_concept_decomposition.ipynb) and the next largest.
#
# Read each row across. The first column should name the subject's everyday business,
# and the second its specialties. A word from another field is not always a mistake,
# since it may say what else this subject's students take.

# %% tags=["word-lists"]
shown = examples(subjects.courses, chapter.settings.examples.subjects, 6)
columns = {
    f"bias {bias}": [describe(model, bags.words, subjects[name]) for name in shown]
    for bias, model in models.items()
}
table(pd.DataFrame(columns, shown), "Words inferred for subjects' centroids.")

# %% [markdown]
# The words at bias 1 are rarer, as the paper notes. That is no finding to replicate:
# the bias is *defined* as extra weight on rare words. What data can tell us is its
# price, which Exercise 4 measures.

# %% [markdown]
# ## Words where there were none
#
# The paper's Table 7 describes three kinds of vector that no description belongs to.
# First come subjects that the model has never read about. A subject's words need a test
# of their own, since a "subject" may be a mixed bag. We score them on each of its
# courses, against the most frequent words.

# %%
unread = {
    name: fold[group == name][0] for name in subjects.courses if name in set(dealt)
}
unread = {name: int(i) for name, i in unread.items() if i in blind}
chapter.needs(len(unread) >= WITNESSES, "It needs ten subjects of three courses each.")

# %% [markdown]
# Each withheld subject gets one list of ten words, from its centroid and the blind
# model of its fold. The subject is now the unit, so a large one counts for no more than
# a small one.


# %%
def subject_gain(
    model: WordModel, centroid: np.ndarray, own: csr_array, commonest: np.ndarray
) -> float:
    """The precision of a subject's words on its own courses, less the baseline's."""
    inferred = top(model.probabilities(centroid))
    return np.mean(precision(inferred, own) - precision(commonest, own))


by_unread = pd.Series(dtype=float)
for name, i in unread.items():
    own = bags.used[tests[i] & (group == name).to_numpy()]
    by_unread[name] = subject_gain(blind[i], subjects[name], own, commonest[i])
readable = clear_gain(by_unread, chapter.seed)
say(
    "Over {n} withheld subjects, precision changes by {gain:+.1%}. {verdict}",
    n=len(by_unread),
    gain=bootstrap(by_unread, seed=chapter.seed),
    verdict=""
    if readable
    else "That is no clear gain, so this fails here, and we show no words.",
)

# %% [markdown]
# Where the test is passed, we show the largest subjects and not the best ones. The last
# column marks those whose words beat the baseline, so that you can see what a failure
# looks like too.

# %% tags=["word-lists"]
if readable:
    largest = by_unread.head(6)
    inferred = pd.DataFrame({"better than frequent words": largest > 0})
    described_as = [
        describe(blind[unread[s]], bags.words, subjects[s]) for s in largest.index
    ]
    inferred.insert(0, "inferred words", described_as)
    table(
        inferred,
        "The largest withheld subjects, by a model that saw none of their text.",
    )

# %% [markdown]
# ## The origin, and differences
#
# The paper also describes the origin, the vector of zeros. It leans toward no course,
# so only the intercepts speak: these are the words that the model offers when it knows
# nothing.

# %%
chapter.needs(passed["regression"], "It needs a regression that has passed its test.")

# %% tags=["word-lists"]
origin = np.zeros(space.vectors.shape[1])
say("The origin's words are: {words}.", words=describe(models[0.5], bags.words, origin))

# %% [markdown]
# They are the catalog's background: what is left to say of a course when nothing sets
# it apart. Any of them that is mere administration belongs under `words.remove`.
#
# Another such vector is the difference of two courses: what does one have that the
# other lacks? We take the courses under `examples.courses` in the settings, then the
# best attended, and compare them two by two. The courses nearest to each difference are
# a second opinion on what it means.


# %%
def difference(
    space: Space, titles: pd.Series, a: str, b: str
) -> tuple[np.ndarray, str]:
    """The direction of a - b, and the other courses that are nearest to it."""
    vector = unit(unit(space[a]) - unit(space[b]))
    return vector, "; ".join(titles[space.nearest(vector, 3, exclude=[a, b]).index])


# %% [markdown]
# We subtract in both directions. If the model is doing its job, the words for $a - b$
# should belong to $a$, those for $b - a$ to $b$, and whatever the two have in common
# should cancel out of both.

# %% tags=["word-lists"]
popular = courses.students[scored].sort_values(ascending=False, kind="stable").index
a, b, c, d = examples(popular, chapter.settings.examples.courses, 4)
lines = []
for pair in [[a, b], [b, a], [c, d], [d, c]]:
    vector, around = difference(space, courses.title, *pair)
    lines.append(
        [*courses.title[pair], describe(models[0.5], bags.words, vector, 6), around]
    )
headings = ["course", "minus", "inferred words", "nearest courses"]
table(pd.DataFrame(lines, columns=headings), "Differences of two courses, both ways.")

# %% [markdown]
# Read such words with care. They say what the students of a course also study, which
# need not be what the course teaches. They can widen a search, but cannot stand in for
# a syllabus.

# %% [markdown]
# ## Summary
#
# - Stems, phrases and the removal of generic words turn catalog text into bags.
# - A multinomial regression maps any vector to words. A higher bias gives rare words
#   more weight.
# - To test it, withhold whole subjects and their echoes, choose the epochs on another
#   fold, and put the most frequent words and the nearest courses' words beside the
#   score.

# %% [markdown]
# ## Exercises

# %%
chapter.resume()

# %% [markdown]
# **Exercise 1.** Work out the second tiny course's targets at bias 0.5 by hand, then
# check them.

# %% tags=["solution"]
table(pd.DataFrame(targets(tiny.used, bias=0.5).toarray(), texts, tiny.words).iloc[[1]])

# %% [markdown] tags=["solution"]
# The weights are $1/\sqrt{2}$ for "cells", 1 for "genes" and $1/2$ for "survey".

# %% [markdown]
# **Exercise 2.** Search by topic. Take the word that is most often a course's first
# topic, and find the courses for which it is most likely although their own text lacks
# it.

# %% tags=["solution"]
column = np.bincount(likeliest[:, 0]).argmax()
likely = courses[["title"]].assign(share=shares[:, column].round(4))
lacking = likely[bags.used[:, [column]].sum(axis=1) == 0]
table(
    lacking.nlargest(5, "share"),
    f"Courses found by a word they do not use: {bags.words[column]}.",
)

# %% [markdown] tags=["solution"]
# These are the courses that a search of the catalog's text would have missed. Read
# their titles and judge how many a student who typed that word would be glad to see.

# %% [markdown]
# **Exercise 3.** Removing generic words took away the baseline's best guesses. Put them
# back and score the model and the most frequent words on one test fold. Which measure
# is nearer to what a reader wants?

# %% tags=["solution"]
train, test = trains[1], tests[1]
unfiltered = fit(space.unit[train], raw.used[train], 0.5, passes)
common = top(raw.used[train & once].sum(axis=0)[None])
print(f"inferred: {score(unfiltered, space.unit, raw.used, test).mean():.2f}")
print(f"most frequent: {precision(common, raw.used[test]).mean():.2f}")

# %% [markdown] tags=["solution"]
# Generic words are often right and never informative, so a method can win on them while
# telling us nothing. A score on words depends on the vocabulary, and compares only with
# scores on the same one.

# %% [markdown]
# **Exercise 4.** What do specific words cost? On one test fold, find the precision and
# the rarity of the inferred words at bias 0, 0.5 and 1.

# %% tags=["solution", "approximate"]
prices = {}
for weight in (0, 0.5, 1):
    biased = fit(space.unit[trains[1]], bags.used[trains[1]], weight, passes)
    ten = top(biased.probabilities(space.unit[tests[1]]))
    right = precision(ten, bags.used[tests[1]])
    prices[f"bias {weight}"] = right.mean(), rarity[ten].mean()
table(pd.DataFrame(prices, ["precision", "rarity (bits)"]).T)

# %% [markdown] tags=["solution"]
# Rarity rises with the bias, and past some point precision pays for it. Which end to
# prefer depends on the use: a search wants rare words, and can bear some wrong ones,
# while a summary for a dean cannot.

# %%
chapter.finish()
