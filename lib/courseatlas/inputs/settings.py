"""The settings file: what it may say, and its defaults."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationError,
    model_validator,
)

from courseatlas import AtlasError
from courseatlas.inputs.formats import FORMATS
from courseatlas.inputs.grids import plain
from courseatlas.inputs.statuses import WORDS, place
from courseatlas.inputs.wordings import WORDINGS
from courseatlas.languages import LANGUAGES

# Each table's required fields, then its optional ones. A tuple stands for "one of these".
FIELDS: dict[str, tuple[list[tuple[str, ...]], list[str]]] = {
    "enrollments": ([("student",), ("course",)], ["term", "major", "instructor", "kind", "status", "grade"]),
    "majors": ([("student",), ("major",)], ["term"]),
    "catalog": (
        [("course",)],
        ["title", "description", "subject", "department", "division", "college", "level", "notes"]
        + ["prerequisites", "exclusions", "cross_listed"],
    ),
    "relations": ([("kind",), ("course_a",), ("course_b",)], ["group"]),
    "events": ([("offering",), ("learner",), ("resource",), ("day", "time")], ["item", "count"]),
    "outcomes": ([("offering",), ("learner",)], ["outcome", "grade", "joined", "left", "name", "adviser"]),
    "submissions": ([("offering",), ("learner",), ("assessment",), ("day",)], ["mark", "returned"]),
    "offerings": ([("offering",)], ["course", "start", "end", "pass_mark"]),
}
ROSTER_COLUMNS = {
    "offering",
    "learner",
    "outcome",
    "grade",
    "joined",
    "left",
    "at_risk",
    "place",
    "grade_word",
    "withdrew",
}


def known_zone(name: str) -> str:
    if name not in available_timezones():
        raise ValueError(f"{name!r} is not a time zone; write one like America/Chicago or UTC")
    return name


def known_format(name: str) -> str:
    if name.lower() not in FORMATS:
        raise ValueError(f"{name!r} is not one of the log formats {', '.join(FORMATS)}")
    return name.lower()


def known_language(name: str) -> str:
    if name not in LANGUAGES:
        close = difflib.get_close_matches(name.lower(), LANGUAGES, n=1)
        advice = f"did you mean {close[0]!r}?" if close else f"choose one of {', '.join(LANGUAGES)}"
        raise ValueError(f"{name!r} is not a known language; {advice}")
    return name


def known_encoding(name: str) -> str:
    try:
        b"text".decode(name, "ignore")
    except LookupError:
        raise ValueError(f"{name!r} is not a text encoding; write one like cp1250 or shift_jis") from None
    return name


def usable_time_format(layout: str) -> str:
    sample = datetime(2001, 2, 3, 4, 5, 6, tzinfo=UTC)
    try:
        read = datetime.strptime(sample.strftime(layout), layout)
    except (ValueError, re.error):
        read = None
    if read is None or (read.month, read.day) != (sample.month, sample.day):
        raise ValueError(f"{layout!r} does not give a day and a month; write one like '%d/%m/%Y'")
    return layout


def compiles(pattern: str) -> str:
    try:
        re.compile(f"(?:{pattern})")  # as it is used, inside a longer pattern
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
    return pattern


def without_circles(aliases: dict[str, str]) -> dict[str, str]:
    try:
        TopologicalSorter({old: [new] for old, new in aliases.items()}).prepare()
    except CycleError as error:
        raise ValueError(f"{error.args[1][0]!r} is renumbered in a circle") from None
    return aliases


Pattern = Annotated[str, AfterValidator(compiles)]
Language = Annotated[str, AfterValidator(known_language)]
Texts = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Zone = Annotated[str, AfterValidator(known_zone)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Source(Section):
    """Where a table is and how to read it."""

    file: Texts = Field(min_length=1)
    columns: dict[str, str] = {}
    constants: dict[str, str] = {}
    where: dict[str, Texts] = {}
    where_not: dict[str, Texts] = {}
    format: Annotated[str, AfterValidator(known_format)] | None = None
    encoding: Annotated[str, AfterValidator(known_encoding)] | None = None
    sheet: str | None = None
    time_format: Annotated[str, AfterValidator(usable_time_format)] | None = None
    year: str | None = Field(default=None, pattern=r"^\d{4}([-/]\d{2,4})?$")
    timezone: Zone | None = None
    language: Language | None = None
    decimal: Literal[".", ","] | None = None

    @model_validator(mode="before")
    @classmethod
    def from_path(cls, value: Any) -> Any:
        return {"file": value} if isinstance(value, str | list) else value


class Target(Section):
    at_risk: Texts = []
    not_at_risk: Texts = []
    grade_below: float | None = Field(default=None, allow_inf_nan=False)
    distinction: Texts = []

    @model_validator(mode="after")
    def some_rule(self) -> Self:
        if not self.at_risk and self.grade_below is None:
            raise ValueError("give at_risk, grade_below or both")
        return self


class PassMark(Section):
    below: float = Field(allow_inf_nan=False)


class Rules(Section):
    """Lists ignore letter case, and so do patterns."""

    keep_statuses: Texts = []
    drop_statuses: Texts = []
    withdrawal_grades: list[str] = WORDS["withdrawal_grades"]
    drop_grades: list[str] = ["TR"]
    first_term: str | None = None
    last_term: str | None = None
    aliases: Annotated[dict[str, str], AfterValidator(without_circles)] = {}
    exclude_courses: re.Pattern[str] = re.compile(r"^(?:TRANSFER|XFER)\b|\b\d(?:XX+|--)$")
    non_lecture_kinds: list[str] = [
        *("independent study", "ind", "thesis", "the", "ths", "dissertation"),
        *("research", "rsc", "internship", "int"),
    ]
    non_lecture_titles: re.Pattern[str] = re.compile(
        r"^(?:(?:senior|honou?rs|master'?s|doctoral|undergraduate|graduate|advanced) )*"
        r"(?:(?:independent|directed|individual|supervised)(?: independent| individual| group)?"
        r" (?:stud(?:y|ies)|research|readings?)|(?:thesis|dissertation)(?: research| project| supervision)?)"
        # Another noun would make it a lecture about such things: Supervised Research Methods.
        r"(?=\s*$|\s*[^\w\s]|\s+(?:in|for|on|and|or|[ivx]+|[a-d]|\d+)\b)"
    )
    special_topics: re.Pattern[str] = re.compile(r"^(?:special|selected) topics")
    repeats: Literal["first", "all"] = "first"
    # gensim silently cuts a sequence at 10,000 items.
    max_courses: int = Field(default=200, ge=2, le=10_000)
    min_students: int = Field(default=20, ge=1)


class Derivation(Section):
    """The `derive:` settings. Patterns are regular expressions; an empty one turns its rule off."""

    enabled: bool = True
    # The words that open a statement, in any letter case. The courses follow, up to the sentence's end.
    same_as: Pattern = WORDINGS["same_as"]
    no_credit: Pattern = WORDINGS["no_credit"]
    prerequisite: Pattern = WORDINGS["prerequisite"]
    # The words inside a prerequisite.
    not_required: Pattern = WORDINGS["not_required"]
    waivable: Pattern = WORDINGS["waivable"]
    and_words: Pattern = WORDINGS["and_words"]
    or_words: Pattern = WORDINGS["or_words"]
    # The mark in a course number. Taking it out leaves the plain course's number.
    honors: Pattern = r"^H|H$"
    online: Pattern = r"^W"
    cross_listed: Pattern = r"^C"
    sequence_letters: str = "ABC"
    # Titles under which a letter tells topics or sections apart.
    open_ended: Pattern = (
        r"topics|seminar|colloqui|workshop|thesis|research|\b(?:special|independent|directed|group) stud"
    )


Failing = Annotated[
    Annotated[Texts, Tag("grades")] | Annotated[PassMark, Tag("mark")],
    Discriminator(lambda value: "mark" if isinstance(value, dict | PassMark) else "grades"),
]


class Department(Section):
    name: str = ""
    division: str = ""
    college: str = ""


class Examples(Section):
    subjects: Texts = []
    courses: Texts = []
    offerings: Texts = []


class Words(Section):
    remove: Texts = []
    keep: Texts = []


class Settings(Section):
    """Everything that differs between institutions. docs/settings.md describes each field."""

    name: str = "Your institution"
    about: str = ""
    simulated: bool = False
    seed: int = Field(default=0, ge=0, lt=2**31)
    language: Language = "english"
    privacy_threshold: int = Field(default=10, ge=1)
    scheduler: str | None = None
    timezone: Zone | None = None
    ids: Literal["exact", "loose"] | None = None

    enrollments: Source | None = None
    majors: Source | None = None
    catalog: Source | None = None
    relations: Source | None = None
    events: Source | None = None
    outcomes: Source | None = None
    submissions: Source | None = None
    offerings: Source | None = None

    terms: Texts = []
    term_is_position: bool = False
    equivalence_from_text: bool = False
    failing: Failing = WORDS["failing_grades"]
    departments: dict[str, Department] = {}
    rules: Rules = Rules()
    derive: Derivation = Derivation()
    examples: Examples = Examples()
    words: Words = Words()

    target: Target | None = None
    resources: dict[str, Texts] = {}
    ngram_resources: Texts = []
    audit_groups: Texts = []
    background: Texts = []
    contacts: int = Field(default=50, ge=1)

    @property
    def sources(self) -> dict[str, Source]:
        return {table: getattr(self, table) for table in FIELDS if getattr(self, table)}

    def fields(self, table: str) -> list[str]:
        """Every field that a table may have."""
        required, optional = FIELDS[table]
        own = self.audit_groups + self.background if table == "outcomes" else []
        return list(dict.fromkeys([name for choice in required for name in choice] + optional + own))

    def public(self) -> dict[str, Any]:
        """The settings without the tables' entries, whose paths and filters may name people."""
        return self.model_dump(mode="json", exclude={*FIELDS, "scheduler"})

    @model_validator(mode="after")
    def consistent(self) -> Self:
        problems = [] if self.sources else ["no table is named; add `enrollments:`, `catalog:` or `events:`"]
        for table, source in self.sources.items():
            for name in [*source.columns, *source.constants]:
                if name not in self.fields(table):
                    problems.append(f"{table} has no field {name!r}, only {', '.join(self.fields(table))}")
            if source.format and table != "events":
                problems.append(f"{table}.format: only the events table has a format")
        types = [name.casefold() for group in self.resources.values() for name in set(group)]
        problems += [f"resources: {name!r} is in two groups" for name in set(types) if types.count(name) > 1]
        for name in set(self.audit_groups) & ROSTER_COLUMNS:
            problems.append(
                f"audit_groups: {name!r} is a field of the roster; map the column to another name"
            )
        for setting in ("terms", "audit_groups", "background", "ngram_resources"):
            counts = Counter(name.casefold() for name in getattr(self, setting))
            problems += [f"{setting}: {name!r} is listed twice" for name, n in counts.items() if n > 1]
        problems += self.forbidden_background()
        if self.majors and not self.enrollments:
            problems.append("majors need `enrollments:`")
        if problems:
            raise ValueError("\n".join(problems))
        return self

    def forbidden_background(self) -> Iterator[str]:
        """The model may not see a group that audits it, a person's name, or how the course ended."""
        columns = self.outcomes.columns if self.outcomes else {}
        closed = dict.fromkeys(
            {*ROSTER_COLUMNS, "name"} - {"joined"}, "names the learner or tells the outcome"
        )
        closed |= dict.fromkeys(self.audit_groups, "is also an audit group, which the model must not see")
        sources = {plain(columns.get(field, field)): why for field, why in closed.items()}
        for name in self.background:
            if why := closed.get(name) or sources.get(plain(columns.get(name, name))):
                yield f"background: {name!r} {why}"

    @model_validator(mode="after")
    def keep_chosen_statuses(self) -> Self:
        """A status that `where:` asks for is one that the settings have placed."""
        if source := self.enrollments:
            columns = {"status", plain(source.columns.get("status", "status"))}
            chosen = [
                status for name, listed in source.where.items() if plain(name) in columns for status in listed
            ]
            unknown = [status for status, kept in place(chosen).items() if kept is None]
            self.rules = self.rules.model_copy(
                update={"keep_statuses": [*self.rules.keep_statuses, *unknown]}
            )
        return self

    @property
    def book_rules(self) -> Rules:
        """A course's vector describes its students, so the book maps none with too few to be anonymous."""
        return self.rules.model_copy(
            update={"min_students": max(self.rules.min_students, self.privacy_threshold)}
        )


class TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for pydantic to type: plain YAML reads 007 as 7 and NO as false."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith(":null")]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is set twice", problem_mark=key.start_mark)
        return {
            key: value for key, value in super().construct_mapping(node, deep).items() if value is not None
        }


def explain(error: Any) -> str:
    """One line for one of pydantic's errors."""
    place = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        names = [name for model in Section.__subclasses__() for name in model.model_fields]
        close = [
            name for name in difflib.get_close_matches(error["loc"][-1], names) if name != error["loc"][-1]
        ]
        return f"unknown setting {place!r}" + (f"; did you mean {close[0]!r}?" if close else "")
    message = "expected `key: value` lines" if error["type"] == "model_type" else error["msg"]
    return f"{place}: {message}".replace("Value error, ", "").removeprefix(": ")


def load_settings(path: Path) -> Settings:
    try:
        return Settings.model_validate(yaml.load(path.read_bytes(), TextLoader) or {})
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "Put templates and Windows paths in 'single quotes', and indent with spaces."
        raise AtlasError(f"{path.name}, line {line}: {error.problem}. {hint}") from None
    except yaml.YAMLError:
        raise AtlasError(f"{path.name} is not a settings file in UTF-8 text.") from None
    except ValidationError as error:
        lines = [line for each in error.errors() for line in explain(each).splitlines()]
        raise AtlasError("\n".join(f"{path.name}: {line}" for line in lines)) from None
