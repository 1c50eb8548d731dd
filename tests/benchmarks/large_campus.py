"""A simulated campus of any size, for benchmarks.

python tests/benchmarks/large_campus.py FOLDER
"""

import sys
from pathlib import Path

from courseatlas.inputs.simulator import campus_catalog, enlarge, simulate

SETTINGS = """\
name: Large Campus
simulated: true
enrollments: enrollments.parquet
catalog: catalog.csv
relations: relations.csv
"""


def write_large_campus(folder, students=124_203, courses=5_150, seed=0):
    """Write the tables and return their settings file. The defaults clean to about the paper's size."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    catalog, relations = enlarge(*campus_catalog(), courses)
    enrollments = simulate(catalog, relations, students, seed, terms=23, load=3.47)
    enrollments.to_parquet(folder / "enrollments.parquet", index=False)
    catalog.to_csv(folder / "catalog.csv")
    relations.to_csv(folder / "relations.csv", index=False)
    settings = folder / "institution.yml"
    settings.write_text(SETTINGS, encoding="utf-8")
    return settings


if __name__ == "__main__":
    print(write_large_campus(sys.argv[1]))
