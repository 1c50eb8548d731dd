"""Find a catalog's courses in its own text, whatever shape their ids have."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

import pandas as pd

from courseatlas.inputs.wordings import WORDINGS, pattern

MENTION = re.compile(r"§(\d+)")
BEFORE_NUMBER = pattern(rf"(?:{WORDINGS['before_number']}) ?$")
QUANTITY = pattern(WORDINGS["quantity"])
DIGITS = re.compile(r"\d+")
WORD = re.compile(r"\b[^\W\d_]+")
# The pieces that a number may run on in: 100.101, 15-213, 10A, 108H1, 1 ab, 10-A.
NUMBER_PIECE = re.compile(r"[.:_ -]?(?!(?:or|and|in|is)\b)[^\W_]+")
NOT_IN_NAME = re.compile(r"[\d,;:()]")
MARK = re.compile(r"\b([A-Z]{1,2}) ?$")
# The B of "10A-B" or "10A or B", but not a subject or a grade.
NEXT_LETTER = re.compile(
    r"( ?[-–/] ?| through |,? (?:and|or|&) |, ?)([A-Z]{1,2}|(?<=[-–/])[a-z])\b(?! ?\d|\+| grade| average)"
)
SHARED_NUMBER = re.compile(r"\b((?:[A-Za-z]{1,8}/){1,4}[A-Za-z]{1,8}) ?(\d\w*)")
SERIES = "ABCDEF"
RANGE = {"-", "–", "through"}


@lru_cache(maxsize=50_000)
def squash(text: str) -> str:
    """An id without its case and punctuation, except a dot between two runs of digits."""
    return re.sub(r"[^\w.]|_|(?<!\d)\.|\.(?!\d)", "", re.sub(r"(?<=\d)[\W_]+(?=\d)", ".", text)).upper()


def split_id(course: str) -> tuple[str, str]:
    """The subject as it is written, and the number with its letters: ("EL ENG", "C106A")."""
    start = re.search(r"(?<=[ _-])[A-Z]{1,2}\d|\d|$", course)
    assert start  # the end always matches
    return course[: start.start()].strip(" ._:-"), course[start.start() :]


def short_forms(course: str) -> Iterator[tuple[str, str]]:
    """The subjects and numbers that an id answers to: KNT/SAI 30 is KNT 30, and CSC108H1 is CSC108."""
    parts = [split_id(part.strip()) for part in course.split("/")]
    for place, (subject, number) in enumerate(parts):
        subject = subject or parts[0][0]
        number = number or next((later for _, later in parts[place:] if later), "")
        yield subject, number
        yield subject, re.sub(r"(?<=\d)(?: [a-z]{1,3}|[A-Z]\d)$", "", number)
        yield subject, re.sub(r"(?<=\d[A-Z])\d$", "", number)


class Mentions:
    """The ids and subject names of one catalog."""

    def __init__(self, catalog: pd.DataFrame) -> None:
        answers = defaultdict(set)
        self.written: set[str] = set()
        self.home: dict[str, str] = {}
        for course in catalog.index:
            for subject, number in set(short_forms(course)):
                answers[squash(subject) + squash(number)].add(course)
                self.written.add(subject)
            self.home[course] = squash(split_id(course)[0].split("/")[0])
        self.courses = {key: min(found) for key, found in answers.items() if len(found) == 1}
        self.courses |= {squash(course): course for course in catalog.index}

        self.subjects: dict[str, str] = {}
        for column in catalog.columns.intersection(["department", "subject"]):
            named = Counter(zip(catalog[column], map(self.home.get, catalog.index), strict=True))
            # A name stands for the code that most of its courses have, which comes last here.
            self.subjects |= {squash(name): code for (name, code), _ in named.most_common()[::-1] if code}
        self.subjects |= {squash(subject): squash(subject) for subject in self.written}
        self.subjects.pop("", None)

    def mark(self, text: str, own: str) -> tuple[str, list[str]]:
        """The text with §0, §1... for its courses, and those courses. One that the catalog lacks is blank.

        The parts of a range are joined by a plus sign. `own` lends its subject to a first bare number.
        """
        text = SHARED_NUMBER.sub(self._spell_out, text.replace("§", " "))
        marked, done = "", 0
        found: list[str] = []
        subject: str | None = self.home[own]
        for digits in DIGITS.finditer(text):
            if digits.start() < done:
                continue
            start, named, stem, end = self._read(text, done, digits.start(), subject)
            if QUANTITY.match(text, end):
                continue
            subject = named
            gap = text[done:start]
            marked += "+" if found and gap.strip() in RANGE else gap
            parts, done = self._parts(text, digits, stem, end)
            for joint, course in parts:
                marked += f"{joint}§{len(found)}"
                found.append(course)
        return marked + text[done:], found

    def _spell_out(self, shared: re.Match[str]) -> str:
        """CS/ECE 374 as CS 374/ECE 374, where the catalog lists it under each."""
        ids = [f"{subject} {shared[2]}" for subject in shared[1].split("/")]
        return "/".join(course for course in ids if squash(course) in self.courses) or shared[0]

    def _read(self, text: str, done: int, at: int, carried: str | None) -> tuple[int, str | None, str, int]:
        """For the number at `at`: where its mention starts, its subject, all before its digits, and its end."""
        ends = [at]
        while len(ends) < 6 and (piece := NUMBER_PIECE.match(text, ends[-1])):
            ends.append(piece.end())
        readings = list(self._readings(text, done, at, carried))
        for end, (start, subject, mark) in product(ends[:0:-1], readings):
            if self._lookup(subject + mark, squash(text[at:end])):
                return start, subject, subject + mark, end
        for start, subject, mark in readings:
            if not mark:
                return start, subject, subject, ends[1]
        unknown = re.search(r"\b[A-Z][\w&]* ?$", text[max(done, at - 20) : at])
        return at - len(unknown[0]) if unknown else at, None, "?", ends[1]

    def _readings(self, text: str, done: int, at: int, carried: str | None) -> Iterator[tuple[int, str, str]]:
        """Each start, subject and mark that the words before a number could mean, likeliest first."""
        left = max(done, at - 60)
        options = [(at, "")]
        if mark := MARK.search(text, left, at):
            # The W of "CHEM W142 or 143" is surely a mark. With a space after it, it may end the subject.
            options.insert(mark[0].endswith(" "), (mark.start(), mark[1]))
        for end, letters in options:
            for word in WORD.finditer(text, left, end):
                name = text[word.start() : end].strip(" ._-")
                if not NOT_IN_NAME.search(name):
                    yield from ((word.start(), code, letters) for code in self._codes(name))
                if name in self.written:  # EL ENG 5 is never ENG 5
                    break
            if carried is not None and BEFORE_NUMBER.search(text[max(0, end - 20) : end]):
                yield end, carried, letters
        if "" in self.written and re.match(r"[\w.:-]{3}\w", text[at : at + 4]):
            yield at, "", ""  # an id of digits alone, such as 6.001

    def _codes(self, name: str) -> list[str]:
        """The subjects that a name may stand for."""
        key = squash(name)
        # "Math 220" names a course, but "is 220" and "Me 220" do not.
        distinct = name in self.written or name.isupper() or len(key) > (3 if name.islower() else 2)
        if key in self.subjects:
            return [self.subjects[key]] if distinct else []
        words = [word for word in name.split() if word not in ("and", "&", "of")]
        if not 0 < len(words) < 4 or not all(word.istitle() or "/" in word[-2:] for word in words):
            return []
        # A code is usually the first letters of each word: CHEM for Chemistry, ENV S for Environmental Studies.
        starts = [[word[:length].upper() for length in range(1, 8)] for word in words]
        codes = self.subjects.keys() & map("".join, product(*starts))
        likely = [self.subjects[code] for code in codes if len(code) > 2 or len(words) > 1]
        return sorted(likely, key=lambda code: (-len(code), code))

    def _lookup(self, stem: str, number: str) -> list[str]:
        """The course with this number, or those of a run of letters such as 10ABC."""
        if stem + number in self.courses:
            return [self.courses[stem + number]]
        digits = number.rstrip(SERIES)
        letters = number.removeprefix(digits)
        keys = [stem + digits + letter for letter in letters] if letters in SERIES else []
        return [self.courses[key] for key in keys if key in self.courses] if len(keys) > 1 else []

    def _parts(
        self, text: str, digits: re.Match[str], stem: str, end: int
    ) -> tuple[list[tuple[str, str]], int]:
        """The courses of one mention, each with the joint before it, and where the mention ends."""
        number = squash(text[digits.start() : end])
        series = stem + digits[0]
        letters = number.removeprefix(digits[0])
        first, *others = self._lookup(stem, number) or [""]
        parts = [("", first), *(("+", course) for course in others)]
        while letters.isalpha() and (more := NEXT_LETTER.match(text, end)):
            joint, last = more[1], more[2].upper()
            if series + last not in self.courses:
                break
            end = more.end()
            if joint.strip() in RANGE:
                joint = "+"
                if len(parts) == len(letters) == len(last) == 1 and text[end : end + 1] not in RANGE:
                    between = (series + chr(code) for code in range(ord(letters) + 1, ord(last)))
                    parts += [(joint, self.courses[key]) for key in between if key in self.courses]
            parts.append((joint, self.courses[series + last]))
        return parts, end
