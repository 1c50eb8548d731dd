"""Hashes, and folders that are made once, whole or not at all, and named for what they were made from."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from filelock import FileLock

LARGE_FILE = 1 << 25  # bytes


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:24]


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def portable_hash(path: Path) -> str:
    """The same for a text file with Windows line ends as with Unix ones. Like git, we take a NUL for binary."""
    total = hashlib.sha256()
    with path.open("rb") as file:
        if b"\0" in file.peek(8000):
            return file_hash(path)
        while block := file.read(1 << 20) + file.readline():
            total.update(block.replace(b"\r\n", b"\n") if b"\r" in block else block)
    return total.hexdigest()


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


class Cache:
    """The parsed copies of one institution's files. It knows which of them today's inputs have used."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.used: set[str] = set()

    def entry(self, name: str, make: Callable[[Path], object]) -> Path:
        self.used.add(name)
        return made_once(self.folder / name, make)

    def hash(self, path: Path) -> str:
        """An input's hash. That of a large file is remembered until the file is touched in any way."""
        stat = path.stat()
        if stat.st_size < LARGE_FILE:
            return portable_hash(path)
        stamp = digest([path.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino])
        entry = self.entry(f"hash-{stamp}", lambda draft: (draft / "hash").write_text(portable_hash(path)))
        return (entry / "hash").read_text()

    def prune(self) -> None:
        """Copies of replaced inputs hold rows about people, who may have been removed on purpose."""
        remove_except(self.folder, self.used)


def remove_except(folder: Path, kept: Collection[str]) -> None:
    for path in folder.glob("*"):
        if path.name.removesuffix(".lock") not in kept:
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
