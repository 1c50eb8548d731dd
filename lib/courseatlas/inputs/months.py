"""Month names in other languages, from Babel's locale data."""

import re
import unicodedata
from functools import cache

from courseatlas.languages import CODES

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
WORD = re.compile(r"[^\W\d_]+")
# Croatian names months much as Polish and Czech do, but means others: knowing it keeps a guess from being silent.
LOCALES = [*CODES.values(), "bg", "lv", "sk", "sl", "sr", "sr_Latn", "he", "gl", "ms"]


def bare(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(c))


@cache
def spellings(locale: str) -> dict[str, int]:
    """Each name and abbreviation of a month, and each start of one that no other month shares."""
    from babel import Locale

    data = Locale.parse(locale).months
    forms = [
        data[context][width] for context in ("format", "stand-alone") for width in ("wide", "abbreviated")
    ]
    names = {
        bare(words[-1]): n for form in forms for n, name in form.items() if (words := WORD.findall(name))
    }
    starts: dict[str, set[int]] = {}
    for name, month in names.items():
        for length in range(3, len(name) + 1):
            starts.setdefault(name[:length], set()).add(month)
    return {start: min(months) for start, months in starts.items() if len(months) == 1}


def month_words(words: set[str], language: str | None) -> dict[str, str] | None:
    """Those of the words that are months, in the language that knows most of them. None if two such disagree."""
    readings = {}
    for locale in LOCALES:
        months = spellings(locale)
        readings[locale] = {word: MONTHS[months[bare(word)] - 1] for word in words if bare(word) in months}
    most = max(map(len, readings.values()))
    best = {locale: reading for locale, reading in readings.items() if len(reading) == most}
    if (own := CODES.get(language or "")) in best:
        return best[own]
    first, *others = best.values()
    return first if all(reading == first for reading in others) else None
