"""One institution at one effort in one output folder."""

import json
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

from courseatlas import AtlasError
from courseatlas.folder import Folder, digest
from courseatlas.inputs.cleaning import clean
from courseatlas.inputs.institution import open_institution

EFFORTS = ("quick", "standard", "paper")
LIBRARIES = ("courseatlas", "numpy", "scipy", "pandas", "gensim", "scikit-learn", "opentsne", "duckdb")
RUN_VARIABLE = "COURSEATLAS_RUN"  # tells a chapter that the run holding the folder is its own


def default_out(institution: str) -> Path:
    here = Path.cwd()
    return (here.parent if here.name == "notebooks" else here) / "atlas-out" / Path(institution).stem


class Edition:
    def __init__(self, institution: str, out: str | Path, effort: str) -> None:
        if effort not in EFFORTS:
            raise AtlasError(f"Unknown effort {effort!r}. Choose one of: {', '.join(EFFORTS)}.")
        self.effort = effort
        self.folder = Folder(Path(out) if out else default_out(institution))
        if self.folder.root.is_file():
            raise AtlasError(f"The output folder {self.folder.root} is a file.")
        if os.environ.get(RUN_VARIABLE) != str(self.folder.root):
            self.folder.refuse_if_busy("run")
        self.data = open_institution(institution, self.folder.private / "cache")
        self.settings = self.data.settings
        self.provenance = {
            "effort": effort,
            "settings": self.settings.public(),
            "versions": {library: version(library) for library in LIBRARIES},
            "inputs": self.data.hashes,
        }
        self.source = digest(self.provenance)

    def check_enrollments(self) -> None:
        if self.data.enrollments is not None:
            clean(self.data.enrollments, self.data.catalog, self.settings.rules)

    def begin(self, owner: str) -> None:
        """Clear the owner's files, and everything made from other inputs."""
        with self.folder.lock("state", wait=600):
            others = [name for name, stamp in self.folder.stamps().items() if stamp["source"] != self.source]
            if others:
                self.check_enrollments()  # a run that would be refused destroys nothing
                for other in set(others) - {owner}:
                    self.folder.refuse_if_busy(other)
            self.folder.clear(owner, *others)
            self.folder.set_stamp(owner, {"source": self.source})

    def end(self, owner: str, upstream: dict[str, str], **stamp: Any) -> None:
        """Stamp the owner's files as whole, drop what they outdate, and bring summary.json up to date."""
        with self.folder.lock("state", wait=600):
            result = digest([stamp.get(key) for key in ("files", "results", "findings")])
            self.folder.set_stamp(
                owner, stamp | {"source": self.source, "upstream": upstream, "result": result}
            )
            self.folder.drop_outdated()
            self.folder.set_stamp("summary", {"source": self.source})
            self.folder.write("summary", "summary.json", json.dumps(self.summary(), indent=1) + "\n")

    def finished(self) -> dict[str, dict[str, Any]]:
        """The stamps of the chapters whose results are current."""
        stamps = self.folder.stamps().items()
        return {
            name: stamp
            for name, stamp in stamps
            if name.isdigit() and not self.folder.fault(name, self.source)
        }

    def summary(self) -> dict[str, Any]:
        stamps = self.finished().values()
        return {
            "format": 1,
            "name": self.settings.name,
            "about": self.settings.about,
            "simulated": self.settings.simulated,
            **self.provenance,
            "results": {name: result for stamp in stamps for name, result in stamp["results"].items()},
            "findings": [finding for stamp in stamps for finding in stamp["findings"]],
        }
