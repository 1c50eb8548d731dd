"""Terms in time order, and never in alphabetical order by accident."""

import re

import pandas as pd

from courseatlas import AtlasError
from courseatlas.inputs import values
from courseatlas.inputs.settings import Source

SEASONS = {
    1: "wi|win|wint|winter|wn|w|hiver|invierno|j|ja|jterm|intersession",
    3: "sp|spr|sprg|spring|sg|printemps|primavera|fs|frühjahrssemester",
    4: "sose|ss|sommer|sommersemester|maymester",
    6: "su|sum|summ|summer|sm|été|verano",
    9: "f|fa|fal|fall|fl|au|aut|autumn|automne|otoño|hs|herbstsemester",
    10: "wise|ws|wintersemester",
}
MONTH = {word: month for month, words in SEASONS.items() for word in words.split("|")}
MONTHS = "january february march april may june july august september october november december"
MONTH |= {word: n for n, name in enumerate(MONTHS.split(), 1) for word in (name, name[:3])}
FILLER = {"semester", "sem", "term", "quarter", "qtr", "session", "trimester", "ay"}
PARTS = {"i": "1", "ii": "2", "iii": "3"}
SENTINELS = {"000000", "999999"}  # Banner's beginning and end of time


def season_key(term: str) -> tuple[int, ...] | None:
    """(year, month, part) of a term such as `Fall 2019`, `24/SP`, `Summer II 2020` or `WiSe 2024/25`."""
    tokens = [PARTS.get(token, token) for token in re.findall(r"[^\W\d_]+|\d+", term.casefold())]
    words = [token for token in tokens if token.isalpha() and token not in FILLER]
    years = [int(token) for token in tokens if token.isdigit() and len(token) in (2, 4)]
    parts = [int(token) for token in tokens if token.isdigit() and len(token) not in (2, 4)]
    if len(words) != 1 or words[0] not in MONTH or len(years) not in (1, 2):
        return None
    year, month = years[0] + (0 if years[0] > 99 else 1900 if years[0] > 68 else 2000), MONTH[words[0]]
    if len(years) == 2:  # an academic year, which starts in late summer
        if (years[1] - year) % 100 != 1:
            return None
        year += month < 8
    return (year, month, *parts)


def term_keys(terms: list[str], source: Source) -> list[tuple[float, ...]] | None:
    """A sort key for each term, if all are spelled in one way that has a known order."""
    texts = pd.Series(terms, dtype="str")
    if texts.str.fullmatch(r"\d+(\.\d+)?").all() and not source.time_format:
        # 9 before 10 is fine, but the codes 2237 and 202010 come from different systems.
        widths = {len(term.split(".")[0]) for term in terms if term not in SENTINELS}
        return None if len(widths) > 1 and max(widths) > 4 else [(float(term),) for term in terms]
    seasons = [key for term in terms if (key := season_key(term))]
    if len(seasons) == len(terms):
        # A lone winter is January beside a spring, but may start the year where there is only a summer.
        months = {key[1] for key in seasons}
        spans = all(re.search(r"\d\d[-/]\d\d", term) for term in terms)
        return None if months == {1, 6} and not spans else list(seasons)
    shapes = texts.str.replace(r"\d+", "0", regex=True)
    numbered = texts.str.fullmatch(r"\D*(\d{4}([-/]\d{2,4})?(\D+\d\d?)?|\d\d?)").all()
    if numbered and shapes.nunique() == 1:  # 2019-1, 2019/20 S2, Term 3
        return [tuple(map(int, re.findall(r"\d+", term))) for term in terms]
    if shapes.nunique() == 1 and texts.str.fullmatch(r"[^\d]+\d\D+\d{4}").all():  # Semester 1 2019
        return [tuple(map(int, re.findall(r"\d+", term)[::-1])) for term in terms]
    try:
        order = values.date_order([texts], source)
        return [(day,) for day in values.days(texts, order, source, dates_only=True)]
    except values.Unreadable:
        return None


def order_terms(terms: list[str], listed: list[str], source: Source) -> dict[str, str]:
    """Each term, in time order, with its name. Two spellings of one term share the first one's name."""
    if listed:
        keys = [
            [name.casefold() for name in listed].index(term.casefold())
            if term.casefold() in map(str.casefold, listed)
            else None
            for term in terms
        ]
        if unlisted := [term for term, key in zip(terms, keys, strict=True) if key is None]:
            raise AtlasError(f"enrollments: `terms:` does not list {', '.join(map(repr, unlisted[:8]))}.")
    found = [(key,) for key in keys] if listed else [(0,)] if len(terms) == 1 else term_keys(terms, source)
    if found is None:
        sample = ", ".join(terms[:8]) + (", ..." if len(terms) > 8 else "")
        raise AtlasError(
            f"enrollments: cannot put the terms in time order. List them, oldest first: `terms: [{sample}]`."
        )
    names: dict[object, str] = {}
    return {term: names.setdefault(key, term) for key, term in sorted(zip(found, terms, strict=True))}
