"""Who took part in which offering, when it ran, and how it ended for them."""

import difflib

import numpy as np
import pandas as pd

from courseatlas import AtlasError
from courseatlas.inputs.settings import Target
from courseatlas.inputs.tables import distinct, refuse_rows, with_defaults
from courseatlas.inputs.values import EPOCH, FIRST_DATE

MARKING_DAYS = 14
OPEN_ENDED = 80_000  # days from 1970; a system's 9999-12-31 is no date


def match_log(people: pd.DataFrame, roster: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The log's people under whichever of their two names the roster knows better, and that name's column."""
    pairs = pd.Index((roster["offering"] + "\n" + roster["learner"]).unique())
    listed = {
        name: pairs.get_indexer(people["offering"] + "\n" + people[name]) >= 0
        for name in ("learner", "alias")
    }
    best = max(listed, key=lambda name: listed[name].sum())
    if not listed[best].any():
        ours, theirs = (", ".join(sorted(set(each["offering"]))[:3]) for each in (people, roster))
        shared = people["offering"].isin(roster["offering"]).any()
        cause = "no learner id" if shared else f"no offering ({ours} against {theirs})"
        raise AtlasError(f"events and outcomes have {cause} in common. Map the same ids with `columns:`.")
    return people.assign(learner=people[best], listed=listed[best]), best


def offerings(given: pd.DataFrame | None, named: set[str], people: pd.DataFrame | None) -> pd.DataFrame:
    """Course, start and end of the offerings that are given, and of those that other tables have `named`."""
    rows = pd.DataFrame({"offering": pd.Series(dtype="str"), "place": ""})
    if given is not None:
        rows = distinct(given, ["offering"])
        if named and named.isdisjoint(rows["offering"]):
            raise AtlasError(
                f"offerings: no row names an offering of the other tables, such as {min(named)!r}."
            )
    rows = with_defaults(rows, course="", start=np.nan, end=np.nan)
    refuse_rows(rows, rows["end"] < rows["start"], "the offering ends before it starts")
    rows = rows.set_index("offering").drop(columns="place")
    rows = rows.reindex(pd.Index(list(dict.fromkeys([*rows.index, *sorted(named)])), name="offering"))
    rows["course"] = rows["course"].astype("str").replace("", None).fillna(rows.index.to_series())
    if people is not None:  # with no start given, day 0 is the first visit of anyone on the roster
        dated = people[people["first"] > FIRST_DATE]
        for visitors in (dated[dated["listed"]], dated):
            rows["start"] = rows["start"].fillna(visitors.groupby("offering")["first"].min())
    for name in ("start", "end"):
        rows[name] = pd.to_datetime((rows[name] - EPOCH).where(lambda days: days < OPEN_ENDED), unit="D")
    return rows


def starts(offerings: pd.DataFrame | None) -> pd.Series:
    """Each offering's day 0, as an ordinal."""
    dates = pd.Series(dtype="datetime64[s]") if offerings is None else offerings["start"]
    return (dates - pd.Timestamp(0)).dt.days + EPOCH


def in_course_days(rows: pd.DataFrame, columns: list[str], starts: pd.Series, strict: bool) -> pd.DataFrame:
    start = rows["offering"].map(starts)
    for name in columns:
        dated = rows[name] > FIRST_DATE
        if strict:
            problem = f"{name} is a date, so `offerings:` must give the offering's start"
            refuse_rows(rows, dated & start.isna(), problem)
        rows[name] = rows[name].mask(dated, rows[name] - start)
    return rows


def among_outcomes(outcomes: pd.Series, names: list[str]) -> pd.Series:
    outcomes = outcomes.str.lower().str.rstrip(".")
    listed = {name.lower().rstrip(".") for name in names}
    found = outcomes.isin(listed)
    for name in listed - set(outcomes.unique()):
        if close := difflib.get_close_matches(name, outcomes[~found].unique(), cutoff=0.8):
            raise AtlasError(f"target.at_risk: no outcome is {name!r}; did you mean {close[0]!r}?")
    return found


def refuse_one_class(rows: pd.DataFrame, column: str) -> None:
    """Early withdrawals in a running offering are one class too, and are no fault."""
    known = rows["at_risk"].notna()
    if rows["at_risk"].nunique() == 1 and known.groupby(rows["offering"]).mean().max() > 0.5:
        values = sorted(set(rows.loc[known, column]))
        seen = ", ".join(values[:8]) if column == "outcome" else f"{values[0]} to {values[-1]}"
        who = "every" if rows["at_risk"].any() else "no"
        raise AtlasError(
            f"outcomes: one class only. `target:` marks {who} learner as at risk; the {column}s are {seen}."
        )


def with_risk(rows: pd.DataFrame, target: Target) -> pd.DataFrame:
    """The roster with `at_risk`, which is unknown while an offering runs."""
    rows = distinct(rows, ["offering", "learner"])
    column = "outcome" if target.at_risk else "grade"
    if column not in rows:
        raise AtlasError(f"outcomes: this `target:` needs the column {column!r}.")
    rows = with_defaults(rows, grade=np.nan, outcome="", joined=np.nan, left=np.nan)
    if target.at_risk:
        at_risk, known = among_outcomes(rows["outcome"], target.at_risk), rows["outcome"] != ""
    else:
        at_risk, known = rows["grade"] < target.grade_below, rows["grade"].notna()
    rows["at_risk"] = at_risk.astype("boolean").where(known)
    refuse_one_class(rows, column)
    return rows


def submissions(rows: pd.DataFrame, starts: pd.Series, strict: bool) -> pd.DataFrame:
    rows = in_course_days(
        with_defaults(rows, mark=np.nan, returned=np.nan), ["day", "returned"], starts, strict
    )
    refuse_rows(rows, rows["returned"] < rows["day"], "the mark is returned before the work is submitted")
    rows["returned"] = rows["returned"].fillna(rows["day"] + MARKING_DAYS)
    return rows[["offering", "learner", "assessment", "day", "mark", "returned"]]
