"""The public data sets: fetched, checked, and rewritten as the plain files that a user would have."""

import csv
import io
import os
import re
import zipfile
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import pandas as pd

from courseatlas import SHIPPED, AtlasError
from courseatlas.inputs.cache import file_hash

Fetch = Callable[[str], Path]


def fetch(name: str, url: str, sha256: str, downloads: Path) -> Path:
    """The file `name` from COURSEATLAS_MIRROR if it is there, or else from its URL. Either way it is checked."""
    mirror = os.environ.get("COURSEATLAS_MIRROR")
    if mirror and (copy := Path(mirror, name)).is_file():
        if file_hash(copy) != sha256:
            raise AtlasError(f"{copy} is not the published file: its SHA-256 should be {sha256}.")
        return copy
    import pooch

    target = downloads / name
    try:
        return Path(pooch.retrieve(url, sha256, fname=target.name, path=target.parent))
    except (OSError, ValueError) as error:
        cause = "its SHA-256 is wrong" if "SHA256" in str(error) else "the download failed"
        raise AtlasError(
            f"Could not get {url}: {cause}. Save that file as {target}, or as {name} in a folder "
            f"named by COURSEATLAS_MIRROR. {SHIPPED / 'data' / name.split('/')[0] / 'sources.csv'} lists every file."
        ) from None


def sharing(column: str, catalog: pd.DataFrame) -> pd.DataFrame:
    """Relations that call two courses equivalent when they have the same text in a column."""
    alike = catalog[catalog[column].fillna("") != ""].groupby(column)["course"]
    pairs = [pair for _, courses in alike for pair in combinations(courses, 2)]
    return pd.DataFrame(pairs, columns=["course_a", "course_b"]).assign(kind="equivalent")


def write_nottingham(folder: Path, get: Fetch) -> None:
    with zipfile.ZipFile(get("Nott.zip")) as archive:
        text = {name: archive.read(name).decode("latin-1") for name in archive.namelist()}
    majors = dict(line.split() for line in text["students"].splitlines() if line.strip())
    rows = pd.read_csv(io.StringIO(text["enrolements"]), sep=" ", names=["student", "course"], dtype=str)
    rows.assign(major=rows["student"].map(majors)).to_csv(folder / "enrollments.csv", index=False)

    # A code's third character is its year of study, as a digit or as a letter for a subsidiary module.
    levels = dict(zip("01234ABCD", "012341234", strict=True))
    catalog = pd.DataFrame(
        [
            (line[:8], line[9:49].strip(), line[-2:], levels.get(line[2], ""))
            for line in map(str.rstrip, text["exams"].splitlines())
            if line
        ],
        columns=["course", "title", "department", "level"],
    )
    catalog["title"] = (
        catalog["title"]
        .str.title()
        .str.replace(r"\bI[ivx]+\b|'S\b", lambda match: match[0].upper().replace("'S", "'s"), regex=True)
    )
    catalog.to_csv(folder / "catalog.csv", index=False)

    together = text["data"].split("COINCIDENCES")[1].split("EARLINESS")[0].splitlines()
    pairs = [pair for line in together for pair in combinations(re.findall(r"\b\w{6}E\d\b", line), 2)]
    relations = pd.DataFrame(pairs, columns=["course_a", "course_b"]).assign(kind="cross_listed")
    relations.to_csv(folder / "relations.csv", index=False)


def stand_in_titles(descriptions: pd.Series) -> pd.Series:
    """The name that a Chinese description quotes at its start, or else its first words after "this course is"."""
    text = descriptions.str.replace(r"\s+", " ", regex=True)
    opening = (
        r"(?i)^(?:(?:本|该|这|此)(?:是)?一?门?(?:在线|慕课|MOOC)?(?:课程?|慕课)|(?:this|the) course )"
        r"(?:[，,：: 的是为将会]|一门|主要|内容|旨在|重点|系统地?|通过"
        r"|介绍了?|讲[授述解]了?|包括|is |an? |will |aims to |introduces )*"
    )
    quoted = text.str.extract(r"^.{0,6}?[《“]([^》”]{2,20})[》”]")[0]
    return quoted.fillna(text.str.replace(opening, "", regex=True).str[:14] + "…")


def write_xuetangx(folder: Path, get: Fetch) -> None:
    ids = pd.read_csv(get("item_list.txt"), sep=" ", index_col="remap_id")["org_id"]
    with zipfile.ZipFile(get("preprocessed.zip")) as archive:
        train, test = (archive.read(name).decode().splitlines() for name in ("train.txt", "test.txt"))
        graph = pd.read_csv(archive.open("kg_final.txt"), sep=" ", names=["item", "relation", "school"])
    last = dict(line.split() for line in test)
    rows = []
    for learner, *items in map(str.split, train):
        # Each training line ends with the test item, less its final digit.
        history = (items[:-1] if len(last[learner]) > 1 else items) + [last[learner]]
        rows += [(learner, int(item), position) for position, item in enumerate(history, 1)]
    enrollments = pd.DataFrame(rows, columns=["student", "course", "term"])
    enrollments.assign(course=enrollments["course"].map(ids)).to_parquet(folder / "enrollments.parquet")

    about = pd.read_csv(get("courses_about.csv"), dtype=str).drop_duplicates("id").set_index("id")["about"]
    schools = graph[graph["relation"] == 4].groupby("item")["school"].min().map("School {}".format)
    catalog = pd.DataFrame(
        {"course": ids, "description": ids.map(about).str.strip(), "department": schools}
    ).reindex(ids.index)
    catalog["title"] = stand_in_titles(catalog["description"])
    catalog.assign(subject=catalog["department"]).to_csv(folder / "catalog.csv", index=False)

    sharing("description", catalog).to_csv(folder / "relations.csv", index=False)


def write_helsinki(folder: Path, get: Fetch) -> None:
    # A line is a student: the year of entry, then five fields for each attempt.
    lines = csv.reader(get("data-2016.csv").read_text(encoding="utf-8").splitlines(), delimiter=";")
    attempts = [
        (student, *fields[start : start + 5])
        for student, fields in enumerate(lines)
        for start in range(1, len(fields), 5)
    ]
    rows = pd.DataFrame(attempts, columns=["student", "month", "course", "title", "credits", "grade"])
    taught = pd.to_datetime(rows["month"]) - pd.DateOffset(months=1)  # January's results are the fall's
    season = (taught.dt.month >= 8).map({True: "Fall ", False: "Spring "})
    rows["term"] = season + taught.dt.year.astype(str)
    rows[["student", "course", "term", "grade"]].to_csv(folder / "enrollments.csv", index=False)

    catalog = rows[["course", "title"]].drop_duplicates("course").sort_values("course")
    catalog["title"] = catalog["title"].str.replace("_", " ")
    catalog["department"] = catalog["course"].str[:2]
    catalog.to_csv(folder / "catalog.csv", index=False)
    sharing("title", catalog).to_csv(folder / "relations.csv", index=False)


def write_oulad(folder: Path, get: Fetch) -> None:
    def table(name: str) -> pd.DataFrame:
        rows = pd.read_parquet(get(f"{name}.parquet"))
        return rows.assign(offering=rows["code_module"] + "-" + rows["code_presentation"])

    courses = table("courses")
    month = courses["code_presentation"].str[4].map({"B": "-02-01", "J": "-10-01"})
    courses["start"] = pd.to_datetime(courses["code_presentation"].str[:4] + month)
    courses["end"] = courses["start"] + pd.to_timedelta(courses["module_presentation_length"], unit="D")
    courses.to_csv(folder / "offerings.csv", index=False)
    roster = table("studentInfo").merge(table("studentRegistration"), on=["offering", "id_student"])
    roster.to_parquet(folder / "outcomes.parquet")

    # A banked mark was earned in an earlier offering. Its day is -1, and it is known from the start.
    marks = pd.read_parquet(get("studentAssessment.parquet")).merge(table("assessments"), on="id_assessment")
    marks["returned"] = marks["date_submitted"].where(marks["is_banked"] == 1)
    marks.to_parquet(folder / "submissions.parquet")

    types = table("vle").set_index("id_site")["activity_type"].astype("category")
    for module, presentation, offering in courses[
        ["code_module", "code_presentation", "offering"]
    ].to_numpy():
        part = f"studentVle_ds/code_module={module}/code_presentation={presentation}/part-0.parquet"
        clicks = pd.read_parquet(get(part), columns=["id_student", "id_site", "date", "sum_click"])
        clicks = clicks.assign(offering=offering, activity_type=clicks["id_site"].map(types))
        clicks.to_parquet(folder / f"clicks-{offering}.parquet")


def write_public(name: str, folder: Path, downloads: Path) -> None:
    sources = pd.read_csv(SHIPPED / "data" / name / "sources.csv", index_col="file")
    writers = {
        "nottingham": write_nottingham,
        "xuetangx": write_xuetangx,
        "helsinki": write_helsinki,
        "oulad": write_oulad,
    }
    writers[name](
        folder,
        lambda file: fetch(f"{name}/{file}", sources.at[file, "url"], sources.at[file, "sha256"], downloads),
    )
