"""The output folder.

A finished chapter is a folder with a manifest, in one of three layers under private/: `built` is what the
public files show, `drafts` come from live kernels, and `pending` belongs to a batch that is under way.
Public files are copies, listed with their hashes in private/written.json. All is read and replaced under one lock.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout

from courseatlas import AtlasError, format1, writing_to
from courseatlas.inputs.cache import file_hash, owner_only, remove_except
from courseatlas.manifest import Manifest

FORMAT = 2


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir():
        shutil.rmtree(target)
    source.replace(target)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        self.private = self.root / "private"
        self.staged = self.private / "pending" / "public"
        self.file_lock = FileLock(self.private / "state.lock")

    def create(self) -> None:
        if self.root.is_file():
            raise AtlasError(f"The output folder {self.root} is a file.")
        self.private.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.private.chmod(0o700)

    def lock(self) -> AbstractContextManager:
        """Held for moments only. Nobody can change a folder that is absent or read-only."""
        return self.file_lock if os.access(self.private, os.W_OK) else nullcontext()

    @contextmanager
    def batch(self, wait: float = 2) -> Iterator[None]:
        """Have the pending layer to oneself. What has not been published by the end is dropped."""
        try:
            held = FileLock(self.private / "run.lock", timeout=wait).acquire()
        except Timeout:
            raise AtlasError(
                f"Another run is using {self.root}. Let it finish, or choose another output folder."
            ) from None
        with held, writing_to(self.root):
            self.discard("pending")
            try:
                yield
            finally:
                self.discard("pending")

    def refuse_if_busy(self) -> None:
        """Before the work, and not after it."""
        with self.batch(wait=5):
            pass

    def manifests(self, layer: str) -> dict[str, Manifest]:
        with self.lock():
            files = sorted(self.private.glob(f"{layer}/[0-9][0-9]/manifest.json"))
            return {f.parent.name: Manifest(**json.loads(f.read_bytes()) | {"layer": layer}) for f in files}

    def read(self, chapter: str, manifest: Manifest, name: str) -> bytes:
        path = self.private / manifest.layer / chapter / name
        with self.lock():
            content = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(content).hexdigest() != manifest.files[name]:
            raise AtlasError(f"{path} is missing or damaged. Run chapter {chapter} again.")
        return content

    def keep(self, layer: str, chapter: str, manifest: Manifest, files: dict[str, bytes]) -> None:
        """Put a chapter in a layer, whole or not at all."""
        partial = self.private / "partial"
        with self.lock(), writing_to(self.root):
            try:
                shutil.rmtree(partial, ignore_errors=True)
                write_files(partial, files | {"manifest.json": manifest.to_json()})
                owner_only(partial)
                move(partial, self.private / layer / chapter)
            finally:
                shutil.rmtree(partial, ignore_errors=True)

    def discard(self, layer: str, chapter: str = "") -> None:
        with self.lock():
            if (path := self.private / layer / chapter).exists():
                shutil.rmtree(path)

    def written(self) -> dict[str, list[str]]:
        """The hashes that each public file may have, if it is still ours."""
        ledger = self.private / "written.json"
        with self.lock():
            return json.loads(ledger.read_bytes()) if ledger.exists() else format1.written(self.private)

    def refuse_foreign(self, names: Iterable[str]) -> None:
        """Stop if one of these files cannot be replaced, or holds something that we did not write."""
        written = self.written()
        for name in names:
            path = self.root / name
            blocked = any(parent.is_file() for parent in path.parents) or path.is_dir()
            if blocked or (path.exists() and file_hash(path) not in written.get(name, ())):
                raise AtlasError(
                    f"{path} was not written by Course Atlas, or has been edited since. "
                    "Move it, or choose another output folder."
                )
            if path.exists():
                path.open("r+b").close()  # fails on Windows while a spreadsheet has the file open

    def publish(self, current: dict[str, Manifest], summary: bytes, adopted: Iterable[str] = ()) -> None:
        """Make these chapters the built ones, with the staged book if there is one. `adopted` files are ours.

        Whatever can fail, for want of space or for a file in the way, comes before the first change.
        """
        pending = {chapter: manifest for chapter, manifest in current.items() if manifest.layer == "pending"}
        for chapter, manifest in pending.items():
            write_files(self.staged, {name: self.read(chapter, manifest, name) for name in manifest.public})
        write_files(self.staged, {"summary.json": summary})
        files = [file for file in self.staged.rglob("*") if file.is_file()]
        new = {file.relative_to(self.staged).as_posix(): [file_hash(file)] for file in files}
        self.refuse_foreign(new.keys() - adopted)

        before = self.written()
        staying = {name for manifest in current.values() for name in manifest.public}
        if "book/index.html" not in new:
            staying |= {name for name in before if name.startswith("book/")}
        after = {name: hashes for name, hashes in before.items() if name in staying} | new
        # While files are moved either version is ours, so that a kill leaves none without an owner.
        during = {name: before.get(name, []) + after.get(name, []) for name in before | after}
        ledgers = {"during": json.dumps(during).encode(), "after": json.dumps(after).encode()}
        write_files(self.staged.parent, ledgers)

        move(self.staged.with_name("during"), self.private / "written.json")
        remove_except(self.private / "built", current.keys() - pending.keys())
        # The first page goes last, since it means a whole book.
        for name in sorted(new, key=lambda name: name == "book/index.html"):
            move(self.staged / name, self.root / name)
        for chapter in pending:
            move(self.private / "pending" / chapter, self.private / "built" / chapter)
        for name in before.keys() - after.keys():
            if (self.root / name).is_file() and file_hash(self.root / name) in before[name]:
                (self.root / name).unlink()
        move(self.staged.with_name("after"), self.private / "written.json")
        format1.remove(self.private)
        owner_only(self.private)
