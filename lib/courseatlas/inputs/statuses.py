"""Which statuses mean that a student took the course."""

import re
from collections.abc import Iterable
from pathlib import Path

import yaml

WORDS = yaml.load(Path(__file__).with_suffix(".yml").read_bytes(), yaml.BaseLoader)


def place(
    statuses: Iterable[str], kept: Iterable[str] = (), dropped: Iterable[str] = ()
) -> dict[str, bool | None]:
    """Whether each status is kept, or None if that is unknown. The two lists overrule the usual meanings."""
    words = {status: status.casefold().strip("* ") for status in statuses}
    meanings = dict.fromkeys(["", *WORDS["kept"]], True) | dict.fromkeys(WORDS["dropped"], False)
    colleague = dict.fromkeys(WORDS["colleague"]["kept"], True) | dict.fromkeys(
        WORDS["colleague"]["dropped"], False
    )
    used = set(words.values()) - {""}
    if "n" in used and used <= colleague.keys():
        meanings |= colleague
    for names, meaning in [(kept, True), (dropped, False)]:
        meanings |= {name.casefold().strip("* "): meaning for name in names}
    leaving = re.compile(WORDS["dropped_pattern"])
    return {
        status: meanings.get(word, False if leaving.search(word) else None) for status, word in words.items()
    }
