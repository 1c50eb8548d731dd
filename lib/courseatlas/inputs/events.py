"""A log of any size, stored as a Parquet file for each file given. DuckDB spills to disk rather than outgrow memory."""

import glob
import json
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from courseatlas.inputs.cache import Cache, code_hash, digest
from courseatlas.inputs.grids import database
from courseatlas.inputs.values import DAY, FIRST_DATE

DAYS = 1 << 14  # an event further than these 45 years from the start counts as that far
TICKS = [DAY, 60_000, 1000, 1]  # milliseconds
AS_WRITTEN = ["written_offering", "written_learner", "alias"]
# One download beside the earlier ones. What both hold counts as often as either does alone.
COMPARE = """
    CREATE TABLE own AS SELECT run, person, resource, item, moment, sum(count) AS count FROM own_log GROUP BY ALL;
    CREATE TABLE old AS SELECT run, person, resource, item, moment, sum(count) AS count
        FROM old_log JOIN (SELECT run, min(moment) AS first, max(moment) AS last FROM own GROUP BY run) USING (run)
        WHERE moment BETWEEN first AND last GROUP BY ALL;
    CREATE TABLE surplus AS SELECT own.run, person, resource, item, moment,
        own.count - coalesce(old.count, 0) AS extra, own.count AS whole, old.count IS NOT NULL AS seen
        FROM own LEFT JOIN old USING (person, resource, item, moment)
"""
# In the time that both cover: how many rows match, and how many each side has.
EVIDENCE = f"""
    SELECT sum(whole), count(*) FILTER (seen), count(*) FILTER (moment BETWEEN first AND last),
        (SELECT count(*) FROM old), bool_or(moment % {DAY} != 0)
    FROM surplus LEFT JOIN (SELECT run, min(moment) AS first, max(moment) AS last FROM old GROUP BY run) USING (run)
"""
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


def connect(scratch: Path) -> Any:
    limits = {"memory_limit": "1500MB", "threads": 2, "preserve_insertion_order": False}
    return database(**limits, temp_directory=str(scratch / "spill"))


def add_log(connection: Any, name: str, files: list[Path], tick: int = 1) -> None:
    """A view of the files' rows, with the `person` that the registered `people` give each."""
    paths = [glob.escape(str(file)) for file in files]
    connection.read_parquet(paths, hive_partitioning=False, union_by_name=True).create_view(f"{name}_rows")
    columns = connection.table(f"{name}_rows").columns
    item = "coalesce(nullif(item, ''), resource)" if "item" in columns else "resource"
    count = "coalesce(count, 1)" if "count" in columns else "1"
    moment = "moment" if tick == 1 else f"moment // {tick} * {tick}"
    alias = "AND coalesce(rows.alias, '') = people.alias" if "alias" in columns else ""
    connection.execute(f"""
        CREATE VIEW {name} AS SELECT run, person, resource, {item} AS item, {moment} AS moment, {count} AS count
        FROM {name}_rows AS rows JOIN people
            ON rows.offering = written_offering AND rows.learner = written_learner {alias}
    """)


def numbered(people: pd.DataFrame) -> pd.DataFrame:
    """A row for each way in which the files write a person, with that person's number and their offering's."""
    rows = people.drop_duplicates(AS_WRITTEN)
    return rows.assign(
        person=rows.groupby(["offering", "learner"]).ngroup(), run=rows.groupby("offering").ngroup()
    )


def tick_of(file: Path) -> int:
    """The unit of a file's times. An upgrade or a spreadsheet may drop the seconds between two downloads."""
    with pq.ParquetFile(file) as rows:
        for batch in rows.iter_batches(columns=["moment"]):
            return next(tick for tick in TICKS if not (batch["moment"].to_numpy() % tick).any())
    return 1


def write_new_rows(file: Path, earlier: list[Path], people: pd.DataFrame, folder: Path) -> None:
    """The rows of `file` that the earlier files lack."""
    with connect(folder) as connection:
        connection.register("people", numbered(people)[[*AS_WRITTEN, "person", "run"]])
        tick = max(map(tick_of, [file, *earlier]))
        add_log(connection, "own_log", [file], tick)
        add_log(connection, "old_log", earlier, tick)
        connection.execute(COMPARE)
        total, seen, shared, old, timed = connection.sql(EVIDENCE).fetchall()[0]
        if 2 * seen >= min(shared, old):
            new = GAINED
        else:  # Parts of one export. With whole days alone, two rows that look alike are then two events.
            new = f"SELECT *, {'extra' if timed else 'whole'} AS count FROM surplus"
        connection.sql(f"""
            SELECT written_offering AS offering, written_learner AS learner, alias, resource, item, moment,
                count::DOUBLE AS count
            FROM ({new}) JOIN (SELECT DISTINCT ON (person) * FROM people ORDER BY ALL) USING (person) WHERE count > 0
        """).create("kept")
        connection.table("kept").write_parquet(str(folder / "rows.parquet"))
        (kept,) = connection.sql("SELECT coalesce(sum(count), 0) FROM kept").fetchall()[0]
    (folder / "repeated.json").write_text(json.dumps(int(total - kept)))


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
            earlier, names = (
                [kept[other] for other in meeting],
                people[people["file"].isin([number, *meeting])],
            )
            key = [
                [file.parent.name for file in (files[number], *earlier)],
                names_digest(names),
                code_hash("events"),
            ]
            entry = cache.entry(
                f"events-new-{digest(key)}", partial(write_new_rows, files[number], earlier, names)
            )
            kept[number] = entry / "rows.parquet"
            repeated += json.loads((entry / "repeated.json").read_text())
    return list(kept.values()), repeated


def names_digest(people: pd.DataFrame) -> int:
    return int(pd.util.hash_pandas_object(people[[*AS_WRITTEN, "offering", "learner"]], index=False).sum())


def write_sums(
    files: list[Path],
    people: pd.DataFrame,
    starts: pd.Series,
    groups: dict[str, str],
    items: bool,
    folder: Path,
) -> None:
    """Counts by person, thing and day. The three share one integer key, which sorts and sums fastest."""
    people = numbered(people)
    persons = people.drop_duplicates("person").sort_values("person", ignore_index=True)
    item = "item" if items else "''"
    with connect(folder) as connection:
        connection.register("people", people[[*AS_WRITTEN, "person", "run"]])
        connection.register("starts", persons[["person"]].assign(start=persons["offering"].map(starts)))
        add_log(connection, "log", files)
        things = connection.sql(f"SELECT DISTINCT resource AS kind, {item} AS item FROM log").df()
        things["resource"] = things["kind"].map(groups)
        things["rank"] = things.groupby(["resource", "item"]).ngroup()
        connection.register("things", things[["kind", "rank"]].assign(name=things["item"]))
        things = things.drop_duplicates("rank").sort_values("rank")
        day = f"(moment // {DAY} - CASE WHEN moment // {DAY} > {FIRST_DATE} THEN start ELSE 0 END)::BIGINT"
        slot = f"{DAYS} + greatest(-{DAYS}, least({day}, {DAYS - 1}))"
        connection.sql(f"""
            SELECT (person * {len(things)} + things.rank) * {2 * DAYS} + {slot} AS key, sum(count)::INTEGER AS count
            FROM log JOIN starts USING (person) JOIN things ON kind = resource AND things.name = {item}
            WHERE count > 0 GROUP BY key ORDER BY key
        """).write_parquet(str(folder / "sums.parquet"))
    persons[["offering", "learner"]].to_parquet(folder / "people.parquet")
    things[["resource", "item"] if items else ["resource"]].to_parquet(folder / "things.parquet", index=False)


def read_sums(folder: Path, offerings: Iterable[str] | None, before: int | None) -> pd.DataFrame:
    people, things = (pd.read_parquet(folder / f"{name}.parquet") for name in ("people", "things"))
    wanted = people["offering"].isin(people["offering"] if offerings is None else list(offerings)).to_numpy()
    with pq.ParquetFile(folder / "sums.parquet") as file:
        found, size = np.empty((4, file.metadata.num_rows), np.int32), 0
        for batch in file.iter_batches():
            pair, day = np.divmod(batch["key"].to_numpy(), 2 * DAYS)
            part = np.array([*np.divmod(pair, len(things)), day - DAYS, batch["count"].to_numpy()], np.int32)
            part = part[:, wanted[part[0]] & (before is None or part[2] < before)]
            found[:, size : size + part.shape[1]] = part
            size += part.shape[1]
    person, thing, day, count = found[:, :size]
    columns: dict[str, Any] = {}
    for names, ranks in [(people, person), (things, thing)]:
        used = np.zeros(len(names), bool)
        used[ranks] = True  # no category may betray what was left out
        columns |= {name: pd.Categorical(names[name].where(used))[ranks] for name in names}
    return pd.DataFrame(columns | {"day": day.copy(), "count": count.copy()}, copy=False)
