"""Numbers and dates from text. A spelling that can be read two ways is refused, never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from courseatlas.inputs.months import MONTHS, WORD, month_words
from courseatlas.inputs.settings import Source

# A day is one number: a day of the course as it is, a date as its ordinal (738,000 or so).
# A moment is that in milliseconds, plus the local time of day.
DAY = 86_400_000
FIRST_DATE = date(1900, 1, 1).toordinal()
EPOCH = date(1970, 1, 1).toordinal()
EXCEL_EPOCH = date(1899, 12, 30).toordinal()
MISSING = ["", "-", "--", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "NaT", "None", "\\N", "?"]

NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
GROUPED = r"[-+]?[1-9]\d{{0,2}}(\{}\d{{3}})+(\{}\d*)?"
# A time is cut at its first colon. Either half repeats, even where whole times do not.
UP_TO_HOUR = r"(?i)^(?P<date>.*?)(?:[\s,T]+|\s+at\s+)(?P<hour>\d\d?)$"
FROM_MINUTE = (
    r"(?i)^(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?)?)?[\s\x{202f}]*"
    r"(?:(?P<half>[ap])(?:\.?\s?m\.?)?|Uhr|h)?\s*(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$"
)
DOTTED_CLOCK = r"^(.*\d.*\d),? (?:klo? |kl\. )?(\d\d?)[.h](\d\d)(?:\.(\d\d))?$"  # 10.15.30 and 10h15
WEEKDAY_OR_SUFFIX = r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)"
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
ENGLISH = [*MONTHS, *WEEKDAYS, "st", "nd", "rd", "th"]
DAY_FIRST, MONTH_FIRST = "%d/%m/%Y", "%m/%d/%Y"


class Unreadable(ValueError):
    """A value that cannot be read, and what to do about it."""

    def __init__(self, value: str, reason: str) -> None:
        self.value, self.reason = value, reason


def refuse(texts: pd.Series, bad: pd.Series, reason: str) -> None:
    if bad.any():
        raise Unreadable(texts[bad].iloc[0], reason)


def numbers(texts: pd.Series, decimal: str | None = None, whole: bool = False) -> pd.Series:
    """Floats, with either decimal mark. In a column of whole numbers, 1,234 can only be 1234."""
    tidy = texts.str.normalize("NFKC").str.replace("[\\s\xa0\u202f%'’]", "", regex=True).str.replace("−", "-")
    readings = []
    for point, group in [(".", ","), (",", ".")]:
        grouped = tidy.str.fullmatch(GROUPED.format(group, point))
        bare = (
            tidy.where(~grouped, tidy.str.replace(group, "")).str.replace(group, "x").str.replace(point, ".")
        )
        values = bare.where(bare.str.fullmatch(NUMBER)).astype(float)
        if decimal in (None, point):
            readings.append(values.where(values % 1 == 0) if whole else values)
    unread = [values.isna() & ~texts.isin(MISSING) for values in readings]
    fitting = [values for values, bad in zip(readings, unread, strict=True) if not bad.any()]
    if not fitting:
        refuse(texts, min(unread, key=sum), "is not a whole number" if whole else "is not a number")
    differ = (fitting[0] - fitting[-1]).abs() > 0
    refuse(texts, differ, "can be read two ways; set `decimal: '.'` or `decimal: ','`")
    return fitting[0]


@lru_cache(1 << 16)
def ordinal(text: str, order: str, year: str | None) -> float:
    """A date without a time of day. `order` only matters when it is all numbers and its year comes last."""
    parts = re.findall(r"[^\W\d_]+|\d+", re.sub(WEEKDAY_OR_SUFFIX, "", text))
    if "年" in text or "년" in text:  # year, month and day, even if the year has two digits
        parts, order = [part for part in parts if part.isdigit()], "%Y/%m/%d"
    parts = [part[:3] for part in parts if part.isalpha()] + [part for part in parts if not part.isalpha()]
    if len(parts) == 2 and parts[1].isdigit() and len(parts[1]) <= 2 and len(parts[0]) <= 3:
        if year is None:
            raise Unreadable(text, "has no year; set `year:`")
        first = int(year[:4])
        found = ordinal(f"{' '.join(parts)} {first}", order, None)
        if len(year) > 4 and not found >= date(first, 8, 1).toordinal():  # a school year starts in August
            return ordinal(f"{' '.join(parts)} {first + 1}", order, None)
        return found
    if len(parts) != 3:
        return np.nan
    if parts[0].isalpha():
        layout = "%b/%Y/%d" if len(parts[1]) == 4 else "%b/%d/%Y"
    else:
        layout = "%Y/%m/%d" if len(parts[0]) == 4 else order
    try:
        short = all(len(part) < 4 for part in parts)
        return datetime.strptime("/".join(parts), layout.replace("%Y", "%y") if short else layout).toordinal()
    except ValueError:
        return np.nan


def in_english(dates: pd.Series, language: str | None) -> pd.Series:
    """Dates with the month in English. Other foreign words, such as weekdays, are dropped."""
    words = {word for text in dates for word in WORD.findall(text)}
    if all(any(name.startswith(word.lower()) for name in ENGLISH) for word in words):
        return dates
    months = month_words(words, language)
    if months is None:
        raise Unreadable(dates.iloc[0], "names its month in one of several languages; set `language:`")

    def translated(text: str) -> str:
        named = [months[word] for word in WORD.findall(text) if word in months]
        return " ".join([named[-1], *re.findall(r"\d+", text)]) if named else text

    return dates.map(translated)


def halves(texts: pd.Series) -> list[tuple[np.ndarray, pd.DataFrame]]:
    """For the date with the hour, and for the rest: each text's number among the distinct ones, and their parts."""
    column = pa.array(texts, pa.large_string())
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if not pc.all(pc.match_substring(column, ":")).as_py():
        column = pc.replace_substring_regex(column, DOTTED_CLOCK, r"\1 \2:\3:\4")
        midnight = pc.utf8_replace_slice(column, 1 << 30, 1 << 30, " 0:00")
        column = pc.if_else(pc.match_substring(column, ":"), column, midnight)
    cut = pc.split_pattern(column, ":", max_splits=1)
    found = []
    for position, pattern in enumerate([UP_TO_HOUR, FROM_MINUTE]):
        half = pc.list_element(cut, position).dictionary_encode()
        parts = pa.table(pc.extract_regex(half.dictionary, pattern)).to_pandas()
        found.append((half.indices.to_numpy(), parts))
    return found


def date_order(columns: Iterable[pd.Series], source: Source) -> str:
    """Whether a file puts the day or the month first, reading only as far as needed."""
    if source.time_format:
        return "/".join(re.findall("%[dmY]", source.time_format.replace("%y", "%Y") + "%Y")[:3])
    doubt = None
    for texts in columns:
        dates = halves(texts[texts.str.match(r"(\w+,? )?\d\d?\D")])[0][1]["date"].dropna()
        dates = dates.str.replace(r"^\D+", "", regex=True).drop_duplicates()
        dates = dates[
            dates.str.fullmatch(r"\d\d?[-/. ]+\d\d?([-/. ]+\d+|\.)?") & ~dates.str.fullmatch(NUMBER)
        ]
        proofs = {}
        for text in dates:
            possible = [order for order in (DAY_FIRST, MONTH_FIRST) if ordinal(text, order, "2000") > 0]
            if len(possible) == 1:
                proofs[possible[0]] = text
            elif possible and len(set(map(int, re.findall(r"\d+", text)[:2]))) > 1:
                doubt = doubt or text
        if len(proofs) > 1:
            raise Unreadable(
                proofs[MONTH_FIRST], f"and {proofs[DAY_FIRST]!r} are in two formats; export them again"
            )
        if proofs:
            return next(iter(proofs))
        if not doubt and dates.empty and not texts.head(1000).isin(MISSING).all():
            return ""  # these dates need no order, and any that does is in a second format
    if doubt:
        raise Unreadable(
            doubt, f"may be day or month first; set `time_format: '{DAY_FIRST}'` or '{MONTH_FIRST}'"
        )
    return DAY_FIRST


def local(unix: np.ndarray, zone: str | None) -> np.ndarray:
    """Moments from milliseconds since 1970 in UTC."""
    if zone not in (None, "UTC"):
        known = np.abs(unix) < 9e12  # pandas' range, which also leaves out NaN
        times = pd.DatetimeIndex(unix[known].astype("int64").view("datetime64[ms]"), tz="UTC")
        unix = unix.astype(float)
        unix[known] = times.tz_convert(zone).tz_localize(None).asi8
    return unix + float(EPOCH * DAY)


def iso_moments(texts: pd.Series, zone: str | None) -> np.ndarray | None:
    """ISO times, in which nearly all large logs come, take a tenth of the time of any other."""
    column = pa.array(texts)
    # With no zone to move to, a time keeps the date that it shows.
    for zoned in [False, True] if zone or texts.str.endswith("Z").all() else [False]:
        with suppress(pa.ArrowInvalid):
            kind = pa.timestamp("ns", "UTC" if zoned else None)
            column[:1].cast(kind)  # Arrow would try every text before it failed
            return local(column.cast(kind).cast(pa.int64()).to_numpy() // 10**6, zone if zoned else None)
    return None


def offset_minutes(zone: str) -> int:
    digits = re.sub(r"\D", "", zone).ljust(4, "0")
    return (int(digits[:2]) * 60 + int(digits[2:])) * (-1 if zone[0] == "-" else 1)


def written_moments(texts: pd.Series, order: str, source: Source) -> np.ndarray:
    """Dates in words or with separators. One with an offset moves to the course's time zone, if that is set."""
    (early, dates), (late, clocks) = halves(texts)
    names = dates["date"].dropna().drop_duplicates()
    ordinals = in_english(names, source.language).map(lambda text: ordinal(text, order, source.year))
    if source.year and len(source.year) == 4:
        months = {date.fromordinal(int(day)).month for day in ordinals.dropna()}
        if {1, 12} <= months and not months & {6, 7}:
            raise Unreadable(texts.iloc[0], "is in a log that spans New Year; set `year:` like 2024/25")
    day = dates["date"].map(dict(zip(names, ordinals, strict=True))).to_numpy(float)[early]
    hour = dates["hour"].astype(float).where(lambda hours: hours < 24).to_numpy()[early]
    half = clocks["half"].str.lower().map({"a": 0, "p": 12}).to_numpy(float)[late]
    hour = np.where(np.isnan(half), hour, hour % 12 + half)
    seconds = 60 * clocks["minute"].astype(float) + clocks["second"].replace("", "0").str.replace(
        ",", "."
    ).astype(float)
    found = day * DAY + hour * 3_600_000 + np.floor(1000 * seconds.to_numpy() + 1e-6)[late]
    if source.timezone:
        zones = clocks["zone"].replace("", None)
        offset = zones.map({zone: offset_minutes(zone) for zone in zones.dropna().unique()}).to_numpy(float)[
            late
        ]
        zoned = ~np.isnan(offset)
        found[zoned] = local(found[zoned] - EPOCH * DAY - 60_000 * offset[zoned], source.timezone)
    return found


def numbered_moments(texts: pd.Series, zone: str | None, dates_only: bool) -> np.ndarray:
    """Day numbers, spreadsheet serials, 20240131, and Unix times from seconds down to nanoseconds."""
    value = texts.str.replace(",", ".").str.replace("−", "-").astype("float64[pyarrow]").to_numpy(float)
    found = np.where((np.abs(value) < 10_000) & (not dates_only), np.floor(value) * DAY, np.nan)
    serial, compact = (value >= 20_000) & (value <= 80_000), (value >= 19e6) & (value <= 22e6)
    found[serial] = np.round(value[serial] * 86_400) * 1000 + EXCEL_EPOCH * DAY
    digits = map(str, value[compact].astype(int))
    found[compact] = [ordinal(f"{text[:4]}-{text[4:6]}-{text[6:]}", "", None) * DAY for text in digits]
    for per_second in (1, 1e3, 1e6, 1e9):
        unix = (value >= 3e8 * per_second) & (value <= 5e9 * per_second)
        found[unix] = local(np.floor(value[unix] * (1000 / per_second)), zone)
    return found


def moments(texts: pd.Series, order: str, source: Source, dates_only: bool) -> pd.Series:
    """NaN where a text is blank or cannot be read."""
    found = np.full(len(texts), np.nan)
    if "%y" in (layout := source.time_format or "").lower():
        zoned = "%z" in layout and source.timezone
        layout = layout if zoned else layout.replace("%z", "")
        times = pd.to_datetime(texts, format=layout, errors="coerce", utc=True) - pd.Timestamp(0, tz="UTC")
        found = local(
            np.floor(times.dt.total_seconds().to_numpy() * 1000), source.timezone if zoned else None
        )
    elif (iso := iso_moments(texts, source.timezone)) is not None:
        return pd.Series(iso, texts.index)
    todo = np.isnan(found) & ~texts.isin(MISSING).to_numpy()
    numeric = todo & texts.str.fullmatch(r"[-−]?\d+([.,]\d+)?([eE]\+?\d+)?|\+\d+").to_numpy()
    if numeric.any():
        found[numeric] = numbered_moments(texts[numeric], source.timezone, dates_only)
    if (written := todo & ~numeric).any():
        found[written] = written_moments(texts[written], order, source)
    return pd.Series(found, texts.index)


def days(texts: pd.Series, order: str, source: Source, dates_only: bool) -> pd.Series:
    """Day numbers as they are, and dates, times, Unix times and spreadsheet serials as ordinals."""
    found = moments(texts, order, source, dates_only)
    refuse(
        texts,
        found.isna() & ~texts.isin(MISSING),
        "is not a date in this file's format; mend it, or set `time_format:`",
    )
    return found // DAY


def numbers_among(texts: pd.Series) -> pd.Series:
    """For a column that may hold words as well: its numbers, and NaN for the rest."""
    return pd.to_numeric(texts.str.replace(",", ".").str.rstrip("% "), errors="coerce")
