"""Course Atlas: the helpers behind the book's chapters."""

from pathlib import Path

PACKAGE = Path(__file__).parent
# A wheel carries the notebooks and the example data inside the package; a checkout has them at its root.
SHIPPED = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parents[1]


class AtlasError(Exception):
    """A problem that the user can fix. The message names the cause."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [f"AtlasError: {self}"]
