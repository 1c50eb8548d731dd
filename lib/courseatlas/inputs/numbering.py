"""Relations that a catalog implies by its course numbers and titles."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

import pandas as pd

from courseatlas.inputs.mentions import split_id, squash
from courseatlas.inputs.settings import Derivation
from courseatlas.inputs.wordings import pattern

PART = re.compile(r"\b(?:part )?(?:i{1,3}|iv|[1-4]|[abc])\b(?=$|:)")
CONTINUES = re.compile(r"continuation of|sequel|\bsecond (?:\w+ )?(?:semester|half|part|course|term)", re.I)


class Listing(NamedTuple):
    course: str
    subject: str
    number: str
    mark: str  # the letters that open the number
    title: str  # lower case, without "honors" or "online"
    text: str


def read_listings(catalog: pd.DataFrame) -> dict[str, Listing]:
    listings = {}
    for course, title, description, notes in catalog[["title", "description", "notes"]].itertuples():
        subject, number = map(squash, split_id(course))
        words = re.sub(r"\b(?:honou?rs|online(?: version)?|hybrid)\b|[^\w:]", " ", title.lower()).split()
        title = " ".join(words).strip(" :")
        text = " ".join(f"{description}. {notes}".split())
        listings[course] = Listing(course, subject, number, re.split(r"\d", number)[0], title, text)
    return listings


def next_part(first: str, second: str) -> bool:
    """Whether two titles read like "Calculus I" and "Calculus II"."""
    a, b = PART.search(first), PART.search(second)
    if not (a and b) or first[: a.start()] != second[: b.start()]:
        return False
    steps = {step for run in ("i ii iii iv", "1 2 3 4", "a b c") for step in pairwise(run.split())}
    return (a[0].split()[-1], b[0].split()[-1]) in steps


def numbered(listings: dict[str, Listing], rules: Derivation) -> Iterator[tuple[str, str, str, str]]:
    """A letter in a number means different things at different places, so the titles must agree too.

    Yields kind, course_a, course_b and evidence.
    """
    open_ended, shared = pattern(rules.open_ended), pattern(rules.cross_listed)
    marks = {"honors": pattern(rules.honors), "online": pattern(rules.online)}
    following = dict(pairwise(rules.sequence_letters))
    by_number = {(own.subject, own.number): own for own in listings.values() if own.number}
    twins = defaultdict(list)
    for (subject, number), own in by_number.items():
        if not own.title:
            continue
        if shared.search(number):
            twins[own.title, own.text].append((subject, own))
        if open_ended.search(own.title):
            continue
        in_series = number[-1].isalpha() and (subject, number[:-1] + chr(ord(number[-1]) - 1)) in by_number
        for kind, mark in marks.items():
            plain = by_number.get((subject, mark.sub("", number, count=1)), own)
            last_letter = number[:-1] == mark.sub("", number, count=1)
            if plain != own and _alike(plain.title, own.title) and not (in_series and last_letter):
                yield kind, plain.course, own.course, f"Titles agree, and {number} is marked {kind}"
        if number[-1] in following and number[-2].isdigit():
            after = by_number.get((subject, number[:-1] + following[number[-1]]))
            if after and _continues(own, after):
                yield "sequence", own.course, after.course, "Consecutive letters, and titles that agree"
    for group in twins.values():
        for (subject, a), (other, b) in combinations(group, 2):
            if subject != other:
                yield "cross_listed", a.course, b.course, "Marked cross-listed, with one title and text"


def _alike(first: str, second: str) -> bool:
    """Whether one title holds every word of the other."""
    fewer, more = sorted((set(re.findall(r"\w+", title)) for title in (first, second)), key=len)
    return bool(fewer) and fewer <= more


def _continues(first: Listing, second: Listing) -> bool:
    if first.title == second.title:
        return first.text != second.text or bool(re.search(r"elementary|introduct|intermediate", first.title))
    return next_part(first.title, second.title) or (
        first.text != second.text and bool(CONTINUES.search(second.text))
    )
