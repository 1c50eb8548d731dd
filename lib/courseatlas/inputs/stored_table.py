"""An institution's files, each parsed once into the cache."""

import json
import os
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from courseatlas import AtlasError, writing_to
from courseatlas.inputs.cache import Cache, code_hash, digest
from courseatlas.inputs.files import reading
from courseatlas.inputs.parsing import combined, parse
from courseatlas.inputs.settings import Settings
from courseatlas.inputs.tables import find_files

READERS = ["delimited", "files", "formats", "grids", "json_lines", "months", "parsing", "tables", "values"]
READERS += ["moodle.yml", "statuses.yml"]


class StoredTable:
    """`parts` are the folders of the files that have rows, with each one's report."""

    def __init__(self, table: str, settings: Settings, folder: Path, cache: Cache) -> None:
        self.table, self.folder, self.cache, self.fields = table, folder, cache, settings.fields(table)
        source = settings.sources[table]
        zone = source.timezone or settings.timezone or ("UTC" if source.format else None)
        self.source = source.model_copy(
            update={"timezone": zone, "language": source.language or settings.language}
        )
        how = [self.source.model_dump(exclude={"file"}), self.fields]
        self.files = self.hash_files()
        named = source.format or "{file}" in str(source.columns)
        self.hash = digest([list(self.files.values()), [path.name for path in self.files if named], *how])

        reports, problems, code = {}, [], code_hash(*READERS)
        for path, content in self.files.items():
            try:
                with writing_to(cache.folder):
                    part = cache.entry(
                        f"{table}-{digest([content, path.name, how, code])}", partial(self.parse, path)
                    )
                reports[part] = json.loads((part / "report.json").read_bytes())
            except AtlasError as error:
                problems.append(str(error))
        if problems:
            raise AtlasError("\n".join(dict.fromkeys(problems)))
        self.report = combined(table, source, list(reports.values()))
        self.parts: dict[Path, dict[str, Any]] = {
            part: report for part, report in reports.items() if report["fields"]
        }

    def parse(self, path: Path, folder: Path) -> None:
        try:
            parse(self.table, self.fields, self.source, path, folder)
        finally:  # an edit may also be why it could not be read
            if path.name in self.changed_files([path]):
                raise AtlasError(f"{path.name} was edited while it was being read. Try again.")

    def hash_files(self, paths: list[Path] | None = None) -> dict[Path, str]:
        hashes = {}
        for path in paths or find_files(self.table, self.source, self.folder):
            with reading(path), writing_to(self.cache.folder):
                hashes[path] = self.cache.hash(path)
        return hashes

    def changed_files(self, paths: list[Path] | None = None) -> list[str]:
        """The names of the files that have been edited, added or removed since they were first seen."""
        try:
            now = self.hash_files(paths)
        except AtlasError:
            now = {path: known for path, known in self.files.items() if os.access(path, os.R_OK)}
        return [path.name for path in paths or self.files | now if self.files.get(path) != now.get(path)]

    def paths(self, name: str = "rows.parquet") -> list[Path]:
        if not all(part.exists() for part in self.parts):
            raise AtlasError(
                f"{self.table}: its files were edited after they were read. Start again from the top."
            )
        return [part / name for part in self.parts]

    def each(self, name: str = "rows.parquet", **options: Any) -> list[pa.Table]:
        """The files' rows, as written."""
        tables = []
        for path in self.paths(name):
            with pq.ParquetFile(path, **options) as file:
                tables.append(file.read())
        return tables

    def rows(self) -> pd.DataFrame:
        return pd.concat([table.to_pandas() for table in self.each()], ignore_index=True)

    def ids(self, field: str) -> list[tuple[str, str, list[str]]]:
        """For `ids.respellings`: each file's values of a field."""
        found = []
        for part, report in self.parts.items():
            if field in report:
                values = report[field]
            else:
                file = part / ("people.parquet" if self.table == "events" else "rows.parquet")
                values = (
                    pq.ParquetFile(file, read_dictionary=[field]).read([field])[field].unique().to_pylist()
                )
            found.append((self.table, report["file"], values))
        return found
