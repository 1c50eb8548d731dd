"""The optional Dask cluster."""

from typing import Any

from courseatlas import AtlasError


def connect(scheduler: str) -> Any:
    try:
        from distributed import Client

        return Client(scheduler, set_as_default=False, timeout=10)
    except ImportError:
        raise AtlasError('The scheduler setting needs Dask: pip install ".[cluster]".') from None
    except (OSError, ValueError):
        raise AtlasError(f"scheduler: no Dask scheduler answers at {scheduler}.") from None
