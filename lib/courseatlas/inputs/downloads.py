"""Downloads of a log may overlap. What two of them hold counts as often as either holds it alone."""

import json
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from courseatlas.inputs.cache import Cache, code_hash, digest
from courseatlas.inputs.events import AS_WRITTEN, add_log, connect, names_digest, numbered
from courseatlas.inputs.values import DAY

TICKS = [DAY, 60_000, 1000, 1]  # milliseconds
CHECKSUMS = f"""
    SELECT run, moment // {DAY} AS day, count(*) AS rows, sum(count) AS total,
        sum(hash(hash(person, resource, item, moment)) * count::BIGINT) AS checksum
    FROM {{log}} GROUP BY ALL
"""
# Most days are in one download only, or the same in both. Only the others are compared row by row.
COMPARE = f"""
    CREATE TABLE own_days AS {CHECKSUMS.format(log="own_log")};
    CREATE TABLE shared_days AS SELECT run, day, own_days.rows, own_days.checksum = other.checksum AS same
        FROM own_days JOIN ({CHECKSUMS.format(log="old_log")}) AS other USING (run, day);
    CREATE MACRO disputed(log) AS TABLE SELECT run, person, resource, item, moment, sum(count) AS count
        FROM (SELECT *, moment // {DAY} AS day FROM query_table(log))
        SEMI JOIN (FROM shared_days WHERE NOT same) USING (run, day) GROUP BY ALL;
    CREATE TABLE own AS FROM disputed(own_log);
    CREATE TABLE old AS SELECT run, person, resource, item, moment, count FROM disputed(old_log)
        JOIN (SELECT run, min(moment) AS first, max(moment) AS last FROM own GROUP BY run) USING (run)
        WHERE moment BETWEEN first AND last;
    CREATE TABLE surplus AS SELECT own.run, person, resource, item, moment,
        own.count - coalesce(old.count, 0) AS extra, old.count IS NOT NULL AS seen
        FROM own LEFT JOIN old USING (person, resource, item, moment)
"""
# In the disputed time that both cover: how many rows match, and how many each side has.
EVIDENCE = """
    SELECT count(*) FILTER (seen), count(*) FILTER (moment BETWEEN first AND last), (SELECT count(*) FROM old)
    FROM surplus LEFT JOIN (SELECT run, min(moment) AS first, max(moment) AS last FROM old GROUP BY run) USING (run)
"""
ALL_ROWS = "SELECT person, resource, item, moment, count FROM own_log"
NEW_DAYS = f"""
    SELECT person, resource, item, moment, count
    FROM (SELECT *, moment // {DAY} AS day FROM own_log) ANTI JOIN shared_days USING (run, day)
"""
UNMATCHED = "SELECT person, resource, item, moment, extra FROM surplus"
# An item may have been renamed since, so no more is added than the moment has gained over all items.
GAINED = """
    WITH gains AS (
        SELECT person, resource, moment, sum(count) AS gain
        FROM (FROM own UNION ALL SELECT * REPLACE (-count AS count) FROM old) GROUP BY ALL HAVING gain > 0
    )
    SELECT person, resource, item, moment,
        least(extra, gain + extra - sum(extra) OVER (PARTITION BY person, resource, moment ORDER BY item)) AS count
    FROM surplus JOIN gains USING (person, resource, moment) WHERE extra > 0
"""


def tick_of(file: Path) -> int:
    """The unit of a file's times. An upgrade or a spreadsheet may drop the seconds between two downloads."""
    with pq.ParquetFile(file) as rows:
        for batch in rows.iter_batches(columns=["moment"]):
            return next(tick for tick in TICKS if not (batch["moment"].to_numpy() % tick).any())
    return 1


def write_new_rows(file: Path, earlier: list[Path], people: pd.DataFrame, folder: Path) -> None:
    """The rows of `file` that the earlier files lack."""
    with connect(folder) as connection:

        def total(column: str, rows: str) -> int:
            return int(connection.sql(f"SELECT coalesce(sum({column}), 0) FROM {rows}").fetchall()[0][0])

        connection.register("people", numbered(people)[[*AS_WRITTEN, "person", "run"]])
        tick = max(map(tick_of, [file, *earlier]))
        add_log(connection, "own_log", [file], tick)
        add_log(connection, "old_log", earlier, tick)
        connection.execute(COMPARE)
        same = total("rows", "shared_days WHERE same")
        seen, own, old = (count + same for count in connection.sql(EVIDENCE).fetchall()[0])
        if 2 * seen >= min(own, old):
            new = f"{NEW_DAYS} UNION ALL ({GAINED})"
        else:  # Parts of one export. With whole days alone, two rows that look alike are then two events.
            new = ALL_ROWS if tick == DAY else f"{NEW_DAYS} UNION ALL {UNMATCHED}"
        connection.sql(f"""
            SELECT written_offering AS offering, written_learner AS learner, alias, resource, item, moment,
                count::DOUBLE AS count
            FROM ({new}) JOIN (SELECT DISTINCT ON (person) * FROM people ORDER BY ALL) USING (person) WHERE count > 0
        """).write_parquet(str(folder / "rows.parquet"))
        kept = pd.read_parquet(folder / "rows.parquet", columns=["count"])["count"].sum()
        repeated = total("total", "own_days") - int(kept)
    (folder / "repeated.json").write_text(json.dumps(repeated))


def without_overlap(files: list[Path], people: pd.DataFrame, cache: Cache) -> tuple[list[Path], int]:
    """The files, less the events that an earlier download has too, and the number of those.

    Files go in the order of their last events, so that a new download changes nothing before it.
    """
    spans = (
        people.groupby(["file", "offering"])
        .agg(first=("from", "min"), last=("to", "max"))
        .reset_index("offering")
    )
    kept: dict[int, Path] = {}
    repeated = 0
    for number in spans.groupby("file")["last"].max().sort_values(kind="stable").index:
        both = (
            spans.loc[list(kept)]
            .reset_index()
            .merge(spans.loc[[number]], on="offering", suffixes=("", "_own"))
        )
        meeting = both["file"][
            (both["first"] <= both["last_own"]) & (both["first_own"] <= both["last"])
        ].unique()
        kept[number] = files[number]
        if len(meeting):
            earlier = [kept[other] for other in meeting]
            names = people[people["file"].isin([number, *meeting])]
            key = [
                [file.parent.name for file in (files[number], *earlier)],
                names_digest(names),
                code_hash("events", "downloads"),
            ]
            entry = cache.entry(
                f"events-new-{digest(key)}", partial(write_new_rows, files[number], earlier, names)
            )
            kept[number] = entry / "rows.parquet"
            repeated += json.loads((entry / "repeated.json").read_text())
    return list(kept.values()), repeated
