"""The `derive:` settings, and the wordings that are their defaults."""

import re
from functools import cache
from pathlib import Path

import yaml

from courseatlas.inputs.settings import Pattern, Section

WORDINGS: dict[str, str] = {
    name: "|".join(patterns)
    for name, patterns in yaml.safe_load(Path(__file__).with_name("wordings.yml").read_bytes()).items()
}


@cache
def pattern(text: str) -> re.Pattern[str]:
    """A setting or a wording, compiled. An empty one matches nothing."""
    return re.compile(text or "(?!)", re.I)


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
