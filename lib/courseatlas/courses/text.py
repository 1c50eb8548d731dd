"""How alike two courses are by what the catalog says of them."""

from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from courseatlas.courses.space import Scorer
from courseatlas.courses.words import stop_words, tokenize

CODE = r"\b[A-Z][A-Za-z]+[ _-]?[A-Z]{0,2}\d"
NUMBER = r"^\D+(\d{1,4})[A-Za-z]{0,3}$"
MOST_DEPARTMENTS = 4  # a sentence that more of them repeat is boilerplate
# What a gap in level, and unlike departments, cost. Chosen on half of Illinois's departments.
CONTEXT = (2.0, 0.5)


def own_descriptions(courses: pd.DataFrame) -> pd.Series:
    """Without boilerplate, and without sentences that name a course, which would give an answer away."""
    sentences = courses.description.str.split(r"(?<=[.;])\s|\n", regex=True).explode().astype(str)
    spread = courses.department[sentences.index].groupby(sentences.to_numpy()).transform("nunique")
    kept = sentences.where((spread <= MOST_DEPARTMENTS) & ~sentences.str.contains(CODE), "")
    return (kept + " ").groupby(level=0, sort=False).sum().str.strip()


def terms(text: str, language: str, stops: set[str]) -> list[str]:
    """Stems. In a script without spaces, pairs of characters stand in for words."""
    stems = [stem for stem, _ in tokenize(text, language, stops)]
    return [*filter(None, stems), *(a + b for a, b in pairwise(stems) if len(a) == len(b) == 1)]


class TextIndex:
    """TF-IDF vectors for the courses of one catalog, or of several in turn. A title counts twice."""

    def __init__(self, *catalogs: pd.DataFrame, language: str = "english") -> None:
        self.catalogs, self.language = catalogs, language
        self.stops = stop_words(language) | {"honors", "honours", "online"}  # how it is taught, not what
        bags = [terms(text, language, self.stops) for each in catalogs for text in self.texts(each)]
        self.has_words = np.array([bool(bag) for bag in bags])
        self.tfidf = TfidfVectorizer(analyzer=list, sublinear_tf=True, dtype=np.float32)
        self.tfidf.fit([*bags, [""]])  # it refuses to learn no word at all
        self.vectors = sparse.csr_array(self.tfidf.transform(bags))

    @staticmethod
    def texts(courses: pd.DataFrame) -> pd.Series:
        """An id in place of a title says nothing, and nor does the catch-all text of a split special topic."""
        title = courses.title.mask(courses.title == courses.index, "")
        texts = title + " . " + title + " . " + own_descriptions(courses)
        return texts.where(courses.get("listing", courses.index) == courses.index, "")

    def cosines(self, paragraph: str) -> np.ndarray:
        """Of any text with each course."""
        vector = self.tfidf.transform([terms(paragraph, self.language, self.stops)])
        return self.vectors @ vector.toarray()[0]

    @cached_property
    def levels(self) -> np.ndarray:
        """How far up its catalog's numbering each course is, from 0 to 1. NaN if its id does not say."""
        numbers = [each.index.to_series().str.extract(NUMBER)[0].astype(float) for each in self.catalogs]
        return np.concatenate([each.rank(pct=True) for each in numbers], dtype=np.float32)

    @cached_property
    def departments(self) -> tuple[np.ndarray, sparse.csr_array]:
        """Each course's department as a number, and each department's mean text."""
        names = pd.concat([f"{n} " + each.department for n, each in enumerate(self.catalogs)])
        codes = pd.factorize(names)[0]
        members = sparse.csr_array((np.ones(len(codes), np.float32), (codes, np.arange(len(codes)))))
        return codes, normalize(members @ self.vectors)

    def scorer(self, rows: np.ndarray, columns: np.ndarray, context: tuple[float, float] = CONTEXT) -> Scorer:
        """The cosine of the words, lowered by a gap in level and by how unlike the two departments are."""
        words, (department, fields) = self.vectors[columns].T.tocsr(), self.departments

        def score(part: slice) -> np.ndarray:
            found = (self.vectors[rows[part]] @ words).tocoo()
            a, b = rows[part][found.row], columns[found.col]
            gap = np.nan_to_num(np.abs(self.levels[a] - self.levels[b]))
            unlike = 1 - (fields[department[rows[part]]] @ fields.T).toarray()[found.row, department[b]]
            found.data *= np.exp(-context[0] * gap - context[1] * unlike)
            return found.toarray()

        return score
