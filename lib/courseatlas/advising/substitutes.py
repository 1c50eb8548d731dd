"""Courses that look like the same course, by who takes them and by what they say."""

import numpy as np
import pandas as pd

from courseatlas.courses.baselines import shared_students
from courseatlas.courses.space import TIE, Scorer, Space, best, in_order, places
from courseatlas.courses.text import TextIndex
from courseatlas.courses.validation import families, ordered_pairs
from courseatlas.thresholds import JUDGES

Weights = tuple[float, float, float]  # of the cosine, the text and the share of students who passed both
# For each method the weights that validation sets choose among. The first stands if they cannot tell.
CHOICES: dict[str, list[Weights]] = {
    "vectors alone": [(1, 0, 0)],
    "behavior": [(1, 0, -apart) for apart in (3, 1, 0)],
    "text": [(0, 1, 0)],
    "both": [(1, text, -apart) for text in (1, 3) for apart in (3, 1, 0)],
}


class Likeness:
    """`space` says what role a course plays. `language` is the catalog's, or None to leave the text out."""

    def __init__(self, space: Space, rows: pd.DataFrame, courses: pd.DataFrame, language: str | None) -> None:
        self.space, self.courses = space, courses
        # Someone who fails one course may well take its substitute.
        self.shared = shared_students(rows[~rows.failed] if "failed" in rows else rows)
        index = TextIndex(courses, language=language) if language else None
        self.text = index.vectors if index and index.has_words.any() else None
        self.methods = [name for name in CHOICES if self.text is not None or not CHOICES[name][0][1]]

    def scorer(self, rows: np.ndarray, weights: Weights) -> Scorer:
        """The likeness of the courses in these rows to all courses."""
        for_cosine, for_text, for_shared = weights
        size = self.courses.students.to_numpy(np.float32)

        def score(part: slice) -> np.ndarray:
            block = rows[part]
            scores = for_cosine * self.space.unit[block] @ self.space.unit.T
            if self.text is not None and for_text:
                scores += for_text * (self.text[block] @ self.text.T).toarray()
            shared = self.shared[block].toarray() / np.minimum(size[block, None], size)
            return scores + for_shared * shared

        return score

    def substitutes(self, course: str, weights: Weights, k: int = 10) -> pd.Series:
        """The k courses that could best replace this one, with their scores."""
        row = self.space.rows([course])
        chosen, scores = best(self.scorer(row, weights), 1, min(k, len(self.courses) - 1), row[:, None])
        return pd.Series(scores[0], self.courses.index[chosen[0]], float, "score")

    def ranks(self, sets: pd.DataFrame, weights: Weights) -> pd.Series:
        """By set, for each ordered pair: the partner's place among all courses."""
        pairs = ordered_pairs(sets)
        a, b = self.space.rows(pairs.course), self.space.rows(pairs.course_b)
        return pd.Series(places(self.scorer(a, weights), b, a[:, None]), index=pairs.set)

    def choose(self, sets: pd.DataFrame) -> dict[str, Weights]:
        """Each method's weights with the best mean reciprocal rank on these sets, if they are enough to tell."""
        if sets.set.nunique() < JUDGES:
            return {name: CHOICES[name][0] for name in self.methods}

        def merit(weights: Weights) -> float:
            return round((1 / self.ranks(sets, weights)).groupby("set").mean().sum(), 2)

        return {name: max(CHOICES[name], key=merit) for name in self.methods}

    def mutual_pairs(self, weights: Weights, k: int) -> pd.DataFrame:
        """Row numbers a < b of courses that are each among the other's k most alike, likeliest first."""
        rows = np.arange(len(self.courses))
        chosen, scores = best(self.scorer(rows, weights), len(rows), k, exclude=rows[:, None])
        pairs = pd.DataFrame(
            {"a": rows.repeat(chosen.shape[1]), "b": chosen.ravel(), "score": scores.ravel()}
        )
        pairs = pairs.query("score > 0")
        returned = pairs[["b", "a"]].set_axis(["a", "b"], axis=1)
        mutual = pairs.query("a < b").merge(returned)
        order = in_order(np.arange(len(mutual))[None], mutual.score.to_numpy()[None], TIE)[0]
        return mutual.take(order)

    def overlaps(
        self, weights: Weights, sets: pd.DataFrame, relations: pd.DataFrame, k: int = 3
    ) -> pd.DataFrame:
        """The mutual pairs of two known departments that no stated relation joins, one for two families.

        If there is text, a pair must have a word in common.
        """
        pairs, family = self.mutual_pairs(weights, k), families(self.courses, sets)
        a, b = pairs.a.to_numpy(), pairs.b.to_numpy()
        named = self.courses[["title", "department"]].reset_index()
        first, second = (named.take(rows).reset_index(drop=True) for rows in (a, b))
        # This space's cosine stays behind: beside it, the score would give away a count of shared students.
        table = first.add_suffix("_a").join(second.add_suffix("_b")).assign(score=pairs.score.to_numpy())
        if self.text is not None:
            table["text"] = np.ravel(self.text[a].multiply(self.text[b]).sum(axis=1))

        def couples(one: np.ndarray, other: np.ndarray) -> pd.Series:
            return pd.Series(map(frozenset, zip(family[one], family[other], strict=True)), dtype=object)

        found = couples(a, b)
        stated = couples(self.space.rows(relations.course_a), self.space.rows(relations.course_b))
        known = (first.department != "") & (second.department != "")
        new = (family[a] != family[b]) & ~found.isin(stated)
        listed = known & (first.department != second.department) & new & (table.get("text", 1) > 0)
        return table[listed][~found[listed].duplicated()].reset_index(drop=True)
