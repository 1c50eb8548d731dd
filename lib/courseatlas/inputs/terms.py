"""Terms in time order, and never in alphabetical order by accident."""

import re
from contextlib import suppress

import pandas as pd

from courseatlas import AtlasError
from courseatlas.inputs import values
from courseatlas.inputs.months import MONTHS
from courseatlas.inputs.settings import Source

# The month in which each word's term starts. All of an institution's words must be in one calendar:
# the W of `2023W` follows S where there are two terms, but is January where there is also a fall.
CALENDARS = [
    {4: "s ss sose sommer sommersemester", 10: "w ws wise wintersemester"},
    {2: "fs frühjahrssemester", 9: "hs herbstsemester"},
    {
        1: "w wi wn win wint winter j ja jan january jterm intersession hiver invierno",
        3: "s sp sg spr sprg spring printemps primavera",
        5: "may maymester",
        6: "u su sm sum summ summer été verano",
        9: "f fa fl fal fall au aut autumn automne otoño",
    },
    {month: f"{name} {name[:3]}" for month, name in enumerate(MONTHS, 1)},
]
FILLER = {"semester", "sem", "term", "quarter", "qtr", "session", "trimester", "ay"}
PARTS = {"i": "1", "ii": "2", "iii": "3"}
SENTINELS = {"000000", "999999"}  # Banner's beginning and end of time

Key = tuple[float, ...]


def season_key(term: str, calendar: dict[int, str]) -> Key:
    """(year, month, part) of a term such as `Fall 2019`, `24/SP` or `WiSe 2024/25`; () if it is not one."""
    tokens = [PARTS.get(token, token) for token in re.findall(r"[^\W\d_]+|\d+", term.casefold())]
    word = " ".join(token for token in tokens if token.isalpha() and token not in FILLER)
    years = [int(token) for token in tokens if token.isdigit() and len(token) in (2, 4)]
    parts = [int(token) for token in tokens if token.isdigit() and len(token) not in (2, 4)]
    months = [month for month, words in calendar.items() if word in words.split()]
    if not months or not years or [(later - years[0]) % 100 for later in years[1:]] not in ([], [1]):
        return ()
    year = years[0] + (0 if years[0] > 99 else 1900 if years[0] > 68 else 2000)
    return (year + (len(years) == 2 and months[0] < 8), months[0], *parts)  # 2019-20 starts in late summer


def term_keys(terms: list[str], source: Source) -> list[Key] | None:
    """A sort key for each term, if all are spelled in one way that has a known order."""
    texts = pd.Series(terms, dtype="str")
    if texts.str.fullmatch(r"\d+(\.\d+)?").all():
        # 9 before 10 is fine, but the codes 2237 and 202010 come from different systems.
        widths = {len(term.split(".")[0]) for term in terms if term not in SENTINELS}
        return None if len(widths) > 1 and max(widths) > 4 else [(float(term),) for term in terms]
    for calendar in CALENDARS:
        if all(keys := [season_key(term, calendar) for term in terms]):
            # With no fall to go by, "Winter 2019" may start in January or in October.
            unsure = {key[1] for key in keys} == {1, 6} and not texts.str.contains(r"\d\d[-/]\d\d").any()
            return None if unsure else keys
    with suppress(values.Unreadable):
        return [
            (day,) for day in values.days(texts, values.date_order([texts], source), source, dates_only=True)
        ]
    if texts.str.replace(r"\d+", "0", regex=True).nunique() == 1:
        numbers = [tuple(map(int, re.findall(r"\d+", term))) for term in terms]
        if texts.str.fullmatch(r"\D*(\d{4}([-/]\d{2,4})?(\D+\d\d?)?|\d\d?)").all():  # 2019/20 T2, Term 3
            return list(numbers)
        if texts.str.fullmatch(r"\D*\d\d?\D+\d{4}").all():  # Semester 1 2019
            return [key[::-1] for key in numbers]
    return None


def odd_terms(terms: list[str], source: Source) -> list[str]:
    """The few terms without which the rest have an order."""
    shapes = [re.sub(r"\d", "0", term) for term in terms]
    groups = [[term for term in terms if season_key(term, calendar)] for calendar in CALENDARS]
    groups.append(
        [term for term, shape in zip(terms, shapes, strict=True) if shape == max(shapes, key=shapes.count)]
    )
    usual = max(groups, key=len)
    return (
        [term for term in terms if term not in usual]
        if 2 * len(usual) > len(terms) and term_keys(usual, source)
        else []
    )


def order_terms(
    terms: list[str], listed: list[str], source: Source, table: str = "enrollments"
) -> dict[str, str]:
    """Each term, in time order, with its name. Two spellings of one term share the first one's name."""
    if "" in terms and len(terms) > 1:
        raise AtlasError(f"{table}: some rows have a blank term. Leave them out with `where_not:`.")
    ranks = {term.casefold(): rank for rank, term in enumerate(listed if len(terms) > 1 else terms)}
    if unlisted := [term for term in terms if ranks and term.casefold() not in ranks]:
        raise AtlasError(f"{table}: `terms:` does not list {', '.join(map(repr, unlisted[:8]))}.")
    keys = [(ranks[term.casefold()],) for term in terms] if ranks else term_keys(terms, source)
    if keys is None:
        if odd := odd_terms(terms, source):
            raise AtlasError(
                f"{table}: cannot place the term {', '.join(map(repr, odd[:8]))} among the others. "
                "List all terms under `terms:`, oldest first."
            )
        sample = ", ".join(terms[:8]) + (", ..." if len(terms) > 8 else "")
        raise AtlasError(
            f"{table}: cannot put the terms {sample} in time order. List them under `terms:`, oldest first."
        )
    names: dict[object, str] = {}
    return {term: names.setdefault(key, term) for key, term in sorted(zip(keys, terms, strict=True))}
