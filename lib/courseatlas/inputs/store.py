"""Folders that are made once, whole or not at all, and named for what they were made from."""

import hashlib
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:24]


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_hash(*modules: str) -> str:
    return digest([file_hash(Path(__file__).with_name(f"{module}.py")) for module in modules])


def made_once(folder: Path, make: Callable[[Path], object]) -> Path:
    """`folder`, filled by `make` unless an earlier or concurrent process has done so."""
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{folder.name}.lock")):
            if not folder.is_dir():
                with tempfile.TemporaryDirectory(dir=folder.parent, prefix="unfinished-") as scratch:
                    (draft := Path(scratch, "draft")).mkdir()
                    make(draft)
                    draft.rename(folder)
    return folder


def content_hash(path: Path, cache: Path) -> str:
    """A file's hash. That of a large file is remembered until the file is touched in any way."""
    stat = path.stat()
    if stat.st_size < 1 << 25:
        return file_hash(path)
    stamp = digest(path.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)
    folder = made_once(cache / f"hash-{stamp}", lambda draft: (draft / "hash").write_text(file_hash(path)))
    return (folder / "hash").read_text()
