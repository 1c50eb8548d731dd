"""Ten times the paper's enrollments, and 20,000 courses.

python tests/benchmarks/bench_scale.py enrollments
python tests/benchmarks/bench_scale.py courses
"""

import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from harness import WORK, gauged, institution, load, timed
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from courseatlas.courses import skipgram
from courseatlas.courses.counts import count_pairs
from courseatlas.courses.embedding import PAPER


def repeated(copies):
    """The large campus's students several times over under new ids, so that the courses stay the same."""
    source, folder = Path(institution("large")), WORK / f"times-{copies}"
    folder.mkdir(exist_ok=True)
    rows = pq.read_table(source.with_name("enrollments.parquet"))
    rows = rows.cast(pa.schema([(name, pa.string()) for name in rows.column_names]))
    with pq.ParquetWriter(folder / "enrollments.parquet", rows.schema) as writer:
        for copy in range(copies):
            writer.write(
                rows.set_column(0, "student", pc.replace_substring(rows["student"], "S", f"S{copy}-"))
            )
    for name in ("catalog.csv", "relations.csv"):
        (folder / name).write_bytes(source.with_name(name).read_bytes())
    (folder / source.name).write_text(source.read_text() + f"rules: {{min_students: {20 * copies}}}\n")
    return str(folder / source.name)


def stages(settings):
    (enrollments, _), reading = timed(load, settings)
    draws = skipgram.noise_draws(enrollments.course.value_counts(sort=False).to_numpy(), PAPER.negative)
    with threadpool_limits(1):
        pairs, counting = timed(count_pairs, enrollments, PAPER.window, PAPER.sample, cpu_count())
        _, training = timed(skipgram.fit, pairs, draws, PAPER.size, PAPER.steps, cpu_count())
    return {
        "enrollments": len(enrollments),
        "courses": len(draws),
        "read and clean": reading,
        "count": counting,
        "train": training,
    }


if __name__ == "__main__":
    if sys.argv[1] == "enrollments":
        load("campus")  # so that neither size pays for first imports
        both = pd.DataFrame({copies: stages(repeated(copies)) for copies in (1, 10)})
        print(both.assign(ratio=both[10] / both[1]).round(2).to_string())
    elif sys.argv[1] == "courses":
        source = Path(institution("large", students=200_000, courses=30_000))
        settings = source.with_name("lenient.yml")  # keeps just over 20,000 of the listed courses
        settings.write_text(source.read_text() + "rules: {min_students: 14}\n")
        seconds, memory = gauged(__file__, settings)
        print(f"{seconds:.0f} s, peak {memory:.1f} GB")
    else:
        print(stages(sys.argv[1]))
