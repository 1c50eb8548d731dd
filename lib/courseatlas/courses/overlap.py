"""Courses that look like the same course, by who takes them and by what they say."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from courseatlas.courses.baselines import shared_students
from courseatlas.courses.concepts import families
from courseatlas.courses.semantics import top
from courseatlas.courses.space import Space
from courseatlas.courses.words import stop_words, tokenize

Weights = tuple[float, float, float]  # of the cosine, the text and the share of students who take both
# For each method the weights that validation sets choose among. The first stands if they cannot tell.
CHOICES: dict[str, list[Weights]] = {
    "vectors alone": [(1, 0, 0)],
    "behavior": [(1, 0, -apart) for apart in (0.5, 0, 1)],
    "text": [(0, 1, 0)],
    "both": [(1, text, -apart) for text in (1, 0.3, 3) for apart in (0.5, 0, 1)],
}
CODE = r"\b[A-Z][A-Za-z]+[ _-]?[A-Z]{0,2}\d"


def text_vectors(courses: pd.DataFrame, language: str) -> sparse.csr_array | None:
    """TF-IDF of the words and word pairs in titles and descriptions."""
    stops = stop_words(language) | {"honors", "honours", "online"}  # how a course is taught, not what
    texts = courses.title.mask(courses.title == courses.listing, "") + "\n" + courses.description
    sentences = texts.str.split(r"(?<=[.;])\s|\n", regex=True).explode().astype(str)
    spread = courses.department[sentences.index].groupby(sentences.to_numpy()).transform("nunique")
    # A sentence that names a course gives the answer away. Boilerplate and special topics' text say nothing.
    own = (courses.listing == courses.index)[sentences.index]
    sentences = sentences.where(own & (spread <= 4) & ~sentences.str.contains(CODE), "")

    def terms(text: str) -> list[str]:
        stems = [stem for stem, _ in tokenize(text, language, stops)]
        return [*filter(None, stems), *(f"{a} {b}" for a, b in pairwise(stems) if a and b)]

    bags = [terms(text) for text in sentences.groupby(level=0, sort=False).agg(" . ".join)]
    return TfidfVectorizer(analyzer=list, dtype=np.float32).fit_transform(bags) if any(bags) else None


class Likeness:
    """`language` is that of the catalog, or None to leave the text out."""

    def __init__(self, space: Space, rows: pd.DataFrame, courses: pd.DataFrame, language: str | None) -> None:
        self.space, self.courses, self.shared = space, courses, shared_students(rows)
        self.text = text_vectors(courses, language) if language else None
        self.methods = [name for name in CHOICES if self.text is not None or not CHOICES[name][0][1]]

    def evidence(self, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """In blocks: the given courses, by all courses, by the three things that `Weights` weigh."""
        size = self.courses.students.to_numpy(np.float32)
        for start in range(0, len(rows), 500):
            block = rows[start : start + 500]
            cosine = self.space.unit[block] @ self.space.unit.T
            text = 0 * cosine if self.text is None else (self.text[block] @ self.text.T).toarray()
            both = self.shared[block].toarray() / np.minimum(size[block, None], size)
            yield slice(start, start + 500), np.dstack([cosine, text, both])

    def ranks(self, sets: pd.DataFrame, weights: Weights) -> pd.Series:
        """By set, for each ordered pair: the partner's place among all courses. Ties count against it."""
        pairs = sets.merge(sets, on="set", suffixes=("", "_b")).query("course != course_b")
        a, b, places = self.space.rows(pairs.course), self.space.rows(pairs.course_b), np.zeros(len(pairs))
        for part, evidence in self.evidence(a):
            scores, row = evidence @ np.array(weights, np.float32), np.arange(len(evidence))
            scores[row, a[part]] = -np.inf
            places[part] = (scores >= scores[row, b[part], None] - 1e-6).sum(axis=1)
        return pd.Series(places, index=pairs.set)

    def choose(self, sets: pd.DataFrame) -> dict[str, Weights]:
        """Each method's weights with the best mean reciprocal rank on the validation sets."""
        known = equivalences(sets).query("split == 'validation'")

        def merit(weights: Weights) -> float:
            return round((1 / self.ranks(known, weights)).groupby("set").mean().sum(), 2)

        return {name: max(CHOICES[name], key=merit) for name in self.methods}

    def overlaps(
        self, weights: Weights, sets: pd.DataFrame, relations: pd.DataFrame, k: int = 3
    ) -> pd.DataFrame:
        """Unlisted pairs in different departments, each among the other's k most alike, likeliest first."""
        family, found = families(self.courses, sets), []
        for part, evidence in self.evidence(np.arange(len(family))):
            scores = evidence @ np.array(weights, np.float32)
            np.fill_diagonal(scores[:, part], -np.inf)
            b = top(scores, k)
            row, b = np.arange(len(b)).repeat(b.shape[1]), b.ravel()
            shown = {"cosine": evidence[row, b, 0], "text": evidence[row, b, 1], "score": scores[row, b]}
            found.append(pd.DataFrame({"a": row + part.start, "b": b, **shown}))
        pairs = pd.concat(found).query("score > 0").loc[lambda p: family[p.a] != family[p.b]]
        pairs = pairs.query("a < b").merge(pairs[["b", "a"]].set_axis(["a", "b"], axis=1))
        pairs = pairs.sort_values("score", ascending=False, kind="stable", ignore_index=True)
        named = self.courses[["title", "department"]].reset_index()
        sides = [named.take(pairs[side]).reset_index(drop=True).add_suffix(f"_{side}") for side in "ab"]
        # The score stays behind: beside its other two parts it would give away a count of shared students.
        pairs = pd.concat([*sides, pairs[["cosine"] if self.text is None else ["cosine", "text"]]], axis=1)
        stated = {frozenset(pair) for pair in zip(relations.course_a, relations.course_b, strict=True)}
        new = [frozenset(pair) not in stated for pair in zip(pairs.course_a, pairs.course_b, strict=True)]
        return pairs[(pairs.department_a != pairs.department_b) & np.array(new, bool)].reset_index(drop=True)


def equivalences(sets: pd.DataFrame) -> pd.DataFrame:
    """The credit-equivalent sets or, for want of any, the cross-listed ones."""
    return sets[sets.kind == "equivalent"] if (sets.kind == "equivalent").any() else sets
