"""The logic of a prerequisite: which courses it names, and which of them are alternatives.

Groups cannot say everything, and a sentence is often ambiguous. So every step keeps only what each
eligible student must have done: a group may ask too little, and never too much.
"""

import re
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from courseatlas.inputs.mentions import MENTION
from courseatlas.inputs.settings import Derivation
from courseatlas.inputs.wordings import WORDINGS, pattern
from courseatlas.thresholds import WAIVABLE

# The words are first reduced to symbols: & and, | or, @ one of, ~ waivable, ! not required, = discretion.
# A # follows a list that has been read, so that a comma after it is not taken for part of the list.
SYMBOLS = str.maketrans("[]{}", "()()", "@~!=#")
DISCRETION = pattern(rf"\| ?(?:{WORDINGS['discretion']})[^§&|,;()~!]*")
ONE_OF = re.compile(r"@(.*?)(?=,? ?[&|] ?@|, ?@|$)")
BRACKETS = re.compile(r"\(([^()]*)\)")


class Need(NamedTuple):
    """The courses named, and the groups that each need one course."""

    courses: tuple[str, ...] = ()
    groups: tuple[frozenset[str], ...] = ()


def all_of(needs: Iterable[Need]) -> Need:
    needs = list(needs)
    return Need(
        tuple(chain.from_iterable(need.courses for need in needs)),
        tuple(chain.from_iterable(need.groups for need in needs)),
    )


def any_of(needs: Iterable[Need]) -> Need:
    """(A and B) or (C and D) needs A or C, and B or D. An alternative with no groups waives the rest."""
    needs = list(needs)
    if not needs:
        return Need()
    count = min(len(need.groups) for need in needs)
    # The groups next to the "or" are paired, so "A and B or C" gives B or C.
    nearest = [needs[0].groups[len(needs[0].groups) - count :], *(need.groups[:count] for need in needs[1:])]
    groups = tuple(frozenset().union(*paired) for paired in zip(*nearest, strict=True))
    return Need(all_of(needs).courses, groups)


def group_names(need: Need) -> dict[str, str]:
    """Each course's `group`. A course has one row, so of two groups that share it the smaller stands."""
    names: dict[str, str] = {}
    count = 0
    for group in sorted(need.groups, key=len):
        if group.isdisjoint(names):
            count += len(group) > 1
            names |= dict.fromkeys(group, str(count) if len(group) > 1 else "")
    return {course: names.get(course, WAIVABLE) for course in need.courses}


class Requirement:
    """One statement, as `Mentions.mark` leaves it. Each part that is read becomes one more §."""

    def __init__(self, marked: str, courses: list[str], rules: Derivation) -> None:
        self.parts = [Need((course,), (frozenset([course]),)) if course else Need() for course in courses]
        text = marked.translate(SYMBOLS)
        for words, symbol in [
            (rules.waivable, "~"),
            (rules.not_required, "!"),
            (WORDINGS["clause_end"], ";"),
            (rules.or_words, "|"),
            (rules.and_words, "&"),
            (WORDINGS["one_of"], "@"),
        ]:
            text = pattern(words).sub(symbol, text)
        text = re.sub(r"§\d+(?: ?[+/] ?§\d+)+", self._joined, text)
        text = re.sub(r"([&|]) ?,", r"\1", DISCRETION.sub("|=", text))
        while BRACKETS.search(text):
            text = BRACKETS.sub(self._bracketed, text)
        self.need = self._clauses(text)

    def _keep(self, need: Need) -> str:
        self.parts.append(need)
        return f" §{len(self.parts) - 1} "

    def _named(self, text: str) -> list[Need]:
        return [self.parts[int(place)] for place in MENTION.findall(text)]

    def _joined(self, run: re.Match[str]) -> str:
        return self._keep(any_of(all_of(self._named(part)) for part in run[0].split("/")))

    def _bracketed(self, brackets: re.Match[str]) -> str:
        inside = brackets[1].strip()
        if "§" in inside:
            need = self._clauses(inside.lstrip("|"))
            # "A (B recommended)" leaves A as it is.
            return self._keep(need) + "#" if need.courses or "!" not in inside else " "
        if caveat := re.search("[~!]", inside):
            return f" {caveat[0]} "
        return self._keep(Need()) if re.match(r"\|(?!=)", inside) else " "

    def _clauses(self, text: str) -> Need:
        text = re.sub(r"; ?\|=", "", text)
        if listing := re.search(r"@[^;,|:]{0,40}:[^;,|]*;", text):  # one of these: A; B; C
            start = listing.end() - 1
            text = text[:start] + re.sub(r";(?! ?[&|])", ";|", text[start:])
        clauses, joints = self._items(text, ";")
        return self._combine([self._clause(part) if part.strip() else None for part in clauses], joints)

    def _clause(self, text: str) -> Need:
        for symbol in "!~":
            start = caveat_start(text, symbol)
            for place in map(int, MENTION.findall(text[start:])):
                self.parts[place] = Need(self.parts[place].courses if symbol == "~" else ())
        text = ONE_OF.sub(self._choice, text)
        # In "A, B or C" the comma is an "or". In "A or B, C or D" it is not.
        items, joints = self._items(text, ",")
        for place in reversed(range(len(joints))):
            or_follows = re.match(r"[^&]*\|", items[place + 1])
            if or_follows and not joints[place] and not re.search("[|#]", items[place]):
                items[place : place + 2] = [f"{items[place]}|{items[place + 1]}"]
                del joints[place]
        return self._combine([self._phrase(item) if item.strip(" =") else None for item in items], joints)

    def _choice(self, choice: re.Match[str]) -> str:
        """The list after "one of", which ends at the first ", and" or ", or" after its own "or"."""
        first, word, rest = choice[1].partition("|")
        last, *after = re.split(r"(?=, ?[&|])", rest, maxsplit=1)
        listed = (first.replace("&", "|") + word + last).replace(",", "|")
        return self._keep(self._phrase(listed)) + "#" + "".join(after)

    def _phrase(self, text: str) -> Need:
        """Words without commas. "And" binds first, because that reading never asks for more."""
        options = [option for option in text.replace("|=", "").split("|") if option.strip(" =")]
        return any_of(all_of(any_of(self._named(term)) for term in option.split("&")) for option in options)

    @staticmethod
    def _items(text: str, mark: str) -> tuple[list[str], list[str]]:
        """The items of a list, and the "and", "or" or nothing that comes with each mark between them."""
        pieces = re.split(rf"{mark} ?([&|]?)", text)
        return pieces[::2], pieces[1::2]

    @staticmethod
    def _combine(needs: list[Need | None], joints: list[str]) -> Need:
        """A mark without a word takes the next one's, as in "A, B, or C"."""
        options: list[list[Need]] = [[]]
        word = "&"
        for need, joint in reversed(list(zip(needs, ["&", *joints], strict=True))):
            if need is not None:
                options[0].insert(0, need)
            word = joint or word
            if word == "|":
                options.insert(0, [])
        return any_of(all_of(option) for option in options if option)


def caveat_start(clause: str, symbol: str) -> int:
    """Where a caveat begins to apply. One that leads its courses spares those before it."""
    before, found, after = clause.partition(symbol)
    if not found:
        return len(clause)
    phrase = re.split("[,&|]", before)[-1]
    leads = "§" not in phrase and ("§" in after or before.rstrip().endswith("&"))
    return len(before) if leads or phrase.rstrip().endswith("but") else 0
