"""A finished run, read back from its folder."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from courseatlas import AtlasError
from courseatlas.courses.space import Space
from courseatlas.folder import Folder
from courseatlas.publishing.text import restore


class Run:
    """`summary`, `courses` and `space` read the shareable files alone; `load` needs private/ too."""

    def __init__(self, path: str | Path) -> None:
        self.folder = Folder(Path(path))
        self.summary = json.loads(self.file("summary.json").read_bytes())

    def file(self, name: str) -> Path:
        if not (self.folder.root / name).is_file():
            raise AtlasError(f"{self.folder.root} has no {name}. Make it with `courseatlas run --out` first.")
        return self.folder.root / name

    @cached_property
    def courses(self) -> pd.DataFrame:
        table = pd.read_csv(self.file("metadata.tsv"), sep="\t", dtype=str, keep_default_na=False)
        return table.map(restore).set_index("course")

    @cached_property
    def space(self) -> Space:
        return Space(self.courses.index, np.loadtxt(self.file("vectors.tsv"), np.float32, ndmin=2))

    def load(self, number: int, name: str) -> Any:
        return self.folder.load(number, name, self.folder.stamp("summary").get("source", ""))
