"""The output folder: who wrote each file, and whether it is still current.

Every file has an owner: a chapter ("03"), its executed notebook ("03.notebook"), "summary" or "book".
The owner's ledger lists what it wrote, and its stamp says what it was made from.
"""

import hashlib
import json
import pickle
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from courseatlas import PACKAGE, AtlasError
from courseatlas.inputs.store import file_hash

Stamp = dict[str, Any]


def digest(content: Any) -> str:
    data = content if isinstance(content, bytes) else json.dumps(content, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()


def file_digest(path: Path) -> str | None:
    return file_hash(path) if path.is_file() else None


def put(path: Path, content: bytes, scratch: Path) -> None:
    """Write whole or not at all."""
    partial = scratch / f"{uuid.uuid4().hex}.partial"
    for folder in (scratch, path.parent):
        folder.mkdir(parents=True, exist_ok=True)
    partial.write_bytes(content)
    partial.replace(path)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.private = self.root / "private"
        self.state = self.private / "state"
        self.scratch = self.private / "scratch"

    @contextmanager
    def lock(self, name: str, wait: float = 2) -> Iterator[None]:
        """Hold a lock that ends with the process, however that ends."""
        self.state.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.state / f"{name}.lock", timeout=wait, thread_local=False).acquire()
        except Timeout:
            raise AtlasError(
                f"Another run, or a notebook that has not reached its last cell, is using {self.root}. "
                "Let it finish, shut its kernel down, or choose another output folder."
            ) from None
        with held:
            yield

    def refuse_if_busy(self, name: str) -> None:
        if self.state.exists():
            with self.lock(name):
                pass

    def ledger(self, owner: str) -> dict[str, set[str]]:
        path, written = self.state / f"{owner}.ledger", dict[str, set[str]]()
        for line in path.read_text("utf-8").splitlines() if path.exists() else []:
            written.setdefault(line[65:], set()).add(line[:64])
        return {name: hashes for name, hashes in written.items() if name}

    def refuse_foreign(self, owner: str, names: Iterable[str] = ()) -> None:
        """Stop if one of these names (by default, the owner's) holds something we did not write."""
        ledger = self.ledger(owner)
        for name in names or ledger:
            path = self.root / name
            if path.exists() and file_digest(path) not in ledger.get(name, ()):
                raise AtlasError(
                    f"{path} was not written by Course Atlas, or has been edited since. "
                    "Move it, or choose another output folder."
                )

    def write(self, owner: str, name: str, content: str | bytes) -> str:
        data = content.encode() if isinstance(content, str) else content
        self.refuse_foreign(owner, [name])
        # The ledger comes first, so that a killed run leaves no file without an owner.
        with (self.state / f"{owner}.ledger").open("a", encoding="utf-8") as ledger:
            ledger.write(f"\n{digest(data)} {name}")
        put(self.root / name, data, self.scratch)
        return digest(data)

    def clear(self, *owners: str) -> None:
        """Delete what these owners wrote: all of it, or nothing if someone has edited a file."""
        for owner in owners:
            self.refuse_foreign(owner)
        for owner in owners:
            if stamp := self.stamp(owner):
                self.set_stamp(owner, {"source": stamp["source"]})
            for name in self.ledger(owner):
                (self.root / name).unlink(missing_ok=True)
            for suffix in ("ledger", "stamp"):
                (self.state / f"{owner}.{suffix}").unlink(missing_ok=True)

    def stamp(self, owner: str) -> Stamp:
        """Empty if the owner has not run; without a "result" until it has finished."""
        try:
            return json.loads((self.state / f"{owner}.stamp").read_bytes())
        except FileNotFoundError:
            return {}

    def stamps(self) -> dict[str, Stamp]:
        stamps = {path.stem: self.stamp(path.stem) for path in sorted(self.state.glob("*.stamp"))}
        return {owner: stamp for owner, stamp in stamps.items() if stamp}

    def set_stamp(self, owner: str, stamp: Stamp) -> None:
        put(self.state / f"{owner}.stamp", json.dumps(stamp).encode(), self.scratch)

    def fault(self, owner: str, source: str) -> str | None:
        """Why the owner's results cannot be used, if they cannot."""
        stamp, name = self.stamp(owner), f"Chapter {owner[:2]}"
        if "result" not in stamp:
            return f"{name} has not run to its end with these inputs, settings and effort"
        if stamp["source"] != source:
            return f"{name} ran with other inputs, settings or effort"
        if any(file_digest(PACKAGE / module) != known for module, known in stamp.get("code", {}).items()):
            return f"{name} ran with an earlier version of the code"
        for upstream, result in stamp["upstream"].items():
            if fault := self.fault(upstream, source):
                return fault
            if self.stamp(upstream)["result"] != result:
                return f"{name} ran before chapter {upstream} changed"
        return None

    def drop_outdated(self) -> None:
        """Clear whatever was made from a result that has since changed."""
        while True:
            stamps = self.stamps()
            # An owner that is running again may yet give the same result.
            outdated = [
                owner
                for owner, stamp in stamps.items()
                for upstream, result in stamp.get("upstream", {}).items()
                if upstream not in stamps or stamps[upstream].get("result", result) != result
            ]
            if not outdated:
                return
            self.clear(*outdated)

    def load(self, number: int, name: str, source: str) -> Any:
        """What a chapter saved under this name, or None if it saved no such thing."""
        owner, file = f"{number:02}", f"private/work/{number:02}_{name}.pickle"
        fault = self.fault(owner, source)
        known = self.stamp(owner).get("files", {}).get(file)
        if not fault and known and file_digest(self.root / file) != known:
            fault = f"Chapter {owner} is missing its saved {name}"
        if fault:
            raise AtlasError(f"{fault}. Run that chapter, and those after it, into {self.root} first.")
        return pickle.loads((self.root / file).read_bytes()) if known else None


class Shelf:
    """Finished pieces of a long job, kept by key so that the job can resume."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path, self.scratch = path, scratch

    def get(self, key: str) -> Any:
        file = self.path / digest(key)
        return pickle.loads(file.read_bytes()) if file.exists() else None

    def __setitem__(self, key: str, value: Any) -> None:
        put(self.path / digest(key), pickle.dumps(value), self.scratch)
