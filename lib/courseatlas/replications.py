"""The shipped table of results on the public data sets. `python -m courseatlas.replications` writes it again."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd

from courseatlas import SHIPPED
from courseatlas.inputs.cache import digest
from courseatlas.results import Run

TABLE = SHIPPED / "data" / "replications.csv"
SOURCES = {"nottingham": "Nottingham", "xuetangx": "XuetangX", "helsinki": "Helsinki", "oulad": "OULAD"}


def read_replications() -> pd.DataFrame:
    return pd.read_csv(TABLE, dtype={"inputs": str, "settings": str})


def result_rows(summary: dict[str, Any]) -> pd.DataFrame:
    """A run's numeric results, stamped with what they were made from."""
    numeric = {name: r for name, r in summary["results"].items() if isinstance(r["value"], float)}
    stamp = {key: digest(summary[key])[:12] for key in ("inputs", "settings")}
    rows = pd.DataFrame.from_dict(numeric, orient="index").rename_axis("measure").reset_index()
    return rows.assign(effort=summary["effort"], **stamp)


def write_replications(out: Path) -> None:
    from courseatlas.run import run

    tables = {}
    for source, name in SOURCES.items():
        run(source, out / source, "thorough", chapters=[*range(10), 11, 12, 13], book=False)
        tables[name] = result_rows(Run(out / source).summary)
    pd.concat(tables, names=["data"]).reset_index("data").to_csv(TABLE, index=False, lineterminator="\n")
    for source in SOURCES:  # chapter 10 reads the new table
        print(run(source, out / source, "thorough", chapters=[10]))


if __name__ == "__main__":
    write_replications(Path(sys.argv[1]))
