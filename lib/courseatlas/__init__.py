"""Course Atlas: the helpers behind the book's chapters."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PACKAGE = Path(__file__).parent
# A wheel carries the notebooks and the example data inside the package; a checkout has them at its root.
SHIPPED = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parents[1]
# Arrow, DuckDB, Sphinx and kernels each wrap the system's error in their own, but all keep its words.
DISK_FULL = re.compile(r"No space left|quota exceeded|not enough space|disk is full", re.IGNORECASE)


class AtlasError(Exception):
    """A problem that the user can fix. The message names the cause."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [f"AtlasError: {self}"]


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, AtlasError) or not DISK_FULL.search(str(error)):
            raise
        raise AtlasError(f"The disk is full: there is no space to write to {folder}. Free some.") from None
