"""Derive relations from two real catalogs, and print a seeded sample to label.

COURSEATLAS_MIRROR=DIR python tests/benchmarks/bench_relations.py [SEED]
"""

import os
import sys
import time
from pathlib import Path

import pandas as pd

from courseatlas.inputs.relations import derive_relations
from courseatlas.inputs.settings import Derivation


def real_catalogs(mirror):
    illinois, berkeley = (
        pd.read_csv(Path(mirror, "catalogs", name), dtype=str, keep_default_na=False)
        for name in ["2019-fa.csv", "berkeley_courses.csv"]
    )
    illinois = illinois.set_index(illinois["Subject"] + " " + illinois["Number"])
    illinois = illinois.rename(
        columns={"Name": "title", "Description": "description", "Section Info": "notes"}
    )
    catalogs = {"Illinois": illinois, "Berkeley": berkeley.set_index("course_code")}
    return {name: catalog[~catalog.index.duplicated()] for name, catalog in catalogs.items()}


def show(relations, catalog):
    for n, row in enumerate(relations.itertuples(), 1):
        a, b = catalog.loc[row.course_a], catalog.loc[row.course_b]
        print(f"{n}. {row.kind}: {row.course_a} ({a.title}), {row.course_b} ({b.title}). {row.evidence}")
        if row.evidence.startswith("Consecutive"):
            print(f"     {a.description[:130]}\n     {b.description[:200]}")


if __name__ == "__main__":
    for name, catalog in real_catalogs(os.environ["COURSEATLAS_MIRROR"]).items():
        start = time.process_time()
        relations = derive_relations(catalog, Derivation())
        print(f"\n{name}: {len(catalog):,} courses in {time.process_time() - start:.2f} CPU s")
        print(relations["kind"].value_counts().to_dict())
        if sys.argv[1:]:
            show(relations.sample(100, random_state=int(sys.argv[1])).sort_index(), catalog)
