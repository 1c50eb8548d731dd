"""One institution at one effort in one output folder."""

import json
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from courseatlas import AtlasError, writing_to
from courseatlas.inputs.cache import digest, portable_hash
from courseatlas.inputs.examples import EXAMPLES, relative_path, settings_path
from courseatlas.inputs.institution import open_institution
from courseatlas.manifest import Manifest, View
from courseatlas.outputs import FORMAT, Folder

EFFORTS = ("quick", "standard", "thorough", "paper")
LIBRARIES = ("courseatlas", "numpy", "scipy", "pandas", "gensim", "scikit-learn", "opentsne", "duckdb")
RUN_VARIABLE = "COURSEATLAS_RUN"  # tells a chapter that `courseatlas run` will publish it with the others


def default_out(institution: str) -> Path:
    """atlas-out/NAME for an example or for NAME.yml here. Any other settings file gets a longer name."""
    here = Path.cwd().resolve()
    base = here.parent if here.name == "notebooks" else here
    if institution in EXAMPLES:
        return base / "atlas-out" / institution
    path = settings_path(institution)
    namesake = path.suffix != ".yml" and path.with_suffix(".yml").exists()
    if path.parent == base and path.stem not in EXAMPLES and not namesake:
        return base / "atlas-out" / path.stem
    return base / "atlas-out" / f"{path.parent.name}-{path.stem}-{digest(relative_path(path, base))[:6]}"


class Edition:
    def __init__(self, institution: str, out: str | Path, effort: str) -> None:
        if effort not in EFFORTS:
            raise AtlasError(f"Unknown effort {effort!r}. Choose one of: {', '.join(EFFORTS)}.")
        self.institution, self.effort = institution, effort
        self.settings_file = settings_path(institution)
        self.settings_hash = portable_hash(self.settings_file)
        self.folder = Folder(Path(out) if out else default_out(institution))
        with writing_to(self.folder.root):
            self.folder.create()
            self.data = open_institution(institution)
        self.settings = self.data.settings
        self.provenance = {
            "effort": effort,
            "settings": self.settings.public(),
            "versions": {library: version(library) for library in LIBRARIES},
            "inputs": self.data.hashes,
        }
        digests = {aspect: digest(self.provenance[aspect]) for aspect in ("inputs", "settings", "versions")}
        self.made_from = digests | {"effort": effort}

    def refuse_changed_inputs(self) -> None:
        changed = self.data.changed_files()
        if not self.settings_file.is_file() or portable_hash(self.settings_file) != self.settings_hash:
            changed.append(self.settings_file.name)
        if changed:
            raise AtlasError(f"{changed[0]} was edited during the run, so no result was kept. Run it again.")

    def view(self, *layers: str, edits: bool = True, aspects: Iterable[str] | None = None) -> View:
        with self.folder.lock():
            manifests = [self.folder.manifests(layer) for layer in layers]
        return View(
            manifests, {aspect: self.made_from[aspect] for aspect in aspects or self.made_from}, edits
        )

    def outcome(self) -> dict[str, Manifest]:
        """The chapters that publishing would leave. An edit alone removes nothing, since it can be undone."""
        view = self.view("pending", "built", edits=False)
        for chapter, manifest in self.folder.manifests("pending").items():
            if fault := view.fault_of(chapter, manifest):
                raise AtlasError(f"{fault}: something changed during the run, so no result was kept.")
        return view.current

    def publish(self, ran: list[str], adopted: Iterable[str] = ()) -> None:
        """Turn the pending chapters into built ones, and only then drop what they outdate.

        The chapters that `ran` replace their drafts too.
        """
        self.refuse_changed_inputs()
        with self.folder.lock():
            current = self.outcome()
            summary = json.dumps(self.summary(current), indent=1) + "\n"
            self.folder.publish(current, summary.encode(), adopted)
            for chapter, draft in self.folder.manifests("drafts").items():
                if chapter in ran or draft.made_from["inputs"] != self.made_from["inputs"]:
                    self.folder.discard("drafts", chapter)

    def summary(self, chapters: dict[str, Manifest]) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "name": self.settings.name,
            "about": self.settings.about,
            "simulated": self.settings.simulated,
            **self.provenance,
            "results": {name: result for each in chapters.values() for name, result in each.results.items()},
            "findings": [finding for each in chapters.values() for finding in each.findings],
        }
