"""`courseatlas check`: what the inputs hold, what the rules leave out, and what will run."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date

import pandas as pd

from courseatlas import AtlasError
from courseatlas.cluster import connect
from courseatlas.inputs.cleaning import matching, refuse_unmappable, renumber, trace, withdrawals
from courseatlas.inputs.institution import Institution
from courseatlas.inputs.statuses import place
from courseatlas.inputs.support import lacking
from courseatlas.inputs.values import FIRST_DATE
from courseatlas.thresholds import (
    ALERT_LEARNERS,
    ANALOGY_KINDS,
    DESCRIPTIONS,
    FIRST_ALERT_WEEK,
    TREE_LEARNERS,
    TWIN_KINDS,
)

Forecast = tuple[str, object, str]  # a section, whether it will run, and what it needs


def some(names: Iterable[str], most: int = 6) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def unmatched(what: str, names: Iterable[str], known: Iterable[str]) -> Iterator[str]:
    if missing := sorted(set(names) - set(known)):
        yield f"  {what}: {len(missing):,} ({some(missing)})"


def tables(data: Institution) -> Iterator[str]:
    keyed = {"catalog": data.catalog, "outcomes": data.roster, "relations": data.given_relations}
    for table in data.settings.sources:
        if table not in data.stored:
            yield f"  {table}: could not be read"
            continue
        report = data.reports[table]
        yield f"  {table}: {report['read']:,} rows read from {report['files']} file(s)"
        yield from (f"    {count:,} left out: {reason}" for reason, count in report["lost"].items())
        for part in data.stored[table].parts.values():
            yield from (f"      {part['file']}, {line}" for line in part["unread"])
        if report.get("repeated"):
            yield f"    {report['repeated']:,} left out: events that an earlier file has too"
        merged = keyed.get(table)
        if merged is not None and (repeats := report["read"] - sum(report["lost"].values()) - len(merged)):
            yield f"    {repeats:,} merged: they repeat an earlier row's key"
        for part in data.stored[table].parts.values():
            if part["encoding"] and not part["encoding"].lower().startswith("utf"):
                words = f": {', '.join(part['words'])}" if part["words"] else ""
                yield f"    {part['file']} is read as {part['encoding']}{words}. If that is wrong, set `encoding:`"
        if report["unused"] and not data.stored[table].source.format:
            yield f"    columns not used: {some(report['unused'], 12)}"


def respelled(data: Institution) -> Iterator[str]:
    for kind, spellings in data.respelled.items():
        if spellings:
            line = f"  {kind} ids matched to another spelling: {len(spellings):,}"
            if kind not in ("student", "learner"):  # the report names nobody
                line += f" ({some([f'{old} as {new}' for old, new in spellings.items()], 3)})"
            yield line


def omitted(data: Institution, left: dict[str, pd.Index], enrolled: set[str]) -> Iterator[str]:
    """Each course that is left out, under the rule that took its last row."""
    for rule, courses in left.items():
        gone = sorted(enrolled - set(courses.str.replace(r" #\d+$", "", regex=True)))
        enrolled -= set(gone)
        if rule == "non-lecture credit" and data.catalog is not None:
            titles = data.catalog["title"].reindex(gone).dropna()
            if titled := matching(data.settings.rules.non_lecture_titles, titles):
                named = ", ".join(f"{course} ({titles[course]})" for course in titled)
                yield f"    {rule}, by rules.non_lecture_titles: {named}"
            rule = f"{rule}, by rules.non_lecture_kinds"
            gone = [course for course in gone if course not in titled]
        if gone:
            yield f"    {rule}: {', '.join(gone)}"


def enrollments(
    data: Institution, rows: pd.DataFrame, kept: pd.DataFrame, losses: pd.Series, left: dict[str, pd.Index]
) -> Iterator[str]:
    settings, rules, terms = data.settings, data.settings.rules, list(rows["term"].cat.categories)
    yield from (f"  {count:,} rows lost: {rule}" for rule, count in losses.items() if count)
    courses = kept["course"].cat.categories
    yield f"  kept: {len(kept):,} rows, {kept['student'].nunique():,} students, {len(courses):,} courses"
    if settings.book_rules != rules:
        yield f"  the book also leaves out courses under privacy_threshold ({settings.privacy_threshold} students)"
    yield (
        f"  terms, oldest first: {some(terms, 60)}" if terms != [""] else "  no terms: courses have no order"
    )
    if "status" in rows:
        placed = place(rows["status"].cat.categories, rules.keep_statuses, rules.drop_statuses)
        for meaning, words in [(True, "counted as enrolled"), (False, "left out")]:
            if statuses := [repr(status) for status in placed if placed[status] == meaning]:
                yield f"  statuses {words}: {some(statuses, 20)}"
    if grades := withdrawals(rows, rules):
        yield f"  grades counted as withdrawals: {some(grades, 20)}"
    if "majors" in data.stored:
        yield f"  students with no major: {kept['student'][kept['major'] == ''].nunique():,}"
    if losses["students with implausibly many courses"]:
        taken = rows[["student", "course"]].drop_duplicates()["student"].value_counts()
        yield (
            f"  students with more than rules.max_courses ({rules.max_courses}), left out whole: up to "
            f"{(taken > rules.max_courses).sum():,}; the most is {taken.max():,} courses. A placeholder id?"
        )
    enrolled = renumber(data.taken, rules.aliases)
    listings = courses.str.replace(r" #\d+$", "", regex=True)
    for line in unmatched("courses omitted", enrolled, listings):
        yield line
        yield from omitted(data, left, set(enrolled))
    yield from unmatched("rules.aliases that match no course", rules.aliases, data.taken)
    yield from unmatched("examples.courses that are not kept", settings.examples.courses, courses)
    if data.catalog is not None:
        yield from unmatched("kept courses that the catalog lacks", listings, data.catalog.index)
        yield from unmatched("catalog courses that nobody took", data.catalog.index, enrolled)


def relations(data: Institution, rows: pd.DataFrame) -> Iterator[str]:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in rows["kind"].value_counts().items())
    yield f"  relations {'derived from the catalog' if data.relations_derived else 'given'}: {kinds or 'none'}"
    if len(data.taken):
        enrolled = renumber(data.taken, data.settings.rules.aliases)
        yield from unmatched(
            "related courses that nobody took", [*rows["course_a"], *rows["course_b"]], enrolled
        )


def day_text(number: float) -> str:
    return str(date.fromordinal(int(number))) if number > FIRST_DATE else f"day {number:.0f}"


def offering_facts(data: Institution, name: str, start: pd.Timestamp) -> Iterator[str]:
    if pd.notna(start):
        yield f"starts {start:%Y-%m-%d}"
    if data.people is not None:
        own = data.people[data.people["offering"] == name]
        if own.empty:
            yield "no events"
        else:
            yield f"events from {day_text(own['first'].min())} to {day_text(own['last'].max())}"
    if data.roster is not None:
        at_risk = data.roster.loc[data.roster["offering"] == name, "at_risk"]
        yield f"{len(at_risk):,} learners"
        if at_risk.count():
            yield f"{at_risk.mean():.0%} at risk of {at_risk.count():,} with an outcome"
        else:
            yield "running"


def offerings(data: Institution, table: pd.DataFrame) -> Iterator[str]:
    people, roster = data.people, data.roster
    for name, start in table["start"].items():
        yield f"  {name}: {'; '.join(offering_facts(data, name, start))}"
    given = data.load("offerings")["offering"] if "offerings" in data.stored else []
    yield from unmatched(
        "offerings with no row in `offerings:`, whose dates count from the first event",
        table.index[table["start"].notna()],
        given,
    )
    if people is not None:
        zone = data.settings.sources["events"].timezone or data.settings.timezone
        yield f"  days are counted in {zone}" if zone else "  no `timezone:` is set, so UTC times stay in UTC"
        yield f"  resource types: {some(kinds := list(data.resource_groups), 30)}"
        grouped = [kind.lower() for group in data.settings.resources.values() for kind in group]
        yield from unmatched("types in `resources:` that the log lacks", grouped, map(str.lower, kinds))
    if roster is not None:
        if safe := set(roster["outcome"][~roster["at_risk"].fillna(True)]) - {""}:
            yield f"  outcomes of learners not at risk: {some(sorted(safe), 20)}"
        for source, rows in [("the log", people), ("submissions", data.submissions)]:
            if rows is not None:
                pairs = [each[["offering", "learner"]].drop_duplicates() for each in (rows, roster)]
                sides = pd.merge(*pairs, how="outer", indicator=True)["_merge"].value_counts()
                yield f"  learners in {source} but not on the roster: {sides['left_only']:,}"
                yield f"  learners on the roster but not in {source}: {sides['right_only']:,}"


def course_sections(data: Institution, kept: pd.DataFrame | None) -> Iterator[Forecast]:
    courses = pd.Index([]) if kept is None else kept["course"].cat.categories
    yield "01, 02, 04, 05, 09 vectors, subjects, the map and its uses", len(courses), "enrollments"
    kinds = pd.Series(dtype=int)
    if (relations := data.relations) is not None:
        usable = relations["course_a"].isin(courses) & relations["course_b"].isin(courses)
        kinds = relations["kind"][usable].value_counts()
    yield (
        "02 validation on related courses",
        kinds.filter(TWIN_KINDS).sum(),
        "cross_listed or equivalent relations",
    )
    yield (
        "03 analogies",
        kinds.filter(ANALOGY_KINDS).max() >= 2,
        f"two relations of a kind: {some(ANALOGY_KINDS)}",
    )
    catalog = pd.DataFrame(columns=["description", "level"]) if data.catalog is None else data.catalog
    distinct = catalog[catalog.index.isin(courses)].replace("", None).nunique()
    yield "05 the effect of level", distinct["level"] >= 2, "a catalog with levels"
    yield (
        "06 words for vectors",
        distinct["description"] >= DESCRIPTIONS,
        f"descriptions of {DESCRIPTIONS} courses",
    )
    needs = lacking(data)
    for number, name in {11: "11 the curriculum's questions", 13: "13 the catalog's text"}.items():
        yield name, number not in needs, needs.get(number, "").removeprefix("It needs ").rstrip(".")
    yield "11 gateways", kept is not None and "grade" in kept, "a grade column"
    yield "09 course loads", kept is not None and "major" in kept, "a major column"


def learner_sections(data: Institution) -> Iterator[Forecast]:
    yield "07 activity and its n-grams", data.has_events, "events"
    rarer, in_turn = pd.Series(dtype=int), False
    if data.has_events and data.roster is not None and data.offerings is not None:
        outcomes = data.roster.dropna(subset="at_risk").groupby("offering")["at_risk"]
        rarer = outcomes.agg(lambda risks: min(risks.sum(), (~risks).sum()))
        dates = data.offerings.loc[rarer.index[rarer >= ALERT_LEARNERS]]
        in_turn = len(dates) > 1 and dates["end"].min() < dates["start"].max() + pd.Timedelta(
            weeks=FIRST_ALERT_WEEK
        )
    large, each = (rarer >= TREE_LEARNERS).sum(), "learners of each outcome"
    yield "07 the tree", large, f"events, and an offering with {TREE_LEARNERS} {each}"
    yield "07 transfer", large > 1, f"events, and two offerings with {TREE_LEARNERS} {each}"
    yield (
        "08, 12 early alerts",
        in_turn,
        f"events, and two offerings dated one after the other, with {ALERT_LEARNERS} {each}",
    )
    yield "08 errors by group", in_turn and data.settings.audit_groups, "early alerts and audit_groups"


def chapters(data: Institution, kept: pd.DataFrame | None) -> Iterator[str]:
    """A guide only: each chapter decides for itself, and says so in the book."""
    sections = [*course_sections(data, kept), *learner_sections(data)]
    for name, ready, needs in sorted(sections, key=lambda section: section[0][:2]):
        yield f"  {name}: " + ("will run" if ready else f"skipped; needs {needs}")


def check(institution: str) -> tuple[str, list[str]]:
    """A plain-text report, and every problem found."""
    data = Institution(institution)
    settings, problems, kept = data.settings, list(data.problems), None
    sections = {"Tables": [*tables(data)]}

    @contextmanager
    def noting_problems() -> Iterator[None]:
        try:
            yield
        except AtlasError as error:
            problems.extend({str(error)} - set(problems))

    with noting_problems():
        if data.enrollments is not None:
            kept, losses, left = trace(data.enrollments, data.catalog, settings.rules)
            sections["Enrollments"] = [*enrollments(data, data.enrollments, kept, losses, left)]
            refuse_unmappable(kept, data.enrollments, left, settings.rules)
    with noting_problems():
        if data.relations is not None:
            sections["Relations"] = [*relations(data, data.relations)]
    with noting_problems():
        if data.offerings is not None:
            sections["Offerings"] = [*offerings(data, data.offerings)]
    with noting_problems():
        if settings.scheduler:
            connect(settings.scheduler).close()
    sections["Tables"] += respelled(data)
    if not problems:
        sections["Chapters"] = [*chapters(data, kept if data.has_courses else None)]
    blocks = [settings.name, *("\n".join([title, *lines]) for title, lines in sections.items())]
    verdict = f"{len(problems)} problem(s) to mend." if problems else "No problems found."
    return "\n\n".join([*blocks, verdict]), problems
