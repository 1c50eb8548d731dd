"""The figures in the manual on matching by text. They need COURSEATLAS_MIRROR.

python tests/benchmarks/bench_catalog.py illinois    its credit restrictions as an answer key
python tests/benchmarks/bench_catalog.py berkeley    a seeded sample of Berkeley against Illinois, model-labelled
python tests/benchmarks/bench_catalog.py combined    text with vectors, between two halves of XuetangX
"""

import os
import sys
import zlib
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from bench_relations import real_catalogs
from harness import lift, load, timed

from courseatlas.advising.articulation import candidates, equivalents
from courseatlas.courses.sequences import describe_listings
from courseatlas.courses.text import CONTEXT, TextIndex, own_descriptions
from courseatlas.courses.validation import components
from courseatlas.courses.views import BELONGS_WITH, blend, learn_views
from courseatlas.inputs.institution import open_institution
from courseatlas.inputs.relations import derive_relations
from courseatlas.inputs.settings import Derivation
from courseatlas.intervals import over_groups

NO_PAIRS = pd.DataFrame(columns=["course_a", "course_b"])


def catalogs():
    found = real_catalogs(os.environ["COURSEATLAS_MIRROR"])
    return found["Illinois"].rename(columns={"Subject": "department"}), found["Berkeley"]


def illinois_key():
    """Among courses with a description of their own. `tuning` marks half of the departments."""
    catalog = catalogs()[0]
    pairs = derive_relations(catalog, Derivation()).query("kind == 'equivalent'")
    own = own_descriptions(catalog.assign(department="")).str.len() >= 60
    catalog = catalog[own & ~catalog.description.str.contains(r"See [A-Z]+ \d")]
    pairs = pairs[pairs.course_a.isin(catalog.index) & pairs.course_b.isin(catalog.index)]
    key = pd.DataFrame({"a": [*pairs.course_a, *pairs.course_b], "b": [*pairs.course_b, *pairs.course_a]})
    tuning = catalog.department.map(lambda name: zlib.crc32(name.encode()) % 2 == 0)
    key = key.assign(tuning_a=key.a.map(tuning), tuning_b=key.b.map(tuning), set=key.a.map(components(pairs)))
    return TextIndex(catalog), key.assign(
        across=key.a.map(catalog.department) != key.b.map(catalog.department)
    )


def recall(index, key, context):
    rows = (index.catalogs[0].index.get_indexer(key[end]) for end in "ab")
    return pd.Series(lift(13, "found_in_ten")(index, *rows, context), key.index, float)


def illinois():
    index, key = illinois_key()
    print(f"{len(index.catalogs[0]):,} courses, {len(key)} ordered pairs")
    grid = list(product([0, 1, 2, 3], [0, 0.5, 1, 2]))
    crossed = []
    for half in (True, False):
        own = key[(key.tuning_a == half) & (key.tuning_b == half)]
        chosen = max(grid, key=lambda context: recall(index, own, context).mean())
        print(f"The {len(own)} pairs within the {'tuning' if half else 'other'} half choose {chosen}")
        crossed.append(recall(index, key[key.tuning_a != half], chosen))
    titles = TextIndex(index.catalogs[0].assign(description=""))
    hits = {
        "titles alone": recall(titles, key, (0, 0)),
        "words alone": recall(index, key, (0, 0)),
        "likeness": recall(index, key, CONTEXT),
        "each half by the other's choice": pd.concat(crossed),
    }
    parts = {"all": key, "other half": key[~key.tuning_a]}
    for name, part in (
        parts | {f"{name}, across": part[part.across] for name, part in parts.items()}
    ).items():
        print(f"\n{name} (n = {len(part)})")
        for method, found in hits.items():
            print(f"  {method:32} {over_groups(found[part.index], key.set):.2f}")


def berkeley(size=50):
    """Lower-division lecture courses, for which credit is mostly transferred."""
    theirs, ours = catalogs()
    found, seconds = timed(lambda: equivalents(TextIndex(ours, theirs), None, NO_PAIRS, k=1))
    by_title = TextIndex(*(each.assign(description="") for each in (ours, theirs)))
    print(f"{len(ours):,} by {len(theirs):,} courses in {seconds:.1f} s")
    lower = ours.index.str.extract(r" [A-Z]*(\d+)")[0].astype(float).to_numpy() < 90
    lectures = lower & ~ours.title.str.contains("Seminar|Stud(?:y|ies) in|Topics|Research")
    rows = np.sort(np.random.default_rng(0).choice(np.flatnonzero(lectures), size, replace=False))
    plain = by_title.scorer(rows, len(ours) + np.arange(len(theirs)), (0, 0))(slice(None))
    picks = pd.DataFrame({"course": ours.index[rows], "titles alone": theirs.index[plain.argmax(axis=1)]})
    picks["likeness"] = picks.course.map(found.set_index("course_a").course_b)
    picks = picks.melt("course", var_name="method", value_name="candidate")
    picks = picks.merge(pd.read_csv(Path(__file__).with_name("model_labelled_pairs.csv")), how="left")
    print(pd.crosstab(picks.method, picks.label.fillna("not labelled")))


def combined(learners=6000):
    """Each side has its own learners, and its own half of each description. Odd courses choose, even ones report."""
    rows = load("xuetangx")[0]
    catalog = describe_listings(open_institution("xuetangx").catalog, rows.course.cat.categories)
    texts = catalog.description.str[15:]  # the start may quote the course's name
    halves = [[text[: len(text) // 2] for text in texts], [text[len(text) // 2 :] for text in texts]]
    index = TextIndex(
        *(catalog.assign(title="", description=half, department="") for half in halves), language="chinese"
    )
    side = np.random.default_rng(0).permutation(rows.student.max() + 1)[rows.student] // learners
    spaces = []
    for own in (rows[side == 0], rows[side == 1]):
        own = own[own.groupby("course").student.transform("size") >= 10]
        spaces.append(
            blend(learn_views(own.assign(course=own.course.cat.remove_unused_categories())), BELONGS_WITH)
        )
    common = spaces[0].courses.intersection(spaces[1].courses)
    known = pd.DataFrame({"course_a": common[::10], "course_b": common[::10]})
    asked = common.difference(known.course_a)
    methods = {
        "text alone": equivalents(index, None, known),
        "vectors alone, 10% known": candidates(*spaces, known),
    }
    for (name, pairs), weight in product({"none": NO_PAIRS, "10%": known}.items(), [0.5, 1, 2, 4]):
        methods[f"both at {weight}, {name} known"] = equivalents(index, spaces, pairs, weight=weight)
    print(f"Recall at 5 for {len(asked[1::2])} odd and {len(asked[::2])} even courses")
    for name, found in methods.items():
        hits = asked.isin(found.query("course_a == course_b").course_a)
        print(f"  {name:28} {hits[1::2].mean():.3f} {hits[::2].mean():.3f}")


if __name__ == "__main__":
    {"illinois": illinois, "berkeley": berkeley, "combined": combined}[sys.argv[1]]()
