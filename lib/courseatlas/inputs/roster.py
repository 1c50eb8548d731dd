"""Who took part in which offering, when it ran, and how it ended for them."""

import difflib

import numpy as np
import pandas as pd

from courseatlas import AtlasError
from courseatlas.inputs.ids import loose_key
from courseatlas.inputs.settings import Target
from courseatlas.inputs.statuses import WORDS
from courseatlas.inputs.tables import distinct, refuse_rows, with_defaults
from courseatlas.inputs.values import EPOCH, FIRST_DATE, MISSING, numbers_among

MARKING_DAYS = 14
WITHDRAWN = r"withdr|drop|cancel|^(?:un|de)-?(?:enrol|regist)"
OPEN_ENDED = 80_000  # days from 1970; a system's 9999-12-31 is no date


def with_ids(people: pd.DataFrame) -> pd.Series:
    """The log's learners. A row that gives only a name goes to the one id with that name, if there is one."""
    named = people[(people["alias"] != "") & (people["alias"] != people["learner"])]
    learners = people["learner"].copy()
    if named.empty:
        return learners
    for key in (["offering", "alias"], ["alias"]):
        ids = named.groupby(key)["learner"].agg(["first", "nunique"])
        found = people[key].join(ids["first"][ids["nunique"] == 1], on=key)["first"]
        learners = learners.mask((learners == people["alias"]) & found.notna(), found)
    return learners


def on_roster(offerings: pd.Series, learners: pd.Series, roster: pd.DataFrame) -> np.ndarray:
    pairs = pd.Index((roster["offering"] + "\n" + roster["learner"]).unique())
    return pairs.get_indexer(offerings + "\n" + learners) >= 0


def as_roster_knows_them(people: pd.DataFrame, roster: pd.DataFrame) -> pd.Series:
    """The log's learners by id or by their other name, whichever matches more of the roster."""
    choices = [people["learner"], people["alias"].replace("", None).fillna(people["learner"])]
    roster = roster.assign(learner=loose_key(roster["learner"], "learner"))
    by_id, by_name = (on_roster(people["offering"], loose_key(each, "learner"), roster) for each in choices)
    if by_name.sum() <= by_id.sum():
        return choices[0]
    ids = (
        people[by_name & (people["alias"] != people["learner"])]
        .groupby(["offering", "alias"])["learner"]
        .nunique()
    )
    for offering, _ in ids.index[ids > 1]:
        raise AtlasError(
            f"events: two people in {offering} share a name that is on the roster. List learners by id."
        )
    return choices[1]


def refuse_strangers(people: pd.DataFrame, roster: pd.DataFrame) -> None:
    if not people["listed"].any():
        ours, theirs = (", ".join(sorted(set(each["offering"]))[:3]) for each in (people, roster))
        shared = people["offering"].isin(roster["offering"]).any()
        cause = "no learner id" if shared else f"no offering ({ours} against {theirs})"
        raise AtlasError(f"events and outcomes have {cause} in common. Map the same ids with `columns:`.")


def offerings(given: pd.DataFrame | None, named: set[str], people: pd.DataFrame | None) -> pd.DataFrame:
    """Course, start and end of the offerings that are given, and of those that other tables have `named`."""
    rows = pd.DataFrame({"offering": pd.Series(dtype="str"), "place": ""})
    if given is not None:
        rows = distinct(given, ["offering"])
        if named and named.isdisjoint(rows["offering"]):
            raise AtlasError(
                f"offerings: no row names an offering of the other tables, such as {min(named)!r}."
            )
    rows = with_defaults(rows, course="", start=np.nan, end=np.nan, pass_mark=np.nan)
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


def among(outcomes: pd.Series, names: list[str]) -> pd.Series:
    return outcomes.str.lower().str.rstrip(".").isin([name.lower().rstrip(".") for name in names])


def refuse_misspelled(outcomes: pd.Series, target: Target) -> None:
    others = outcomes[~among(outcomes, target.at_risk + target.not_at_risk)].str.lower().unique()
    for name in target.at_risk:
        if not among(outcomes, [name]).any() and (
            close := difflib.get_close_matches(name.lower(), others, cutoff=0.8)
        ):
            raise AtlasError(f"target.at_risk: no outcome is {name.lower()!r}; did you mean {close[0]!r}?")


def refuse_one_class(rows: pd.DataFrame, column: str) -> None:
    """Early withdrawals in a running offering are one class too, and are no fault."""
    known = rows["at_risk"].notna()
    if rows["at_risk"].nunique() == 1 and known.groupby(rows["offering"]).mean().max() > 0.5:
        values = rows.loc[known, column]
        seen = (
            ", ".join(sorted(set(values))[:8]) if column == "outcome" else f"{values.min()} to {values.max()}"
        )
        who = "every" if rows["at_risk"].any() else "no"
        raise AtlasError(
            f"outcomes: one class only. `target:` marks {who} learner as at risk; the {column}s are {seen}."
        )


def by_grade(rows: pd.DataFrame, target: Target, pass_marks: pd.Series) -> pd.Series:
    """A word in place of a grade, or an outcome listed as at risk, overrules the pass mark."""
    words = rows["grade_word"]
    unplaced = (words != "") & ~among(words, target.at_risk + target.not_at_risk)
    refuse_rows(
        rows,
        unplaced,
        f"the grade {', '.join(map(repr, words[unplaced].unique()[:8]))} is not a number. List it under "
        "target.at_risk or target.not_at_risk, or read letter grades with `columns: {outcome: grade}`",
    )
    mark = rows["offering"].map(pass_marks).astype(float).fillna(target.grade_below)
    at_risk = (rows["grade"] < mark).astype("boolean").where(rows["grade"].notna())
    # Once those who stayed have grades, someone who left without one has not passed.
    gone = rows["withdrew"] | rows["left"].notna()
    has_grade = rows["grade"].notna().astype(float).where(~gone)
    graded = has_grade.groupby(rows["offering"]).transform("mean") > 0.5
    at_risk = at_risk.mask(gone & graded & at_risk.isna(), True)
    at_risk = at_risk.mask(among(words, target.not_at_risk), False)
    at_risk = at_risk.mask(gone & rows["grade"].isna() & among(rows["outcome"], target.not_at_risk), False)
    return at_risk.mask(among(words, target.at_risk) | among(rows["outcome"], target.at_risk), True)


def has_withdrawn(rows: pd.DataFrame) -> pd.Series:
    """Whether the outcome, or a word in place of the grade, says that the learner has left."""
    words = [rows[name] for name in ("outcome", "grade_word")]
    said = [
        among(each, WORDS["withdrawal_grades"]) | each.str.contains(WITHDRAWN, case=False) for each in words
    ]
    return said[0] | said[1]


def with_risk(rows: pd.DataFrame, target: Target | None, pass_marks: pd.Series) -> pd.DataFrame:
    """The roster with `at_risk`, which is unknown while an offering runs."""
    # Of two advisers, or two spellings of a name, the first stands.
    rows = distinct(
        rows.drop_duplicates(rows.columns.difference(["place", "name", "adviser"])), ["offering", "learner"]
    )
    column = "outcome" if target is None or target.grade_below is None else "grade"
    if target and column not in rows:
        raise AtlasError(f"outcomes: this `target:` needs the column {column!r}. Map it with `columns:`.")
    if target and pass_marks.notna().any() and column == "outcome":
        raise AtlasError("offerings: a pass_mark needs `grade_below` in the `target:`.")
    texts = dict.fromkeys(["grade_word", "outcome", "name", "adviser"], "")
    rows = with_defaults(rows, grade=np.nan, joined=np.nan, left=np.nan, **texts)
    rows["adviser"] = rows["adviser"].groupby(rows["adviser"].str.casefold()).transform("first")
    rows["withdrew"] = has_withdrawn(rows)
    if target is None:
        if (~rows["withdrew"] & (rows["grade"].notna() | (rows["outcome"] + rows["grade_word"] != ""))).any():
            raise AtlasError("outcomes need a `target:`, such as {at_risk: [Fail]} or {grade_below: 60}")
        return rows.assign(at_risk=pd.Series(pd.NA, rows.index, "boolean"))
    refuse_misspelled(rows["outcome"], target)
    if column == "grade":
        rows["at_risk"] = by_grade(rows, target, pass_marks)
    else:
        rows["at_risk"] = (
            among(rows["outcome"], target.at_risk).astype("boolean").where(rows["outcome"] != "")
        )
    refuse_one_class(rows, column)
    return rows


def as_background(cells: pd.Series) -> pd.Series:
    """A column as numbers if most of it is, and otherwise as words without regard to case."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    given = cells.mask(cells.isin(["", *MISSING]))
    numbers = numbers_among(given)
    return numbers if numbers.count() >= 0.8 * given.count() else given.str.casefold().str.rstrip(".")


def submissions(rows: pd.DataFrame, starts: pd.Series, strict: bool) -> pd.DataFrame:
    rows = in_course_days(
        with_defaults(rows, mark=np.nan, returned=np.nan), ["day", "returned"], starts, strict
    )
    refuse_rows(rows, rows["returned"] < rows["day"], "the mark is returned before the work is submitted")
    rows["returned"] = rows["returned"].fillna(rows["day"] + MARKING_DAYS)
    return rows[["offering", "learner", "assessment", "day", "mark", "returned"]]
