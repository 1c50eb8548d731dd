"""Saved values as Parquet, arrays and JSON. No file names a class, so a later release can read them all."""

import io
import json
import uuid
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from courseatlas import writing_to
from courseatlas.courses.space import Space
from courseatlas.inputs.cache import digest


def encode(value: Any) -> tuple[str, bytes]:
    """A suffix that says how to read the value, and its bytes."""
    file = io.BytesIO()
    if isinstance(value, pd.DataFrame):
        return ".parquet", value.to_parquet()
    if isinstance(value, pd.Series):
        return ".series", value.to_frame("" if value.name is None else value.name).to_parquet()
    if isinstance(value, Space):
        np.savez(file, courses=np.array(value.courses, str), vectors=value.vectors)
        return ".npz", file.getvalue()
    if isinstance(value, np.ndarray):
        np.save(file, value, allow_pickle=False)
        return ".npy", file.getvalue()
    return ".json", json.dumps(plain(value)).encode()


def plain(value: Any) -> Any:
    """The value as JSON would give it back, if nothing is lost on the way."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: plain(item) for key, item in value.items()}
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"it holds a {type(value).__name__} that has no plain form")


def decode(suffix: str, content: bytes) -> Any:
    file = io.BytesIO(content)
    if suffix == ".parquet":
        return pd.read_parquet(file)
    if suffix == ".series":
        column = pd.read_parquet(file).iloc[:, 0]
        return column.rename(None) if column.name == "" else column
    if suffix == ".npz":
        arrays = np.load(file)
        return Space(pd.Index(arrays["courses"], dtype=str, name="course"), arrays["vectors"])
    return np.load(file) if suffix == ".npy" else json.loads(content)


class Checkpoints:
    """The finished tables of a long job, kept by key so that the job can resume."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str) -> pd.DataFrame | None:
        file = self.folder / f"{digest(key)}.parquet"
        return pd.read_parquet(file) if file.exists() else None

    def __setitem__(self, key: str, table: pd.DataFrame) -> None:
        partial = self.folder / f"{uuid.uuid4().hex}.partial"
        file = self.folder / f"{digest(key)}.parquet"
        with writing_to(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            table.to_parquet(partial)
        if file.exists():  # another kernel has done the same, and may be reading it
            partial.unlink()
        else:
            partial.replace(file)
