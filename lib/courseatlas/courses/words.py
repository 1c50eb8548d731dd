"""Catalog text to bags of words: stop words out, stems, phrases."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
import snowballstemmer
import stopwordsiso
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from courseatlas.languages import CODES, STEMMED

UNSPACED = "\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff"  # Thai, kana, Han
MARKS = "\u0300-\u036f\u05b0-\u05c7\u064b-\u065f\u0900-\u0963\u0971-\u0dff"  # vowel signs, which \w lacks
# One character of a script without spaces, or a word, or any other sign, which ends a phrase.
TOKEN = re.compile(rf"([{UNSPACED}])|((?:[^\W\d_{UNSPACED}]|[{MARKS}])+)|[^\s-]")
GAP = ("", "")
Token = tuple[str, str]  # stem, and the form it was written in


@dataclass(frozen=True, eq=False)
class Bags:
    """Which courses (rows) use which words (columns, named by their most common written form)."""

    words: pd.Index
    stems: pd.Index
    used: csr_array

    def without(self, dropped: np.ndarray) -> "Bags":
        return Bags(self.words[~dropped], self.stems[~dropped], self.used[:, ~dropped])


@cache
def stemmer(language: str) -> Callable[[str], str]:
    return cache(snowballstemmer.stemmer(language).stemWord) if language in STEMMED else str


def stop_words(language: str) -> set[str]:
    if language == "english":  # the ISO list drops "computer", "information" and "world"
        return set(ENGLISH_STOP_WORDS) - {"system", "fire", "interest"}
    return stopwordsiso.stopwords(CODES.get(language, ""))


def tokenize(text: str, language: str, stops: Collection[str] = ()) -> list[Token]:
    """Stemmed words and single unspaced characters, with a gap for each stop word, digit or sign."""
    stem = stemmer(language)
    return [
        (sign, sign) if sign else (stem(word), word) if len(word) > 1 and word not in stops else GAP
        for sign, word in TOKEN.findall(unicodedata.normalize("NFKC", text).lower())
    ]


def join(first: str, second: str) -> str:
    return first + ("" if re.match(f"[{UNSPACED}]{{2}}", first[-1] + second[0]) else " ") + second


def join_phrases(texts: list[list[Token]], fewest: int, threshold: float) -> list[list[Token]]:
    """Join neighbors that occur together `fewest` times, with normalized mutual information over `threshold`.

    Where two such pairs overlap, the stronger wins.
    """
    singles = Counter(stem for text in texts for stem, _ in text)
    total = singles.total()
    strength = {
        (a, b): math.log(n * total / (singles[a] * singles[b])) / math.log(total / n)
        for (a, b), n in Counter((a[0], b[0]) for text in texts for a, b in pairwise(text)).items()
        if a and b and n >= fewest
    }
    joined = []
    for text in texts:
        text, bonds = list(text), [strength.get((a[0], b[0]), -1) for a, b in pairwise(text)]
        free = [True] * len(text)
        for _, i in sorted((-bond, i) for i, bond in enumerate(bonds) if bond > threshold):
            if free[i] and free[i + 1]:
                text[i] = join(text[i][0], text[i + 1][0]), join(text[i][1], text[i + 1][1])
                free[i], free[i + 1], text[i + 1] = False, False, GAP
        joined.append([token for token, alone in zip(text, free, strict=True) if alone or token != GAP])
    return joined


def stems_of(phrases: Iterable[str], language: str) -> set[str]:
    """The stems under which words or phrases from the settings stand in a bag."""
    stemmed = (" ".join(stem for stem, _ in tokenize(phrase, language) if stem) for phrase in phrases)
    return {re.sub(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])", "", stem) for stem in stemmed}


def make_bags(
    texts: Iterable[str], language: str, keep: Collection[str] = (), fewest: int = 2, most: int = 3000
) -> Bags:
    """Bags of the `most` common words that `fewest` different texts use. `keep` overrules the stop words."""
    rows, distinct = pd.factorize(pd.Series(list(texts), dtype=str))
    unspaced = language in {"chinese", "japanese", "thai"}
    stops = stop_words(language) | (stop_words("english") if unspaced else set())
    stops -= {word.lower() for word in keep}
    tokens = [tokenize(text, language, stops) for text in distinct]
    # Without spaces the first round has to find the words themselves, which are looser than phrases.
    for threshold in (0.25, 0.5) if unspaced else (0.55, 0.55):
        tokens = join_phrases(tokens, 4, threshold)
    tokens = [[(stem, form) for stem, form in text if len(form) > 1 and form not in stops] for text in tokens]
    forms = Counter(token for text in tokens for token in text)
    written = {stem: form for (stem, form), _ in reversed(forms.most_common())}
    counts = Counter(stem for text in tokens for stem in sorted({stem for stem, _ in text}))
    stems = sorted(stem for stem, n in counts.most_common(most) if n >= fewest)
    used = csr_array((len(tokens), 0), dtype=np.float32)
    if stems:
        counter = CountVectorizer(analyzer=dict, vocabulary=stems, binary=True, dtype=np.float32)
        used = csr_array(counter.transform(tokens))
    return Bags(
        pd.Index([written[stem] for stem in stems], dtype=str), pd.Index(stems, dtype=str), used[rows]
    )
