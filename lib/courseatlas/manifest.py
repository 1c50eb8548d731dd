"""What a finished chapter was made from and what it made, and so whether it is still current."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from courseatlas.inputs.cache import digest
from courseatlas.sources import code_in

# This stands in `upstream` for a chapter's headline results, as a name does for a saved value.
RESULTS = "*results"


@dataclass
class Manifest:
    """`files` are hashes by name: saved values under saved/, pages under book/, and then the public files."""

    made_from: dict[str, str]  # digests of the inputs, settings and versions, and the effort
    upstream: dict[str, dict[str, str]] = field(default_factory=dict)  # by chapter, each read value's hash
    files: dict[str, str] = field(default_factory=dict)
    results: dict[str, dict[str, Any]] = field(default_factory=dict)
    findings: list[dict[str, Any]] = field(default_factory=list)
    code: str = ""
    sources: dict[str, str] = field(default_factory=dict)  # by path, the code that it had, where known
    ticket: str = ""  # also in the executed notebook, which lets `bind` recognise it
    layer: str = ""

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()

    @property
    def saved(self) -> dict[str, str]:
        """The file of each saved value."""
        return {Path(file).stem: file for file in self.files if file.startswith("saved/")}

    @property
    def public(self) -> list[str]:
        return [file for file in self.files if not file.startswith(("saved/", "book/"))]

    @property
    def notebook(self) -> str | None:
        return next((file for file in self.files if file.startswith("notebooks/")), None)

    def provides(self, name: str) -> str:
        return digest(self.results) if name == RESULTS else self.files.get(self.saved.get(name, ""), "")

    def outcome(self) -> tuple:
        """Equal for two runs that came to the same thing."""
        files = {name: known for name, known in self.files.items() if name != self.notebook}
        return self.made_from, self.upstream, files, self.results, self.findings

    def edited(self) -> str | None:
        """A source that has changed since. One that is not here, as on another machine, says nothing."""
        paths = {Path(name): code for name, code in self.sources.items()}
        return next(
            (path.name for path, code in paths.items() if path.is_file() and code_in(path) != code), None
        )


def stale(chapter: str, source: str) -> str:
    return f"Chapter {chapter}'s results are stale: {source} has been edited since it ran"


class View:
    """The chapters that can be used together: of each, the first in `layers` that is current.

    `made_from` holds whatever must match. `faults` says why a chapter that has run cannot be used.
    """

    def __init__(self, layers: list[dict[str, Manifest]], made_from: dict[str, str], edits: bool) -> None:
        self.made_from, self.edits = made_from, edits
        self.current: dict[str, Manifest] = {}
        self.faults: dict[str, str] = {}
        for chapter in sorted(set().union(*layers)):  # a chapter reads only earlier ones
            for manifest in (layer[chapter] for layer in layers if chapter in layer):
                if not (fault := self.fault_of(chapter, manifest)):
                    self.current[chapter] = manifest
                    break
                self.faults.setdefault(chapter, fault)

    def fault(self, chapter: str) -> str | None:
        if chapter in self.current:
            return None
        return self.faults.get(
            chapter, f"Chapter {chapter} has not run to its end with these inputs and settings"
        )

    def fault_of(self, chapter: str, manifest: Manifest) -> str | None:
        for aspect, wanted in self.made_from.items():
            if (had := manifest.made_from[aspect]) != wanted:
                how = f"at {had} effort, not {wanted}" if aspect == "effort" else f"with other {aspect}"
                return f"Chapter {chapter} ran {how}"
        for earlier, read in manifest.upstream.items():
            if fault := self.fault(earlier):
                return fault
            if any(self.current[earlier].provides(name) != known for name, known in read.items()):
                return f"Chapter {chapter} ran before chapter {earlier}'s results changed"
        if self.edits and (source := manifest.edited()):
            return stale(chapter, source)
        return None
