"""How catalogs word their relations: the defaults of the `derive:` settings, and a few more."""

import re
from functools import cache
from pathlib import Path

import yaml

WORDINGS: dict[str, str] = {
    name: "|".join(patterns)
    for name, patterns in yaml.safe_load(Path(__file__).with_name("wordings.yml").read_bytes()).items()
}


@cache
def pattern(text: str) -> re.Pattern[str]:
    """A setting or a wording, compiled. An empty one matches nothing."""
    return re.compile(text or "(?!)", re.I)
