"""Sums over a stored log of any size. DuckDB spills to disk rather than outgrow memory."""

import glob
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from courseatlas.inputs.values import FIRST_DATE

DAYS = 1 << 14  # an event further than these 45 years from the start counts as that far


def connect(log: Path, scratch: Path) -> Any:
    import duckdb

    limits: dict[str, Any] = {"memory_limit": "1500MB", "threads": 2, "preserve_insertion_order": False}
    database = duckdb.connect(config=limits | {"temp_directory": str(scratch / "spill")})
    if database.sql("SELECT current_setting('enable_progress_bar')").fetchall()[0][0]:
        database.execute("SET enable_progress_bar = false")  # in a kernel it is off, and setting it fails
    database.read_parquet(glob.escape(str(log)), hive_partitioning=False).create_view("log")
    return database


def column(log: Path, name: str, otherwise: str) -> str:
    """SQL for an optional column of text."""
    return f"coalesce(nullif({name}, ''), {otherwise})" if name in pq.read_schema(log).names else otherwise


def survey(log: Path) -> list[str]:
    """Write each learner's first and last day beside the log, and return its resource types."""
    with connect(log, log.parent) as database:
        fields = f"offering, learner, {column(log, 'alias', 'learner')} AS alias, min(day) AS first, max(day) AS last"
        database.sql(f"SELECT {fields} FROM log GROUP BY ALL").write_parquet(
            str(log.with_name("people.parquet"))
        )
        return [kind for (kind,) in database.sql("SELECT DISTINCT resource FROM log ORDER BY 1").fetchall()]


def write_sums(
    log: Path, folder: Path, starts: pd.Series, groups: dict[str, str], learner: str, items: bool
) -> None:
    """Counts by person, thing and day. The three share one integer key, which sorts and sums fastest."""
    learner, item = column(log, learner, "learner"), column(log, "item", "resource") if items else "''"
    with connect(log, folder) as database:
        people = database.sql(f"SELECT DISTINCT offering, {learner} AS learner FROM log ORDER BY ALL").df()
        things = database.sql(f"SELECT DISTINCT resource AS kind, {item} AS item FROM log").df()
        things["resource"] = things["kind"].map(groups)
        things["rank"] = things.groupby(["resource", "item"]).ngroup()
        database.register(
            "people",
            people.assign(rank=people.index, start=people["offering"].map(starts)).rename(
                columns={"learner": "name"}
            ),
        )
        database.register("things", things[["kind", "rank"]].assign(name=things["item"]))
        things = things.drop_duplicates("rank").sort_values("rank")
        count = "count" if "count" in pq.read_schema(log).names else "1"
        day = f"(CASE WHEN day > {FIRST_DATE} THEN day - start ELSE day END)::BIGINT"
        slot = f"{DAYS} + greatest(-{DAYS}, least({day}, {DAYS - 1}))"
        database.sql(f"""
            SELECT (people.rank * {len(things)} + things.rank) * {2 * DAYS} + {slot} AS key,
                sum({count})::INTEGER AS count
            FROM log JOIN people ON people.offering = log.offering AND people.name = {learner}
                JOIN things ON kind = resource AND things.name = {item}
            WHERE {count} > 0 GROUP BY key ORDER BY key
        """).write_parquet(str(folder / "sums.parquet"))
    people.to_parquet(folder / "people.parquet")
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
