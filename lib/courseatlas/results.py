"""A finished run, read back from its folder."""

import io
import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from courseatlas import AtlasError, format1, stored
from courseatlas.courses.space import Space
from courseatlas.outputs import FORMAT, Folder
from courseatlas.publishing.text import restore


class Run:
    """`summary`, `courses`, `catalog` and `space` read the shareable files alone; `load` needs private/ too."""

    def __init__(self, path: str | Path) -> None:
        self.folder = Folder(Path(path))
        self.summary = json.load(self.open("summary.json"))
        self.format = self.summary.get("format", FORMAT)
        if self.format > FORMAT:
            raise AtlasError(f"{self.folder.root} was written by a later release. Upgrade Course Atlas.")

    def open(self, name: str) -> io.BytesIO:
        with self.folder.lock():
            if not (self.folder.root / name).is_file():
                raise AtlasError(
                    f"{self.folder.root} has no {name}. Make it with `courseatlas run --out` first."
                )
            return io.BytesIO((self.folder.root / name).read_bytes())

    @cached_property
    def courses(self) -> pd.DataFrame:
        table = pd.read_csv(self.open("metadata.tsv"), sep="\t", dtype=str, keep_default_na=False)
        return table.map(restore).set_index("course")

    def has(self, name: str) -> bool:
        return (self.folder.root / name).is_file()

    @cached_property
    def catalog(self) -> pd.DataFrame:
        """Every course's words. A run without chapter 13's table has titles for its mapped courses only."""
        if not self.has("tables/catalog.csv"):
            return self.courses.reindex(columns=["title", "description", "department"], fill_value="")
        table = pd.read_csv(self.open("tables/catalog.csv"), dtype=str, keep_default_na=False)
        return table.map(restore).set_index("course")

    @cached_property
    def space(self) -> Space:
        return Space(self.courses.index, np.loadtxt(self.open("vectors.tsv"), np.float32, ndmin=2))

    def ran(self, number: int) -> bool:
        stamp = self.folder.private / "state" / f"{number:02}.stamp"
        return stamp.exists() if self.format == 1 else f"{number:02}" in self.folder.manifests("built")

    def load(self, number: int, name: str) -> Any:
        """What a chapter saved under this name, or None if it saved no such thing."""
        chapter = f"{number:02}"
        if not self.ran(number):
            raise AtlasError(
                f"Chapter {chapter} has not run into {self.folder.root}, or its private/ is gone."
            )
        if self.format == 1:
            return format1.load(self.folder.private, chapter, name)
        manifest = self.folder.manifests("built")[chapter]
        file = manifest.saved.get(name)
        return stored.decode(Path(file).suffix, self.folder.read(chapter, manifest, file)) if file else None
