"""Output folders of format 1, which kept pickles under private/work, and ledgers under private/state."""

import shutil
from pathlib import Path
from typing import Any

import pandas as pd


def load(private: Path, chapter: str, name: str) -> Any:
    file = private / "work" / f"{chapter}_{name}.pickle"
    return pd.read_pickle(file) if file.is_file() else None


def written(private: Path) -> dict[str, list[str]]:
    """Each line of a ledger is a hash and a name."""
    hashes: dict[str, list[str]] = {}
    for ledger in private.glob("state/*.ledger"):
        for line in filter(None, ledger.read_text("utf-8").splitlines()):
            known, _, name = line.partition(" ")
            hashes.setdefault(name, []).append(known)
    return hashes


def remove(private: Path) -> None:
    for name in ("state", "work", "scratch", "cache"):
        shutil.rmtree(private / name, ignore_errors=True)
