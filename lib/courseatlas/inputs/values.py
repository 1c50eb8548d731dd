"""Numbers and dates from text. A spelling that can be read two ways is refused, never guessed."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from courseatlas.inputs.settings import Source

# A time is kept as one number: a day of the course as it is, a date as its ordinal (738,000 or so).
FIRST_DATE = date(1900, 1, 1).toordinal()
EPOCH = date(1970, 1, 1).toordinal()
EXCEL_EPOCH = date(1899, 12, 30).toordinal()
MISSING = ["", "-", "--", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "NaT", "None", "\\N", "?"]

NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
GROUPED = r"[-+]?[1-9]\d{{0,2}}(\{}\d{{3}})+(\{}\d*)?"
STAMP = (
    r"(?i)^(?P<date>.*?)(?:(?:[\s,T]+|\s+at\s+)(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d(?:[.,]\d+)?)?"
    r"[\s\x{202f}]*(?P<half>[ap])?(?:\.?m\.?)?\s*(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?$"
)
WEEKDAY_OR_SUFFIX = r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)"
DAY_FIRST, MONTH_FIRST = "%d/%m/%Y", "%m/%d/%Y"


class Unreadable(ValueError):
    """A value that cannot be read, and what to do about it."""

    def __init__(self, value: str, reason: str) -> None:
        self.value, self.reason = value, reason


def by_value(texts: pd.Series, convert: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Convert each distinct value once."""
    codes, values = pd.factorize(texts)
    return pd.Series(convert(pd.Series(values)).array.take(codes), index=texts.index)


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


def split_stamps(texts: pd.Series) -> pd.DataFrame:
    parts = pc.extract_regex(pa.array(texts.str.replace("\n", " ")), STAMP)
    return pa.table(parts).to_pandas().set_index(texts.index)


def date_order(columns: Iterable[pd.Series], source: Source) -> str:
    """Whether a file puts the day or the month first, reading only as far as needed."""
    if source.time_format:
        return "/".join(re.findall("%[dmY]", source.time_format.replace("%y", "%Y") + "%Y")[:3])
    doubt = None
    for texts in columns:
        dates = (
            split_stamps(texts[texts.str.match(r"(\w+,? )?\d\d?\D")])["date"]
            .str.replace(r"^\D+", "", regex=True)
            .unique()
        )
        dates = [
            text
            for text in dates
            if re.fullmatch(r"\d\d?[-/. ]+\d\d?([-/. ]+\d+|\.)?", text) and not re.fullmatch(NUMBER, text)
        ]
        for text in dates:
            first, second = map(int, re.findall(r"\d+", text)[:2])
            if max(first, second) > 12:
                return DAY_FIRST if first > 12 else MONTH_FIRST
            doubt = doubt or (text if first != second else None)
        if not doubt and not dates and not texts.isin(MISSING).all():
            return ""  # these dates need no order, and any that does is in a second format
    if doubt:
        raise Unreadable(
            doubt, f"may be day or month first; set `time_format: '{DAY_FIRST}'` or '{MONTH_FIRST}'"
        )
    return DAY_FIRST


def local_dates(utc_seconds: pd.Series, zone: str | None) -> pd.Series:
    local = (
        pd.to_datetime(utc_seconds // 1, unit="s", utc=True).dt.tz_convert(zone or "UTC").dt.tz_localize(None)
    )
    return (local - pd.Timestamp(0)).dt.days + EPOCH


def stamps(texts: pd.Series, order: str, source: Source) -> pd.Series:
    """Dates in words or with separators. One with an offset moves to the course's time zone, if that is set."""
    for zone in [None, "UTC"] if source.timezone else [None]:
        with suppress(
            pa.ArrowInvalid
        ):  # ISO times, in which nearly all large logs come, take a tenth of the time
            times = pa.array(texts).cast(pa.timestamp("us", zone)).cast(pa.int64())
            return local_dates(pd.Series(times.to_numpy() // 10**6, texts.index), zone and source.timezone)
    parts = split_stamps(texts)
    days = by_value(parts["date"], lambda dates: dates.map(lambda text: ordinal(text, order, source.year)))
    days = days.astype(float)
    if source.year and len(source.year) == 4:
        months = {date.fromordinal(int(day)).month for day in days.dropna().unique()}
        if {1, 12} <= months and not months & {6, 7}:
            raise Unreadable(texts.iloc[0], "is in a log that spans New Year; set `year:` like 2024/25")
    zoned = parts[parts["zone"] != ""]
    if source.timezone and len(zoned):
        hour, half = zoned["hour"].astype(int), zoned["half"].str.lower()
        hour = hour.where(half == "", hour % 12 + 12 * (half == "p"))
        offset = by_value(zoned["zone"], lambda zones: zones.map(offset_minutes))
        minutes = (days[zoned.index] - EPOCH) * 1440 + hour * 60 + zoned["minute"].astype(int) - offset
        days[zoned.index] = local_dates(minutes * 60, source.timezone)
    return days


def offset_minutes(zone: str) -> int:
    digits = re.sub(r"\D", "", zone).ljust(4, "0")
    return (int(digits[:2]) * 60 + int(digits[2:])) * (-1 if zone[0] == "-" else 1)


def days(texts: pd.Series, order: str, source: Source, dates_only: bool) -> pd.Series:
    """Day numbers as they are, and dates, times, Unix times and spreadsheet serials as ordinals."""
    result = pd.Series(np.nan, index=texts.index)
    if "%y" in (layout := source.time_format or "").lower():
        zoned = "%z" in layout and source.timezone
        layout = layout if zoned else layout.replace("%z", "")
        times = pd.to_datetime(texts, format=layout, errors="coerce", utc=True) - pd.Timestamp(0, tz="UTC")
        result = local_dates(times.dt.total_seconds(), source.timezone if zoned else None).astype(float)
    todo = result.isna() & ~texts.isin(MISSING)
    numeric = todo & texts.str.fullmatch(r"[-+−]?\d+([.,]\d+)?([eE]\+?\d+)?")
    if numeric.any():
        value = np.floor(texts[numeric].str.replace(",", ".").str.replace("−", "-").astype(float))
        result.update(value[value.abs().lt(10_000) & (not dates_only)])
        result.update(value[value.between(20_000, 80_000)] + EXCEL_EPOCH)
        compact = value[value.between(19_000_000, 22_000_000)].astype(int).astype(str)
        result.update(
            compact.map(lambda text: ordinal(f"{text[:4]}-{text[4:6]}-{text[6:]}", "", None)).astype(float)
        )
        for scale in (1, 1e3, 1e6, 1e9):
            result.update(
                local_dates(value[value.between(3e8 * scale, 5e9 * scale)] / scale, source.timezone)
            )
    if (todo & ~numeric).any():
        result.update(stamps(texts[todo & ~numeric], order, source))
    refuse(texts, todo & result.isna(), "is not a date in this file's format; mend it, or set `time_format:`")
    return result
