"""An institution: its settings and its validated tables."""

import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from courseatlas import AtlasError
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
        self.stored: dict[str, Path] = {}
        for table in settings.sources:
            try:
                self.store(table, folder)
            except AtlasError as error:
                self.problems += str(error).splitlines()
        self.has_events = "events" in self.stored
        self.relations_derived = settings.relations is None and "catalog" in self.stored
        checks = ["term_names", "given_relations", "offerings", "roster", "submissions"]
        for name in checks:
            try:
                getattr(self, name)
            except AtlasError as error:
                self.problems += [] if str(error) in self.problems else [str(error)]
                setattr(self, name, None)

    def store(self, table: str, folder: Path) -> None:
        source, fields = self.settings.sources[table], self.settings.fields(table)
        source = source.model_copy(update={"timezone": source.timezone or self.settings.timezone})
        files, contents = find_files(table, source, folder), {}
        for path in files:
            with reading(path):
                twin = contents.setdefault(content_hash(path, self.cache), path)
            if twin != path and table == "events" and path.stat().st_size > 1000:
                raise AtlasError(f"events: {path.name} is a copy of {twin.name}, and would count twice.")
        self.hashes[table] = digest(list(contents), source.model_dump(exclude={"file"}), fields)

        def make(draft: Path) -> None:
            report = read_table(table, fields, source, files, draft / "table.parquet")
            (draft / "report.json").write_text(json.dumps(report | survey(table, draft / "table.parquet")))

        key = digest(self.hashes[table], code_hash("files", "formats", "institution", "tables", "values"))
        made = made_once(self.cache / f"{table}-{key}", make)
        self.stored[table] = made / "table.parquet"
        self.reports[table] = json.loads((made / "report.json").read_text())

    def load(self, table: str) -> pd.DataFrame:
        return pq.ParquetFile(self.stored[table]).read().to_pandas()

    @cached_property
    def term_names(self) -> dict[str, str]:
        terms = self.reports.get("enrollments", {}).get("terms", [""])
        if terms == [""]:
            return {"": ""}
        if "" in terms:
            fix = "Fill them in, or leave those rows out with `where:`."
            raise AtlasError(f"enrollments: some rows have a term and some have none. {fix}")
        return order_terms(terms, self.settings.terms, self.settings.sources["enrollments"])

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
            rows[column] = code.map(given).fillna(rows[column]).astype("str")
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
    def offerings(self) -> pd.DataFrame | None:
        spans = self.reports.get("events", {}).get("spans", {})
        named = [
            *spans,
            *(
                name
                for table in ("outcomes", "submissions")
                for name in self.reports.get(table, {}).get("spans", {})
            ),
        ]
        rows = pd.DataFrame({"offering": pd.Series(dtype="str"), "place": ""})
        if "offerings" in self.stored:
            rows = distinct(self.load("offerings"), ["offering"])
        elif not named:
            return None
        rows = with_defaults(rows, course="", start=np.nan, end=np.nan)
        refuse(rows, rows["end"] < rows["start"], "the offering ends before it starts")
        rows = rows.set_index("offering").drop(columns="place")
        rows = rows.reindex(pd.Index(list(dict.fromkeys([*rows.index, *sorted(named)])), name="offering"))
        rows["course"] = rows["course"].astype("str").replace("", None).fillna(rows.index.to_series())
        firsts = pd.Series(
            {name: first for name, (first, _) in spans.items() if first > FIRST_DATE}, dtype=float
        )
        rows["start"] = rows["start"].fillna(firsts)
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
        if target.at_risk:
            at_risk, known = (
                rows["outcome"].str.lower().isin(map(str.lower, target.at_risk)),
                rows["outcome"] != "",
            )
        else:
            at_risk, known = rows["grade"] < target.grade_below, rows["grade"].notna()
        rows["at_risk"] = at_risk.astype("boolean").where(known)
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
        path, wanted = (
            self.stored["events"],
            self.reports["events"]["spans"] if offerings is None else set(offerings),
        )
        present = pq.read_schema(path).names
        groups = {kind.lower(): group for group, kinds in self.settings.resources.items() for kind in kinds}
        kinds = self.reports["events"]["resources"]
        item = ("coalesce(nullif(item, ''), resource)" if "item" in present else "resource") + " AS item,"
        starts = self.starts[self.starts.index.isin(wanted)].rename("start").reset_index()
        names = ["offering", "learner", "resource", *["item"] * items]
        with connect(self.cache) as database:
            database.register("starts", starts)
            database.register(
                "kinds",
                pd.DataFrame(
                    {"resource": kinds, "grouped": [groups.get(kind.lower(), kind) for kind in kinds]}
                ),
            )
            database.read_parquet(str(path).replace("[", "[[]")).create_view("log")
            database.execute(f"""
                CREATE VIEW chosen AS SELECT * FROM (
                    SELECT offering, learner, grouped AS resource, {item * items}
                        (CASE WHEN day > {FIRST_DATE} THEN day - start ELSE day END)::INTEGER AS day,
                        {"count" if "count" in present else "1"} AS count
                    FROM log JOIN starts USING (offering) JOIN kinds USING (resource))
                WHERE count > 0 AND day < {2**30 if before is None else int(before)}""")
            # As enums the keys take a byte or four each, in the database and in the result.
            for name in names:
                database.execute(
                    f"CREATE TYPE {name}_id AS ENUM (SELECT DISTINCT {name} FROM chosen ORDER BY 1)"
                )
            keys = ", ".join(f"{name}::{name}_id AS {name}" for name in names)
            query = f"SELECT {keys}, day, sum(count)::INTEGER AS count FROM chosen GROUP BY ALL ORDER BY ALL"
            rows = database.execute(query).df()
        return rows.assign(**{name: rows[name].astype("category").cat.as_unordered() for name in names})


def connect(cache: Path) -> Any:
    """A database that spills to the cache rather than outgrow memory, and never downloads anything."""
    import duckdb

    config: dict[str, Any] = {
        "memory_limit": "1500MB",
        "temp_directory": str(cache / f"spill-{uuid4().hex}"),
        "autoinstall_known_extensions": False,
    }
    database = duckdb.connect(config=config)
    database.execute("SET enable_progress_bar = false")
    return database


def survey(table: str, path: Path) -> dict[str, Any]:
    """What later opens need to know of a table without loading it."""
    names = pq.read_schema(path).names
    if "term" in names:
        terms = pq.ParquetFile(path, read_dictionary=["term"]).read(["term"])["term"]
        return {"terms": terms.unique().cast(pa.string()).to_pylist()}
    if "learner" not in names:
        return {}
    with connect(path.parent) as database:
        rows = database.read_parquet(str(path).replace("[", "[[]"))
        spans = rows.aggregate(
            "offering, min(day), max(day)" if "day" in names else "offering, 0, 0", "offering"
        )
        found = {"spans": {offering: span for offering, *span in sorted(spans.fetchall())}}
        if table == "events":
            return found | {
                "resources": sorted(kind for (kind,) in rows.select("resource").distinct().fetchall())
            }
    return found


def open_institution(name_or_path: str, cache: Path) -> Institution:
    """Read and validate every table, keeping parsed copies under `cache`."""
    data = Institution(*locate(str(name_or_path)), cache)
    if data.problems:
        raise AtlasError("\n".join(data.problems))
    return data
