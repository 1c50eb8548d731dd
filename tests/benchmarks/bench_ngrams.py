"""Log to n-gram features: speed beside pandas and CountVectorizer, and memory on a large file.

python tests/benchmarks/bench_ngrams.py [--learners 20000] [--events 100000000]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.feature_extraction.text import CountVectorizer

from courseatlas.inputs.institution import open_institution
from courseatlas.learners.ngrams import PATTERNS, ngram_features

RESOURCES = ["lecture", "forum", "quiz"]


def plain_features(events, learners, resources, days=71):
    """The same features, the usual way: pivot, join the digits into strings, count substrings."""
    counter = CountVectorizer(analyzer="char", ngram_range=(2, 5), vocabulary=PATTERNS)
    events, blocks = events[events["day"].between(0, days - 1)], []

    def totals(rows, key, width):
        sums = rows.groupby([rows["learner"], key])["count"].sum().unstack(fill_value=0)
        return sums.reindex(index=learners, columns=range(width), fill_value=0).to_numpy()

    for name in resources:
        rows = events[events["resource"] == name]
        series = [totals(rows, rows["day"] // size, -(-days // size)) > 0 for size in (1, 3, 7, 30)]
        blocks += [series[0], series[1], np.zeros((len(learners), int(days == 71))), *series[2:]]
        blocks.append(totals(rows, rows["day"] % 7, 7))
        for bits in series:
            strings = ["".join(row) for row in np.where(bits, "1", "0").tolist()]
            counts = pd.DataFrame(counter.transform(strings).toarray())
            blocks.append(((counts - counts.min()) / (counts.max() - counts.min())).fillna(0))
    return np.hstack(blocks).astype(np.float32)


def clicks(size, learners, rng):
    """A row for each click, in no order. Some learners are far busier than others."""
    return pd.DataFrame(
        {
            "learner": pd.Categorical.from_codes(
                (learners * rng.random(size) ** 2).astype(int), [f"u{i}" for i in range(learners)]
            ),
            "resource": pd.Categorical.from_codes(rng.integers(3, size=size), RESOURCES),
            "day": rng.integers(-5, 80, size),
        }
    )


def speed(learners):
    log = clicks(100 * learners, learners, np.random.default_rng(0))
    events = log.value_counts(sort=False).loc[lambda counts: counts > 0].reset_index()
    seconds, results = {}, []
    for function in (plain_features, ngram_features):
        for _ in range(3):
            start = time.process_time()
            result = function(events, log["learner"].cat.categories, RESOURCES)
            seconds[function] = min(time.process_time() - start, seconds.get(function, np.inf))
        results.append(result)
    assert np.array_equal(*results)
    plain, ours = seconds.values()
    print(f"{learners:,} learners, {len(events):,} rows, identical output; CPU time, best of three:")
    print(f"  pandas + CountVectorizer {plain:.2f} s, ours {ours:.2f} s: {plain / ours:.1f}x (target 10x)")


def write_log(folder, size):
    """Ten offerings with 500 clicks a learner, as one CSV file."""
    rng = np.random.default_rng(0)
    with open(folder / "events.csv", "wb") as file:
        for part in range(50):
            rows = clicks(size // 50, max(size // 5000, 1), rng).assign(offering=f"run-{part % 10}")
            pa.csv.write_csv(pa.Table.from_pandas(rows), file, pa.csv.WriteOptions(include_header=part == 0))
    (folder / "institution.yml").write_text("name: Large log\nevents: events.csv\n")


def from_file(folder):
    data, learners = open_institution(str(folder / "institution.yml"), folder), 0
    for offering in data.offerings.index:
        events = data.events([offering], before=71)
        learners += len(ngram_features(events, events["learner"].cat.categories, RESOURCES))
    print(f"  {learners:,} learners")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, default=20_000)
    parser.add_argument("--events", type=int, default=100_000_000)
    parser.add_argument("--read", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.read:
        from_file(options.read)
    else:
        from harness import gauged

        speed(options.learners)
        with tempfile.TemporaryDirectory() as name:
            write_log(Path(name), options.events)
            print(
                f"{options.events:,} events from a CSV file to features, an offering at a time:", flush=True
            )
            seconds, peak = gauged(__file__, "--read", name)
        print(f"  {seconds:.0f} s, peak {peak:.2f} GB (target: under 4)")
