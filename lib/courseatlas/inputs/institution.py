"""An institution: its settings and its validated tables."""

import difflib
import json
import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from courseatlas import AtlasError, writing_to
from courseatlas.inputs import events, roster
from courseatlas.inputs.cache import Cache, code_hash, digest, made_once
from courseatlas.inputs.examples import locate
from courseatlas.inputs.files import plain, reading
from courseatlas.inputs.relations import derive_relations
from courseatlas.inputs.settings import FIELDS, Settings
from courseatlas.inputs.tables import find_files, read_table, refuse_rows, with_defaults
from courseatlas.inputs.terms import order_terms
from courseatlas.thresholds import RELATION_KINDS


def misspelled(setting: str, names: list[str], known: Iterable[str]) -> list[str]:
    """A list that names nothing in the data is wrong, and so is a name that only nearly matches."""
    known = set(known) - {""}
    unknown = [name for name in names if name not in known] if known else []
    problems = []
    for name in unknown:
        # fall-2023 is no misspelling of fall-2022.
        alike = {
            each.casefold(): each for each in known if re.findall(r"\d+", each) == re.findall(r"\d+", name)
        }
        if close := difflib.get_close_matches(name.casefold(), alike, n=1, cutoff=0.85):
            problems.append(f"{setting}: the data has no {name!r}; did you mean {alike[close[0]]!r}?")
    if unknown and unknown == names and not problems:
        problems.append(f"{setting}: the data has no {names[0]!r}. It has {', '.join(sorted(known)[:8])}.")
    return problems


class Institution:
    """Tables load when first used, and are None when absent. `problems` lists what could not be read."""

    def __init__(self, settings: Settings, folder: Path, cache: Path) -> None:
        self.settings, self.folder, self.cache = settings, folder, Cache(Path(cache) / "inputs")
        self.files: dict[str, dict[Path, str]] = {}
        self.hashes: dict[str, str] = {}
        self.reports: dict[str, dict[str, Any]] = {}
        self.problems: list[str] = []
        self.learner_column = "learner"
        self.stored: dict[str, Path] = {}
        for table in settings.sources:
            try:
                with writing_to(self.cache.folder):
                    self.store(table)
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
        self.problems += self.unknown_names()

    def unknown_names(self) -> list[str]:
        """Settings that name something which the tables lack."""
        settings, examples, problems = self.settings, self.settings.examples, []
        if examples.subjects and self.catalog is not None:
            subjects = self.catalog["subject"].replace("", None).fillna(self.catalog["department"])
            problems += misspelled("examples.subjects", examples.subjects, subjects)
        if examples.courses and self.enrollments is not None:
            listings = [re.sub(r" #\d+$", "", course) for course in examples.courses]
            courses = [*self.enrollments["course"].cat.categories, *settings.rules.aliases.values()]
            problems += misspelled("examples.courses", listings, courses)
        if self.offerings is not None:
            problems += misspelled("examples.offerings", examples.offerings, self.offerings.index)
        if self.has_events:
            problems += misspelled("ngram_resources", settings.ngram_resources, self.resource_groups.values())
        return problems

    def hash_files(self, table: str) -> dict[Path, str]:
        hashes = {}
        for path in find_files(table, self.settings.sources[table], self.folder):
            with reading(path):
                hashes[path] = self.cache.hash(path)
        return hashes

    def changed_files(self) -> list[str]:
        """The names of the files that have been edited, added or removed since they were read."""
        changed = []
        for table, before in self.files.items():
            try:
                now = self.hash_files(table)
            except AtlasError:
                now = {path: known for path, known in before.items() if os.access(path, os.R_OK)}
            changed += [path.name for path in before | now if before.get(path) != now.get(path)]
        return changed

    def store(self, table: str) -> None:
        source, fields = self.settings.sources[table], self.settings.fields(table)
        zone = source.timezone or self.settings.timezone or ("UTC" if source.format else None)
        source = source.model_copy(update={"timezone": zone})
        self.files[table] = self.hash_files(table)
        files = list(self.files[table])
        contents: dict[str, Path] = {}
        for path, content in self.files[table].items():
            twin = contents.setdefault(content, path)
            if twin != path and table == "events" and path.stat().st_size > 1000:
                raise AtlasError(f"events: {path.name} is a copy of {twin.name}, and would count twice.")
        stems = [path.name for path in files] if source.format or "{file}" in str(source.columns) else []
        self.hashes[table] = digest([list(contents), stems, source.model_dump(exclude={"file"}), fields])

        def make(draft: Path) -> None:
            path = draft / "table.parquet"
            report = read_table(table, fields, source, files, path)
            if self.hash_files(table) != self.files[table]:
                raise AtlasError(f"{self.changed_files()[0]} was edited while it was being read. Try again.")
            if table == "events":
                report["resources"] = events.survey(path)
            if "term" in pq.read_schema(path).names:
                report["terms"] = pq.ParquetFile(path).read(["term"])["term"].unique().to_pylist()
            (draft / "report.json").write_text(json.dumps(report))

        code = code_hash("files", "formats", "institution", "events", "tables", "values")
        made = self.cache.entry(f"{table}-{digest([self.hashes[table], code])}", make)
        self.stored[table] = made / "table.parquet"
        self.reports[table] = json.loads((made / "report.json").read_text())

    def path(self, table: str) -> Path:
        if not self.stored[table].exists():
            raise AtlasError(
                f"{table}: a run with newer files has replaced these. Run the chapter from its top."
            )
        return self.stored[table]

    def load(self, table: str, columns: list[str] | None = None, file: str = "table.parquet") -> pd.DataFrame:
        with pq.ParquetFile(self.path(table).with_name(file)) as stored:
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
        path = self.path("enrollments")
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
        rows["kind"] = rows["kind"].map(plain).map({plain(kind): kind for kind in RELATION_KINDS})
        refuse_rows(rows, rows["kind"].isna(), f"kind must be one of {', '.join(RELATION_KINDS)}")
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
            rows, self.learner_column = roster.match_log(rows, self.load("outcomes", ["offering", "learner"]))
        return rows

    @cached_property
    def offerings(self) -> pd.DataFrame | None:
        files = {"events": "people.parquet", "outcomes": "table.parquet", "submissions": "table.parquet"}
        named = set()
        for table in files.keys() & self.stored:
            named |= set(self.load(table, ["offering"], files[table])["offering"].unique())
        given = self.load("offerings") if "offerings" in self.stored else None
        return roster.offerings(given, named, self.people) if named or given is not None else None

    @cached_property
    def starts(self) -> pd.Series:
        return roster.starts(self.offerings)

    @cached_property
    def roster(self) -> pd.DataFrame | None:
        if "outcomes" not in self.stored or self.settings.target is None:
            return None
        rows = roster.with_risk(self.load("outcomes"), self.settings.target)
        # An earlier problem may be why an offering has no start.
        rows = roster.in_course_days(rows, ["joined", "left"], self.starts, strict=not self.problems)
        columns = ["offering", "learner", "at_risk", "grade", "outcome", "joined", "left"]
        return rows[columns + self.settings.audit_groups]

    @cached_property
    def submissions(self) -> pd.DataFrame | None:
        if "submissions" not in self.stored:
            return None
        return roster.submissions(self.load("submissions"), self.starts, strict=not self.problems)

    @cached_property
    def resource_groups(self) -> dict[str, str]:
        """The name under which each of the log's resource types counts."""
        listed = {kind.lower(): group for group, kinds in self.settings.resources.items() for kind in kinds}
        return {kind: listed.setdefault(kind.lower(), kind) for kind in self.reports["events"]["resources"]}

    def events(
        self, offerings: Iterable[str] | None = None, before: int | None = None, items: bool = False
    ) -> pd.DataFrame | None:
        """Counts by offering, learner, resource, day and, if asked, item; of some offerings, before some day."""
        if not self.has_events:
            return None
        path, choices = self.path("events"), (self.resource_groups, self.learner_column, items)
        folder = path.with_name(f"sums-{digest([self.starts.to_dict(), choices])}")
        with writing_to(self.cache.folder):
            made_once(folder, lambda draft: events.write_sums(path, draft, self.starts, *choices))
        return events.read_sums(folder, offerings, before)


def open_institution(name_or_path: str, cache: Path) -> Institution:
    """Read and validate every table, keeping parsed copies under `cache`."""
    data = Institution(*locate(str(name_or_path)), cache)
    if data.problems:
        raise AtlasError("\n".join(data.problems))
    return data
