"""A log of any size, stored as a Parquet file for each file given. DuckDB spills to disk rather than outgrow memory."""

import glob
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from courseatlas.inputs.grids import database
from courseatlas.inputs.values import DAY, FIRST_DATE

DAYS = 1 << 14  # an event further than these 45 years from the start counts as that far
AS_WRITTEN = ["written_offering", "written_learner", "alias"]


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
