"""An institution: its settings and its validated tables."""

import difflib
import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from courseatlas import AtlasError
from courseatlas.inputs import log
from courseatlas.inputs.examples import locate
from courseatlas.inputs.files import plain, reading
from courseatlas.inputs.relations import derive_relations
from courseatlas.inputs.settings import FIELDS, Settings
from courseatlas.inputs.store import code_hash, content_hash, digest, made_once
from courseatlas.inputs.tables import find_files, read_table
from courseatlas.inputs.terms import order_terms
from courseatlas.inputs.values import EPOCH, FIRST_DATE

KINDS = ["cross_listed", "equivalent", "sequence", "honors", "online", "rigor", "topical", "prerequisite"]
MARKING_DAYS = 14


def refuse(rows: pd.DataFrame, bad: pd.Series, problem: str) -> None:
    """Name the first bad row by its place, since its cells may identify a person."""
    if bad.any():
        more = f" ({bad.sum():,} rows in all)" if bad.sum() > 1 else ""
        raise AtlasError(f"{rows['place'][bad].iloc[0]}: {problem}{more}.")


def distinct(rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    rows = rows.drop_duplicates(rows.columns.drop("place")).reset_index(drop=True)
    refuse(rows, rows.duplicated(key), f"an earlier row has the same {' and '.join(key)} but other values")
    return rows


def with_defaults(rows: pd.DataFrame, **defaults: Any) -> pd.DataFrame:
    return rows.assign(**{name: value for name, value in defaults.items() if name not in rows})


class Institution:
    """Tables load when first used, and are None when absent. `problems` lists what could not be read."""

    def __init__(self, settings: Settings, folder: Path, cache: Path) -> None:
        self.settings, self.cache = settings, Path(cache) / "inputs"
        self.hashes: dict[str, str] = {}
        self.reports: dict[str, dict[str, Any]] = {}
        self.problems: list[str] = []
        self.learner_column = "learner"
        self.stored: dict[str, Path] = {}
        for table in settings.sources:
            try:
                self.store(table, folder)
            except AtlasError as error:
                self.problems += str(error).splitlines()
        self.has_events = "events" in self.stored
        self.relations_derived = settings.relations is None and "catalog" in self.stored
        for name in ("term_names", "given_relations", "people", "offerings", "roster", "submissions"):
            try:
                getattr(self, name)
            except AtlasError as error:
                self.problems += [] if str(error) in self.problems else [str(error)]
                setattr(self, name, None)

    def store(self, table: str, folder: Path) -> None:
        source, fields = self.settings.sources[table], self.settings.fields(table)
        zone = source.timezone or self.settings.timezone or ("UTC" if source.format else None)
        source = source.model_copy(update={"timezone": zone})
        files = find_files(table, source, folder)
        contents: dict[str, Path] = {}
        for path in files:
            with reading(path):
                twin = contents.setdefault(content_hash(path, self.cache), path)
            if twin != path and table == "events" and path.stat().st_size > 1000:
                raise AtlasError(f"events: {path.name} is a copy of {twin.name}, and would count twice.")
        stems = [path.name for path in files] if source.format or "{file}" in str(source.columns) else []
        self.hashes[table] = digest(list(contents), stems, source.model_dump(exclude={"file"}), fields)

        def make(draft: Path) -> None:
            path = draft / "table.parquet"
            report = read_table(table, fields, source, files, path)
            if table == "events":
                report["resources"] = log.survey(path)
            if "term" in pq.read_schema(path).names:
                report["terms"] = pq.ParquetFile(path).read(["term"])["term"].unique().to_pylist()
            (draft / "report.json").write_text(json.dumps(report))

        code = code_hash("files", "formats", "institution", "log", "tables", "values")
        made = made_once(self.cache / f"{table}-{digest(self.hashes[table], code)}", make)
        self.stored[table] = made / "table.parquet"
        self.reports[table] = json.loads((made / "report.json").read_text())

    def load(self, table: str, columns: list[str] | None = None, file: str = "table.parquet") -> pd.DataFrame:
        with pq.ParquetFile(self.stored[table].with_name(file)) as stored:
            return stored.read(columns).to_pandas()

    @cached_property
    def term_names(self) -> dict[str, str]:
        terms = self.reports.get("enrollments", {}).get("terms")
        return (
            order_terms(terms, self.settings.terms, self.settings.sources["enrollments"])
            if terms
            else {"": ""}
        )

    @cached_property
    def enrollments(self) -> pd.DataFrame | None:
        if "enrollments" not in self.stored or self.term_names is None:
            return None
        path = self.stored["enrollments"]
        rows = pq.ParquetFile(path, read_dictionary=pq.read_schema(path).names).read().to_pandas()
        rows = with_defaults(rows, term=pd.Categorical.from_codes(np.zeros(len(rows), np.int8), [""]))
        for name in rows.columns.drop("term"):
            rows[name] = rows[name].cat.reorder_categories(rows[name].cat.categories.sort_values())
        order = pd.Index(list(dict.fromkeys(self.term_names.values())))
        ranks = order.get_indexer(rows["term"].cat.categories.map(self.term_names)).astype(np.int32)
        return rows.assign(term=pd.Categorical.from_codes(ranks[rows["term"].cat.codes], order, ordered=True))

    @cached_property
    def catalog(self) -> pd.DataFrame | None:
        columns, departments = FIELDS["catalog"][1], self.settings.departments
        if "catalog" in self.stored:
            rows = self.load("catalog")
        elif departments and self.enrollments is not None:
            rows = pd.DataFrame({"course": self.enrollments["course"].cat.categories})
        else:
            return None
        # Catalogs repeat a course for each section or revision: the last value given stands.
        rows = rows.reindex(columns=["course", *columns]).astype("str").replace("", None)
        rows = rows.groupby("course", sort=False).last().fillna("")
        prefix = rows.index.to_series().str.extract(r"^(\D*)")[0].str.strip(" -_")
        code = rows["department"].replace("", None).fillna(rows["subject"].replace("", None)).fillna(prefix)
        for column, field in [("department", "name"), ("division", "division"), ("college", "college")]:
            given = {key: value for key, entry in departments.items() if (value := getattr(entry, field))}
            rows[column] = code.map(given).astype("str").fillna(rows[column])
        return rows

    @cached_property
    def given_relations(self) -> pd.DataFrame | None:
        if "relations" not in self.stored:
            return None
        rows = with_defaults(self.load("relations"), group="")
        rows["kind"] = rows["kind"].map(plain).map({plain(kind): kind for kind in KINDS})
        refuse(rows, rows["kind"].isna(), f"kind must be one of {', '.join(KINDS)}")
        return rows[["kind", "course_a", "course_b", "group"]].drop_duplicates(ignore_index=True)

    @cached_property
    def relations(self) -> pd.DataFrame | None:
        return (
            derive_relations(self.catalog, self.settings.derive)
            if self.relations_derived
            else self.given_relations
        )

    @cached_property
    def people(self) -> pd.DataFrame | None:
        """The log's learners by offering, with their first and last days and whether the roster has them."""
        if not self.has_events:
            return None
        rows = self.load("events", file="people.parquet").assign(listed=True)
        if "outcomes" in self.stored:
            roster = self.load("outcomes", ["offering", "learner"])
            pairs = pd.Index((roster["offering"] + "\n" + roster["learner"]).unique())
            listed = {
                name: pairs.get_indexer(rows["offering"] + "\n" + rows[name]) >= 0
                for name in ("learner", "alias")
            }
            self.learner_column = best = max(listed, key=lambda name: listed[name].sum())
            rows = rows.assign(learner=rows[best], listed=listed[best])
            if not rows["listed"].any():
                ours, theirs = (", ".join(sorted(set(each["offering"]))[:3]) for each in (rows, roster))
                shared = rows["offering"].isin(roster["offering"]).any()
                cause = "no learner id" if shared else f"no offering ({ours} against {theirs})"
                raise AtlasError(
                    f"events and outcomes have {cause} in common. Map the same ids with `columns:`."
                )
        return rows

    @cached_property
    def offerings(self) -> pd.DataFrame | None:
        files = {"events": "people.parquet", "outcomes": "table.parquet", "submissions": "table.parquet"}
        named = {
            name
            for table in files.keys() & self.stored
            for name in self.load(table, ["offering"], files[table])["offering"].unique()
        }
        rows = pd.DataFrame({"offering": pd.Series(dtype="str"), "place": ""})
        if "offerings" in self.stored:
            rows = distinct(self.load("offerings"), ["offering"])
            if named and named.isdisjoint(rows["offering"]):
                raise AtlasError(
                    f"offerings: no row names an offering of the other tables, such as {min(named)!r}."
                )
        elif not named:
            return None
        rows = with_defaults(rows, course="", start=np.nan, end=np.nan)
        refuse(rows, rows["end"] < rows["start"], "the offering ends before it starts")
        rows = rows.set_index("offering").drop(columns="place")
        rows = rows.reindex(pd.Index(list(dict.fromkeys([*rows.index, *sorted(named)])), name="offering"))
        rows["course"] = rows["course"].astype("str").replace("", None).fillna(rows.index.to_series())
        if self.people is not None:  # with no start given, day 0 is the first visit of anyone on the roster
            dated = self.people[self.people["first"] > FIRST_DATE]
            for visitors in (dated[dated["listed"]], dated):
                rows["start"] = rows["start"].fillna(visitors.groupby("offering")["first"].min())
        for name in ("start", "end"):  # a system's "open-ended", such as 9999-12-31, is no date
            rows[name] = pd.to_datetime((rows[name] - EPOCH).where(lambda days: days < 80_000), unit="D")
        return rows

    @cached_property
    def starts(self) -> pd.Series:
        """Each offering's day 0, as an ordinal."""
        starts = pd.Series(dtype="datetime64[s]") if self.offerings is None else self.offerings["start"]
        return (starts - pd.Timestamp(0)).dt.days + EPOCH

    def in_course_days(self, rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
        start = rows["offering"].map(self.starts)
        for name in columns:
            dated = rows[name] > FIRST_DATE
            if not self.problems:
                refuse(
                    rows,
                    dated & start.isna(),
                    f"{name} is a date, so `offerings:` must give the offering's start",
                )
            rows[name] = rows[name].mask(dated, rows[name] - start)
        return rows

    @cached_property
    def roster(self) -> pd.DataFrame | None:
        target = self.settings.target
        if "outcomes" not in self.stored or target is None:
            return None
        rows = distinct(self.load("outcomes"), ["offering", "learner"])
        needed = "outcome" if target.at_risk else "grade"
        if needed not in rows:
            raise AtlasError(f"outcomes: this `target:` needs the column {needed!r}.")
        rows = with_defaults(rows, grade=np.nan, outcome="", joined=np.nan, left=np.nan)
        outcome, listed = (
            rows["outcome"].str.lower().str.rstrip("."),
            {name.lower().rstrip(".") for name in target.at_risk},
        )
        if target.at_risk:
            at_risk, known = (
                outcome.isin(listed),
                rows["outcome"] != "",
            )
        else:
            at_risk, known = rows["grade"] < target.grade_below, rows["grade"].notna()
        rows["at_risk"] = at_risk.astype("boolean").where(known)
        for name in listed - set(outcome.unique()):
            if close := difflib.get_close_matches(name, outcome[~at_risk].unique(), cutoff=0.8):
                raise AtlasError(f"target.at_risk: no outcome is {name!r}; did you mean {close[0]!r}?")
        # Early withdrawals in a running offering are one class too, and are no fault.
        if rows["at_risk"].nunique() == 1 and known.groupby(rows["offering"]).mean().max() > 0.5:
            seen = (
                sorted(set(rows.loc[known, "outcome"]))[:8]
                if target.at_risk
                else [rows["grade"].min(), "to", rows["grade"].max()]
            )
            raise AtlasError(
                f"outcomes: one class only. `target:` marks {'every' if at_risk.any() else 'no'} learner "
                f"as at risk; the {needed}s are {(', ' if target.at_risk else ' ').join(map(str, seen))}."
            )
        columns = ["offering", "learner", "at_risk", "grade", "outcome", "joined", "left"]
        return self.in_course_days(rows, ["joined", "left"])[columns + self.settings.audit_groups]

    @cached_property
    def submissions(self) -> pd.DataFrame | None:
        if "submissions" not in self.stored:
            return None
        rows = with_defaults(self.load("submissions"), mark=np.nan, returned=np.nan)
        rows = self.in_course_days(rows, ["day", "returned"])
        refuse(rows, rows["returned"] < rows["day"], "the mark is returned before the work is submitted")
        rows["returned"] = rows["returned"].fillna(rows["day"] + MARKING_DAYS)
        return rows[["offering", "learner", "assessment", "day", "mark", "returned"]]

    def events(
        self, offerings: Iterable[str] | None = None, before: int | None = None, items: bool = False
    ) -> pd.DataFrame | None:
        """Counts by offering, learner, resource, day and, if asked, item; of some offerings, before some day."""
        if not self.has_events:
            return None
        listed = {kind.lower(): group for group, kinds in self.settings.resources.items() for kind in kinds}
        groups = {kind: listed.setdefault(kind.lower(), kind) for kind in self.reports["events"]["resources"]}
        path, choices = self.stored["events"], (groups, self.learner_column, items)
        folder = path.with_name(f"sums-{digest(self.starts.to_dict(), choices)}")
        made_once(folder, lambda draft: log.write_sums(path, draft, self.starts, *choices))
        return log.read_sums(folder, offerings, before)


def open_institution(name_or_path: str, cache: Path) -> Institution:
    """Read and validate every table, keeping parsed copies under `cache`."""
    data = Institution(*locate(str(name_or_path)), cache)
    if data.problems:
        raise AtlasError("\n".join(data.problems))
    return data
