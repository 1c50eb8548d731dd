"""Relations between courses, read from a catalog's sentences and course numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

import pandas as pd

from courseatlas.inputs.settings import Derivation

Relation = tuple[str, str, str, str]  # kind, course_a, course_b, evidence

NUMBER = r"[A-Z]{0,2}\d+[A-Z]{0,3}"
CODE = re.compile(rf"(\D+?)[ _-]+({NUMBER})|([A-Za-z]+)(\d+[A-Z]{{0,3}})")
PART = re.compile(r"\b(?:part )?(?:i{1,3}|iv|[1-4]|[abc])\b(?=$|:)")
CONTINUES = re.compile(r"continuation of|sequel|\bsecond (?:\w+ )?(?:semester|half|part|course|term)", re.I)


class Listing(NamedTuple):
    course: str
    mark: str  # the letters that open the number
    title: str  # lower case, without "honors" or "online"
    text: str


Listings = dict[tuple[str, str], Listing]  # by subject and number


def derive_relations(catalog: pd.DataFrame, derivation: Derivation) -> pd.DataFrame:
    """One row per relation between two courses of the catalog, with the evidence for it."""
    rows: list[Relation] = []
    if derivation.enabled and (listings := _listings(catalog)):
        rows = [*_stated(listings, derivation), *_numbered(listings, derivation)]
    found = pd.DataFrame(rows, columns=["kind", "course_a", "course_b", "evidence"], dtype=str)
    found.insert(3, "group", "")
    key = ["kind", "course_a", "course_b"]
    return found.drop_duplicates(key).sort_values(key, ignore_index=True)


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text or "(?!)", re.I)


def _listings(catalog: pd.DataFrame) -> Listings:
    """The courses whose id is a subject and a number."""
    texts = catalog.reindex(columns=["title", "description", "notes"]).astype(str).fillna("")
    listings = {}
    for course, title, description, notes in texts.itertuples():
        if code := CODE.fullmatch(course):
            subject, number = filter(None, code.groups())
            words = re.sub(r"\b(?:honou?rs|online(?: version)?|hybrid)\b|[^\w:]", " ", title.lower()).split()
            title = " ".join(words).strip(" :")
            text = " ".join(f"{description}. {notes}".split())
            listings[subject.upper(), number] = Listing(course, re.split(r"\d", number)[0], title, text)
    return listings


def _stated(listings: Listings, rules: Derivation) -> Iterator[Relation]:
    # "Math 220" names a course, but "is 220" and "Me 220" do not.
    subjects = {s for s, _ in listings} | {s.title() for s, _ in listings if len(s) > 2}
    subject = "|".join(map(re.escape, sorted(subjects, key=lambda s: (-len(s), s))))
    number = rf"{NUMBER}\b(?!-\w|\.\d|%| (?:[a-z]+ )?(?:hours?|credits?|units?|years?|level|semesters?)\b)"
    mention = re.compile(rf"\b({subject})[ _-]?({number}(?:(?:,? (?:and|or) |, |/){number})*)")
    not_required = _pattern(rules.not_required)

    def named(text: str) -> list[Listing]:
        codes = [(s.upper(), n) for s, numbers in mention.findall(text) for n in re.findall(NUMBER, numbers)]
        return [listings[code] for code in codes if code in listings]

    def statements(opening: str) -> Iterator[tuple[Listing, str, str]]:
        pattern = _pattern(opening and rf"(?:{opening})(?P<rest>.*?)(?:\.+(?: |$)|$)")
        for own in listings.values():
            for match in pattern.finditer(own.text):
                yield own, match["rest"], match[0].strip(" .")

    for own, rest, sentence in statements(rules.same_as):
        if mention.match(rest.lstrip(": ")):  # not "the same as in MATH 220"
            yield from _symmetric("cross_listed", own, named(rest), sentence)
    for own, rest, sentence in statements(rules.no_credit):
        others = named(rest)
        # "both X and Y" under a third course is about X and Y.
        first = others[0] if "both" in rest and len(others) > 1 and own not in others else own
        yield from _symmetric("equivalent", first, others, sentence)
    for own, rest, sentence in statements(rules.prerequisite):
        for clause in rest.split(";"):
            # A caveat that opens with "concurrent" spares what stands before it; any other covers its clause.
            caveat = not_required.search(clause)
            end = None if not caveat else caveat.start() if caveat[0].lower() == "concurrent" else 0
            for before in named(clause[:end]):
                if before != own:
                    yield "prerequisite", before.course, own.course, sentence
                    if (
                        rules.sequence_letters
                        and before.mark == own.mark
                        and _next_part(before.title, own.title)
                    ):
                        yield "sequence", before.course, own.course, f"Numbered titles; {sentence}"


def _symmetric(kind: str, own: Listing, others: list[Listing], evidence: str) -> Iterator[Relation]:
    for other in others:
        if other != own:
            yield kind, min(own.course, other.course), max(own.course, other.course), evidence


def _next_part(first: str, second: str) -> bool:
    """Whether two titles read like "Calculus I" and "Calculus II"."""
    a, b = PART.search(first), PART.search(second)
    if not (a and b) or first[: a.start()] != second[: b.start()]:
        return False
    steps = {step for run in ("i ii iii iv", "1 2 3 4", "a b c") for step in pairwise(run.split())}
    return (a[0].split()[-1], b[0].split()[-1]) in steps


def _numbered(listings: Listings, rules: Derivation) -> Iterator[Relation]:
    """A letter in a number means different things at different places, so the titles must agree too."""
    open_ended, shared = _pattern(rules.open_ended), _pattern(rules.cross_listed)
    marks = {"honors": _pattern(rules.honors), "online": _pattern(rules.online)}
    following = dict(pairwise(rules.sequence_letters))
    twins = defaultdict(list)
    for (subject, number), own in listings.items():
        if not own.title:
            continue
        if shared.search(number):
            twins[own.title, own.text].append((subject, own))
        if open_ended.search(own.title):
            continue
        in_series = number[-1].isalpha() and (subject, number[:-1] + chr(ord(number[-1]) - 1)) in listings
        for kind, mark in marks.items():
            plain = listings.get((subject, mark.sub("", number, count=1)), own)
            last_letter = number[:-1] == mark.sub("", number, count=1)
            if plain != own and _alike(plain.title, own.title) and not (in_series and last_letter):
                yield kind, plain.course, own.course, f"Titles agree, and {number} is marked {kind}"
        if number[-1] in following and number[-2].isdigit():
            after = listings.get((subject, number[:-1] + following[number[-1]]))
            if after and _continues(own, after):
                yield "sequence", own.course, after.course, "Consecutive letters, and titles that agree"
    for group in twins.values():
        for (subject, a), (other, b) in combinations(group, 2):
            if subject != other:
                yield from _symmetric("cross_listed", a, [b], "Marked cross-listed, with one title and text")


def _alike(first: str, second: str) -> bool:
    """Whether one title holds every word of the other."""
    fewer, more = sorted((set(re.findall(r"\w+", title)) for title in (first, second)), key=len)
    return bool(fewer) and fewer <= more


def _continues(first: Listing, second: Listing) -> bool:
    if first.title == second.title:
        return first.text != second.text or bool(re.search(r"elementary|introduct|intermediate", first.title))
    return _next_part(first.title, second.title) or (
        first.text != second.text and bool(CONTINUES.search(second.text))
    )
