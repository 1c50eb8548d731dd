"""One id in two spellings: matched where that is unambiguous, and otherwise refused."""

from collections.abc import Iterable
from typing import Literal

import pandas as pd

from courseatlas import AtlasError

Kind = Literal["student", "learner", "course", "offering"]
Files = Iterable[tuple[str, str, Iterable[str]]]  # a table, a file's name, and the ids in it


def sure_key(ids: pd.Series, kind: Kind) -> pd.Series:
    """Equal for spellings that can only mean one thing."""
    if not ids.str.isascii().all():
        ids = ids.str.normalize("NFKC")
    if kind == "course":  # a separator counts only between digits
        return (
            ids.str.lower()
            .str.replace(r"(\d)[\s_-]+(\d)", r"\1/\2", regex=True)
            .str.replace(r"[\s_-]", "", regex=True)
        )
    if kind == "offering":
        return ids.str.lower()
    # Letter case means nothing in an address or a name, but it may in a hash.
    return ids.mask(ids.str.contains(r"[@ ]"), ids.str.lower()).str.replace(" ", "")


def loose_key(ids: pd.Series, kind: Kind) -> pd.Series:
    """Equal for spellings that a spreadsheet or a file name may have made of one another."""
    key = sure_key(ids, kind).str.lower()
    if kind == "course":  # MATH 001 may be MATH 1, but 6.001 is not 6.1
        return key.str.replace(r"(^|[^\d.])0+(\d)", r"\1\2", regex=True)
    if kind == "offering":  # what Moodle and browsers leave out of a file name
        key = key.str.replace(r"""&amp;|amp;|[\s_&<>"`|':\\/*?]""", "", regex=True)
    return key.str.replace(r"^0+(.)", r"\1", regex=True)


def respellings(kind: Kind, files: Files, mode: str | None = None) -> dict[str, str]:
    """The spelling to use for each that is not it. The first table's spellings lead.

    Spellings in different files are one id. Two in one file are two courses or offerings; whether they are two
    people, only `mode` can say.
    """
    parts = [
        pd.DataFrame(
            {"id": pd.Series(list(ids), dtype="str").drop_duplicates(), "table": table, "file": name}
        )
        for table, name, ids in files
    ]
    if mode == "exact" or not parts:
        return {}
    rows = (
        pd.concat(parts, keys=range(len(parts)), names=["part", None])
        .reset_index("part")
        .reset_index(drop=True)
    )
    rows["rank"] = pd.factorize(rows["table"])[0]
    rows["key"] = loose_key(rows["id"], kind)
    spelled = rows.drop_duplicates("id")["key"]
    rows = rows[rows["key"].isin(spelled[spelled.duplicated()])].copy()
    rows["sure"] = sure_key(rows["id"], kind)
    apart = rows[rows.groupby(["key", "part"])["sure"].transform("nunique") > 1]
    if len(apart) and mode != "loose":
        if kind in ("student", "learner"):
            raise AtlasError(
                f"{apart['file'].iloc[0]}: {apart['key'].nunique():,} {kind} id(s) differ from another only in letter "
                "case or leading zeros. Set `ids: loose` if they are the same people, or `ids: exact` if not."
            )
        split = rows["key"].isin(apart["key"])
        for row in rows[split & ~rows["sure"].isin(apart["sure"])].head(1).itertuples():
            choices = " or ".join(map(repr, apart["id"][apart["key"] == row.key].unique()))
            raise AtlasError(
                f"{row.file}: the {kind} {row.id!r} could be {choices}. Spell it as one of them."
            )
        rows["key"] = rows["key"].mask(split, rows["sure"])
    rows = rows.sort_values(["rank", "id"])
    rows["used"] = rows.groupby("key")["id"].transform("first")
    changed = rows[rows["id"] != rows["used"]]
    return dict(zip(changed["id"], changed["used"], strict=True))


def respell(ids: pd.Series, spellings: dict[str, str]) -> pd.Series:
    if not spellings:
        return ids
    if isinstance(ids.dtype, pd.CategoricalDtype):
        codes, names = pd.factorize(respell(ids.cat.categories.to_series(), spellings), sort=True)
        return pd.Series(pd.Categorical.from_codes(codes[ids.cat.codes], names), ids.index)
    return ids.map(spellings).astype("str").fillna(ids)
