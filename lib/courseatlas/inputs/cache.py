"""Hashes, and folders that are made once, whole or not at all, and named for what they were made from."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import xxhash
from filelock import FileLock
from platformdirs import user_cache_dir

LARGE_FILE = 1 << 25  # bytes


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:24]


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def portable_hash(path: Path) -> str:
    """The same for a text file with Windows line ends as with Unix ones. Like git, we take a NUL for binary."""
    total = xxhash.xxh3_128()  # SHA-256 would take a tenth of the time of reading a log
    with path.open("rb") as file:
        text = b"\0" not in file.peek(8000)
        while block := file.read(1 << 18):
            windows = text and b"\r" in block
            total.update((block + file.readline()).replace(b"\r\n", b"\n") if windows else block)
    return total.hexdigest()


def code_hash(*modules: str) -> str:
    """Of modules of this package, and of data files, which are named with their suffix."""
    names = [name if "." in name else f"{name}.py" for name in modules]
    return digest([file_hash(Path(__file__).with_name(name)) for name in names])


def owner_only(folder: Path) -> None:
    """For whatever has a row per person."""
    for path in [folder, *folder.rglob("*")]:
        with suppress(FileNotFoundError):  # another process's partial file
            path.chmod(0o700 if path.is_dir() else 0o600)


def made_once(folder: Path, make: Callable[[Path], object]) -> Path:
    """`folder`, filled by `make` unless an earlier or concurrent process has done so."""
    if not folder.is_dir():
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{folder.name}.lock"), mode=0o600):
            if not folder.is_dir():
                draft = folder.with_name(f"{folder.name}.partial")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir(mode=0o700)
                try:
                    make(draft)
                    owner_only(draft)
                    draft.rename(folder)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
    return folder


def user_cache() -> Path:
    return Path(os.environ.get("COURSEATLAS_CACHE") or user_cache_dir("courseatlas")).expanduser().resolve()


def cache_for(settings_file: Path) -> Path:
    """The folder that all commands share for one settings file. Those of settings that are gone are removed."""
    root = user_cache() / "inputs"
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    for note in root.glob("*/settings.txt"):
        with suppress(OSError):
            if not Path(note.read_text("utf-8")).exists():
                shutil.rmtree(note.parent)
                note.parent.with_suffix(".lock").unlink()
    return made_once(
        root / digest(settings_file),
        lambda draft: (draft / "settings.txt").write_text(str(settings_file), "utf-8"),
    )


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
        if path.name.partition(".")[0] not in kept:
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
