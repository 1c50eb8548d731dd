"""An institution: its settings and its validated tables."""

import difflib
import re
from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from courseatlas import AtlasError, writing_to
from courseatlas.inputs import events, roster
from courseatlas.inputs.cache import Cache, cache_for, code_hash, digest, made_once, user_cache
from courseatlas.inputs.cleaning import FEWEST_COURSES, apply_rules
from courseatlas.inputs.downloads import without_overlap
from courseatlas.inputs.examples import locate, settings_path
from courseatlas.inputs.grids import plain
from courseatlas.inputs.ids import Kind, respell, respellings
from courseatlas.inputs.registrar import catalog_of, with_majors
from courseatlas.inputs.relations import derive_relations
from courseatlas.inputs.stored_table import StoredTable
from courseatlas.inputs.tables import refuse_rows, with_defaults
from courseatlas.inputs.terms import order_terms
from courseatlas.inputs.values import DAY
from courseatlas.thresholds import RELATION_KINDS

# Where each kind of id is found. The first table's spelling is the one used.
ID_FIELDS: dict[Kind, list[tuple[str, str]]] = {
    "student": [("enrollments", "student"), ("majors", "student")],
    "course": [
        ("enrollments", "course"),
        ("catalog", "course"),
        ("relations", "course_a"),
        ("relations", "course_b"),
    ],
    "offering": [(table, "offering") for table in ("outcomes", "offerings", "submissions", "events")],
    "learner": [("outcomes", "learner"), ("submissions", "learner")],
}
# Working these out is what finds a table's problems, so it is done at once.
CHECKED = [
    "term_names",
    "catalog",
    "given_relations",
    "people",
    "log",
    "sums",
    "offerings",
    "roster",
    "submissions",
]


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

    def __init__(self, name_or_path: str, cache: Path | None = None) -> None:
        self.settings, folder = locate(name_or_path)
        with writing_to(user_cache()):
            self.cache = Cache(Path(cache or cache_for(settings_path(name_or_path))) / "inputs")
        self.problems: list[str] = []
        self.stored: dict[str, StoredTable] = {}
        self.respelled: dict[Kind, dict[str, str]] = {}
        for table in self.settings.sources:
            try:
                self.stored[table] = StoredTable(table, self.settings, folder, self.cache)
            except AtlasError as error:
                self.problems += str(error).splitlines()
        self.hashes = {table: stored.hash for table, stored in self.stored.items()}
        self.reports = {table: stored.report for table, stored in self.stored.items()}
        self.has_events, self.has_catalog = "events" in self.stored, "catalog" in self.stored
        self.relations_derived = self.settings.relations is None and self.has_catalog
        for name in CHECKED:
            try:
                getattr(self, name)
            except AtlasError as error:
                self.problems.append(str(error))
                setattr(self, name, None)
        self.problems = list(dict.fromkeys(self.problems)) or self.unknown_names()
        if not self.problems:
            self.cache.prune()

    def unknown_names(self) -> list[str]:
        """Settings that name something which the tables lack."""
        settings, examples, problems = self.settings, self.settings.examples, []
        if self.catalog is not None:
            subjects = self.catalog["subject"].replace("", None).fillna(self.catalog["department"])
            problems += misspelled("examples.subjects", examples.subjects, subjects)
        if "enrollments" in self.stored:
            listings = [re.sub(r" #\d+$", "", course) for course in examples.courses]
            problems += misspelled(
                "examples.courses", listings, [*self.taken, *settings.rules.aliases.values()]
            )
        if self.offerings is not None:
            problems += misspelled("examples.offerings", examples.offerings, self.offerings.index)
        if self.roster is not None and settings.target:
            problems += misspelled("target.distinction", settings.target.distinction, self.roster["outcome"])
        if self.has_events:
            problems += misspelled("ngram_resources", settings.ngram_resources, self.resource_groups.values())
        return problems

    def changed_files(self) -> list[str]:
        return [name for stored in self.stored.values() for name in stored.changed_files()]

    def spellings(self, kind: Kind) -> dict[str, str]:
        if kind not in self.respelled:
            fields = [(table, field) for table, field in ID_FIELDS[kind] if table in self.stored]
            files = [file for table, field in fields for file in self.stored[table].ids(field)]
            if kind == "learner" and self.has_events:
                names = [report["file"] for report in self.stored["events"].parts.values()]
                files += [("events", names[n], ids) for n, ids in self.visitors.groupby("file")["learner"]]
            self.respelled[kind] = respellings(kind, files, self.settings.ids)
        return self.respelled[kind]

    def with_one_spelling(self, table: str, rows: pd.DataFrame) -> pd.DataFrame:
        for kind, fields in ID_FIELDS.items():
            for field in (field for name, field in fields if name == table and field in rows):
                rows[field] = respell(rows[field], self.spellings(kind))
        return rows

    def load(self, table: str) -> pd.DataFrame:
        return self.with_one_spelling(table, self.stored[table].rows())

    # Courses

    @cached_property
    def term_names(self) -> dict[str, str]:
        terms = self.reports.get("enrollments", {}).get("term")
        return (
            order_terms(terms, self.settings.terms, self.stored["enrollments"].source) if terms else {"": ""}
        )

    @cached_property
    def taken(self) -> pd.Series:
        """The courses that have an enrollment."""
        written = pd.Series(self.reports.get("enrollments", {}).get("course", []), dtype="str")
        return respell(written, self.spellings("course")).drop_duplicates().sort_values()

    @cached_property
    def enrollments(self) -> pd.DataFrame | None:
        if "enrollments" not in self.stored or self.term_names is None:
            return None
        stored = self.stored["enrollments"]
        parts = stored.each(read_dictionary=next(iter(stored.parts.values()))["fields"])
        rows = self.with_one_spelling("enrollments", pa.concat_tables(parts).to_pandas())
        rows = with_defaults(rows, term=pd.Categorical.from_codes(np.zeros(len(rows), np.int8), [""]))
        for name in rows.columns.drop("term"):
            rows[name] = rows[name].cat.reorder_categories(rows[name].cat.categories.sort_values())
        order = pd.Index(list(dict.fromkeys(self.term_names.values())))
        ranks = order.get_indexer(rows["term"].cat.categories.map(self.term_names)).astype(np.int32)
        rows["term"] = pd.Categorical.from_codes(ranks[rows["term"].cat.codes], order, ordered=True)
        if "majors" in self.stored:
            return with_majors(rows, self.load("majors"), self.settings.terms, stored.source)
        return rows

    @cached_property
    def has_courses(self) -> bool:
        """Whether there are enrollments in enough courses that are large enough to show."""
        rules = self.settings.book_rules
        if "enrollments" not in self.stored or rules == self.settings.rules:
            return "enrollments" in self.stored
        return apply_rules(self.enrollments, self.catalog, rules)[0]["course"].nunique() >= FEWEST_COURSES

    @cached_property
    def catalog(self) -> pd.DataFrame | None:
        if self.has_catalog:
            return catalog_of(self.load("catalog"), self.settings)
        if self.settings.departments and len(self.taken):
            return catalog_of(pd.DataFrame({"course": self.taken}), self.settings)
        return None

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
        if not self.relations_derived:
            return self.given_relations
        # The catalog's sentences spell ids as the catalog does.
        as_written = catalog_of(self.stored["catalog"].rows(), self.settings)
        return self.with_one_spelling("relations", derive_relations(as_written, self.settings.derive))

    # Learners

    @cached_property
    def visitors(self) -> pd.DataFrame:
        """By file, each way in which the log writes a person, and the name to match them to the roster by."""
        parts = [
            part.to_pandas().assign(file=n)
            for n, part in enumerate(self.stored["events"].each("people.parquet"))
        ]
        rows = with_defaults(pd.concat(parts), alias="").groupby(
            ["file", "offering", "learner", "alias"], sort=False
        )
        rows = rows.agg({"from": "min", "to": "max"}).reset_index()
        rows = rows.assign(written_offering=rows["offering"], written_learner=rows["learner"])
        rows["offering"] = respell(rows["offering"], self.spellings("offering"))
        rows["learner"] = roster.with_ids(rows)
        if "outcomes" in self.stored:
            listed = self.stored["outcomes"].rows()
            listed["offering"] = respell(listed["offering"], self.spellings("offering"))
            rows["learner"] = roster.as_roster_knows_them(rows, listed)
        return rows

    @cached_property
    def people(self) -> pd.DataFrame | None:
        """The log's learners by offering, with their first and last days and whether the roster has them."""
        if not self.has_events:
            return None
        rows = self.visitors.assign(learner=respell(self.visitors["learner"], self.spellings("learner")))
        rows = rows.assign(first=rows["from"] // DAY, last=rows["to"] // DAY, listed=True)
        if "outcomes" in self.stored:
            listed = self.load("outcomes")
            rows["listed"] = roster.on_roster(rows["offering"], rows["learner"], listed)
            roster.refuse_strangers(rows, listed)
        return rows

    @cached_property
    def log(self) -> list[Path] | None:
        """The stored events, each once however many downloads hold it."""
        if self.people is None:
            return None
        with writing_to(self.cache.folder):
            files, repeated = without_overlap(self.stored["events"].paths(), self.people, self.cache)
        self.reports["events"]["repeated"] = repeated
        return files

    @cached_property
    def sums(self) -> Path | None:
        """The cache's folder for all summaries of this log."""
        if self.log is None or self.people is None:
            return None
        key = [[file.parent.name for file in self.log], events.names_digest(self.people), code_hash("events")]
        with writing_to(self.cache.folder):
            return self.cache.entry(f"events-sums-{digest(key)}", lambda folder: None)

    @cached_property
    def offerings(self) -> pd.DataFrame | None:
        named = set() if self.people is None else set(self.people["offering"].unique())
        for table in {"outcomes", "submissions"} & self.stored.keys():
            named |= set(self.load(table)["offering"].unique())
        given = self.load("offerings") if "offerings" in self.stored else None
        return roster.offerings(given, named, self.people) if named or given is not None else None

    @cached_property
    def starts(self) -> pd.Series:
        return roster.starts(self.offerings)

    @cached_property
    def roster(self) -> pd.DataFrame | None:
        if "outcomes" not in self.stored:
            return None
        pass_marks = pd.Series(dtype=float) if self.offerings is None else self.offerings["pass_mark"]
        rows = roster.with_risk(self.load("outcomes"), self.settings.target, pass_marks)
        # An earlier problem may be why an offering has no start.
        rows = roster.in_course_days(rows, ["joined", "left"], self.starts, strict=not self.problems)
        rows = rows.assign(**{name: roster.as_background(rows[name]) for name in self.settings.background})
        return rows.drop(columns=["place", "grade_word"])

    @cached_property
    def last_days(self) -> pd.Series:
        """By offering, the day of the course on which its log ends."""
        if self.people is None:
            return pd.Series(dtype=float)
        people = roster.in_course_days(self.people.copy(), ["last"], self.starts, strict=False)
        return people.groupby("offering")["last"].max()

    @cached_property
    def submissions(self) -> pd.DataFrame | None:
        if "submissions" not in self.stored:
            return None
        return roster.submissions(self.load("submissions"), self.starts, strict=not self.problems)

    @cached_property
    def resource_groups(self) -> dict[str, str]:
        """The name under which each of the log's resource types counts."""
        listed = {kind.lower(): group for group, kinds in self.settings.resources.items() for kind in kinds}
        return {
            kind: listed.setdefault(kind.lower(), kind) for kind in sorted(self.reports["events"]["resource"])
        }

    def events(
        self, offerings: Iterable[str] | None = None, before: int | None = None, items: bool = False
    ) -> pd.DataFrame | None:
        """Counts by offering, learner, resource, day and, if asked, item; of some offerings, before some day."""
        if self.log is None or self.people is None or self.sums is None:
            return None
        self.stored["events"].paths()  # they may have been replaced since
        folder = self.sums / digest([self.starts.to_dict(), self.resource_groups, items])
        with writing_to(self.cache.folder):
            made_once(
                folder,
                partial(events.write_sums, self.log, self.people, self.starts, self.resource_groups, items),
            )
        return events.read_sums(folder, offerings, before)


def open_institution(name_or_path: str | Path, cache: Path | None = None) -> Institution:
    """Read and validate every table. Parsed copies are kept in the user's cache, or else under `cache`."""
    data = Institution(str(name_or_path), cache)
    if data.problems:
        raise AtlasError("\n".join(data.problems))
    return data
