"""Relations between courses, read from a catalog's sentences and course numbers."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from courseatlas.inputs.mentions import DIGITS, MENTION, Mentions
from courseatlas.inputs.numbering import next_part, numbered, read_listings
from courseatlas.inputs.prerequisites import Need, Requirement, all_of, group_names
from courseatlas.inputs.settings import Derivation
from courseatlas.inputs.wordings import WORDINGS, pattern
from courseatlas.thresholds import WAIVABLE

# Each column of text, and what its cells state when they have no opening words.
COLUMNS = {
    "prerequisites": "prerequisite",
    "exclusions": "equivalent",
    "cross_listed": "cross_listed",
    "description": "",
    "notes": "",
}
# Not after an abbreviation ("Math. 220", "e.g. a"), nor before an "Or" that goes on with the same thought.
SENTENCE_END = re.compile(r"\.(?<!e\.g\.|i\.e\.)(?<! min\.|ereq\.)\)? (?!Or\b|OR\b)(?!(?<=[A-Za-z]\. )\d)")
FILLER = pattern(WORDINGS["filler"])
MORE_REQUIRED = pattern(rf"[( ]*(?:§|{WORDINGS['more_required']})")
WAY_ROUND = pattern(WORDINGS["way_round"])
EACH_OTHER = pattern(WORDINGS["each_other"])

Opening = tuple[str, re.Match[str]]  # the kind of statement, and its opening words


class Relation(NamedTuple):
    kind: str
    course_a: str
    course_b: str
    group: str
    evidence: str


class Statement(NamedTuple):
    kind: str
    opening: str
    rest: str
    doubtful: bool = False  # a later sentence of a cell, which may be about anything

    @property
    def evidence(self) -> str:
        return (self.opening + self.rest).strip(" .;,(")


def derive_relations(catalog: pd.DataFrame, derivation: Derivation) -> pd.DataFrame:
    """One row per relation between two courses of the catalog, with the evidence for it."""
    rows: list[Relation] = []
    if derivation.enabled:
        catalog = catalog.reindex(columns=["title", "subject", "department", *COLUMNS]).astype(str).fillna("")
        rows = _without_corequisites(list(_stated(catalog, derivation)))
        rows += _implied(catalog, rows, derivation)
    found = pd.DataFrame(map(_in_order, rows), columns=Relation._fields, dtype=str)
    key = ["kind", "course_a", "course_b"]
    return found[found.course_a != found.course_b].drop_duplicates(key).sort_values(key, ignore_index=True)


def _in_order(row: Relation) -> Relation:
    if row.kind in ("cross_listed", "equivalent") and row.course_a > row.course_b:
        return row._replace(course_a=row.course_b, course_b=row.course_a)
    return row


def _stated(catalog: pd.DataFrame, rules: Derivation) -> Iterator[Relation]:
    mentions = Mentions(catalog)
    wordings = {
        "prerequisite": rules.prerequisite,
        "cross_listed": rules.same_as,
        "equivalent": rules.no_credit,
        "other": WORDINGS["other_label"],
    }
    patterns = {kind: pattern(words) for kind, words in wordings.items() if words}

    @cache  # catalogs repeat their sentences
    def openings(sentence: str) -> list[Opening]:
        found = [(kind, match) for kind, words in patterns.items() for match in words.finditer(sentence)]
        return sorted(found, key=lambda opening: opening[1].start())

    for own, cells in zip(catalog.index, catalog[list(COLUMNS)].to_numpy(), strict=True):
        needs: list[tuple[Need, str]] = []
        statements = (
            statement
            for cell, kind in zip(cells, COLUMNS.values(), strict=True)
            if cell
            for statement in _statements(cell, kind if kind in patterns else "", openings)
        )
        for statement in dict.fromkeys(statements):  # notes often repeat the description
            marked, courses = mentions.mark(FILLER.sub(" ", statement.rest), own)
            if not any(courses) or (statement.doubtful and not MORE_REQUIRED.match(marked)):
                continue
            if statement.kind == "prerequisite":
                need = Requirement(marked, ["" if c == own else c for c in courses], rules).need
                if pattern(rules.waivable).search(statement.opening):  # "Pre- or corequisite:"
                    need = Need(need.courses)
                needs.append((need, statement.evidence))
            else:
                for a, b in _pairs(statement, marked, courses, own):
                    yield Relation(statement.kind, a, b, "", statement.evidence)
        if not needs:
            continue
        evidence = {course: sentence for need, sentence in reversed(needs) for course in need.courses}
        whole = all_of(need for need, _ in needs)
        if WAY_ROUND.search(" ".join(cells)):
            whole = Need(whole.courses)
        for course, group in group_names(whole).items():
            yield Relation("prerequisite", course, own, group, evidence[course])


def _statements(cell: str, column_kind: str, openings: Callable[[str], list[Opening]]) -> Iterator[Statement]:
    """A statement runs from its opening words to the next ones, or to the end of its sentence."""
    for place, sentence in enumerate(SENTENCE_END.split(" ".join(cell.split()).rstrip("."))):
        if not DIGITS.search(sentence):  # it names no course
            continue
        kind, start, end = column_kind, 0, 0
        for following, match in [*openings(sentence), ("", None)]:
            stop = match.start() if match else len(sentence)
            labelled = kind != column_kind or end > 0
            # Openings overlap, as in "Prerequisite or corequisite:", and a restriction may have two.
            if match and labelled and (stop < end or (kind == following and start == end)):
                continue
            if kind not in ("", "other"):
                yield Statement(kind, sentence[start:end], sentence[end:stop], place > 0 and not labelled)
            if match:
                kind, start, end = following, match.start(), match.end()


def _pairs(statement: Statement, marked: str, courses: list[str], own: str) -> list[tuple[str, str]]:
    """The pairs that a cross-listing or a credit restriction ties together."""
    # What follows a semicolon, or the bracket of "(Same as A)", is another matter unless the list goes on.
    listed = re.split(r"; (?!§|and |or )", marked)[0]
    if "(" not in listed.partition(")")[0]:
        listed = listed.partition(")")[0]
    named = [course for place in MENTION.findall(listed) if (course := courses[int(place)])]
    if statement.kind == "cross_listed":
        if statement.opening and not marked.lstrip(": ").startswith("§"):  # "the same as in MATH 220"
            return []
    elif EACH_OTHER.search(statement.evidence):
        return list(combinations(named if own in named else [own, *named], 2))
    elif re.search(r"both §", marked) and "this course" not in marked and len(named) > 1 and own not in named:
        own = named[0]  # "both X and Y" under a third course is about X and Y
    return [(own, other) for other in named]


def _without_corequisites(rows: list[Relation]) -> list[Relation]:
    """Two courses that each require the other are taken together."""
    plain = {row[:3] for row in rows if row.kind == "prerequisite" and row.group in ("", WAIVABLE)}
    return [row for row in rows if not {row[:3], (row.kind, row.course_b, row.course_a)} <= plain]


def _implied(catalog: pd.DataFrame, stated: list[Relation], rules: Derivation) -> list[Relation]:
    listings = read_listings(catalog)
    rows = []
    for row in stated:
        if row.kind == "prerequisite" and rules.sequence_letters:
            before, after = listings[row.course_a], listings[row.course_b]
            if before.mark == after.mark and next_part(before.title, after.title):
                rows.append(
                    row._replace(kind="sequence", group="", evidence=f"Numbered titles; {row.evidence}")
                )
    return rows + [Relation(kind, a, b, "", evidence) for kind, a, b, evidence in numbered(listings, rules)]
