"""docs/your-institution.md, followed word for word, and the same for institutions with less to give."""

import csv
import glob
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from courseatlas.inputs.simulated_log import simulate_log
from courseatlas.inputs.simulator import campus_catalog, simulate

pytestmark = pytest.mark.slow
PAGE = (Path(__file__).parents[1] / "docs" / "your-institution.md").read_text(encoding="utf-8")
INIT, CHECK, RUN = re.findall(r"```sh\n(.*)\n```", PAGE)
(ADDED,) = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
PLANTED = re.compile(rb"ZQSTU|ZQINS|Zqname|\b90817\d{7}\b")
MARKUP, FORMULA = "<img src=x onerror=alert(1)> **b** $x$ {{7}}", "=HYPERLINK(1)"


def shell(line, folder):
    words = [
        match for word in line.split()[1:] for match in sorted(glob.glob(word, root_dir=folder)) or [word]
    ]
    command = [sys.executable, "-c", "from courseatlas.cli import main; main()", *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert not PLANTED.search((done.stdout + done.stderr).encode())
    assert done.returncode == 0, done.stderr
    return done.stdout


def write_enrollments(folder, students, courses=None):
    rows = simulate(*campus_catalog(), students).astype(str)
    if courses:
        rows = rows[rows.course.isin(rows.course.value_counts().index[:courses])]
    export = pd.DataFrame(
        {
            "Emplid": "ZQSTU" + rows.student,
            "STRM": "2" + rows.term.str[-2:] + rows.term.str[:4].map({"Spri": "2", "Fall": "8"}),
            "SUBJECT": rows.course.str.split().str[0],
            "CATALOG_NBR": rows.course.str.split().str[-1].str.rjust(5),
            "SSR_COMPONENT": rows.kind.str[:3].str.upper(),
            "STDNT_ENRL_STATUS": rows.status.str[0].str.upper(),
            "ACAD_PLAN": rows.major + " (café)",
            "INSTRUCTOR_ID": "ZQINS" + rows.instructor,
            "UNT_TAKEN": "3,5",
        }
    )
    text = f"Enrollment query;{len(export)}\r\n\r\n" + export.to_csv(
        index=False, sep=";", lineterminator="\r\n"
    )
    (folder / "enrollments.csv").write_bytes(text.encode("cp1252") + b";;;;;;;;\r\n")


def write_catalog(folder):
    catalog, _ = campus_catalog()
    subject, number = (catalog.index.str.split().str[n] for n in (0, -1))
    sheet = pd.DataFrame({"Subject": subject, "Catalog Nbr": [int(n) if n.isdigit() else n for n in number]})
    hostile = np.array([f"{MARKUP} ", f"{FORMULA} ", ""])[pd.factorize(subject)[0] % 3]
    sheet["Course Title"] = hostile + catalog.title.to_numpy()
    sheet["Description"], sheet["Acad Org"], sheet["Level"] = (
        catalog.description.to_numpy(),
        subject,
        catalog.level.to_numpy(),
    )
    sheet["Acad Org"] = sheet["Acad Org"].replace({"ECON": MARKUP, "HIST": FORMULA})
    with pd.ExcelWriter(folder / "catalog.xlsx") as book:
        pd.DataFrame({"About": ["Exported for review"]}).to_excel(book, sheet_name="Read me", index=False)
        sheet.to_excel(book, sheet_name="Courses", index=False, startrow=2)
        book.sheets["Courses"]["A1"] = "Course catalog"
        for cell in (cell for row in book.sheets["Courses"] for cell in row if cell.data_type == "f"):
            cell.data_type = "s"


def write_moodle(folder, learners):
    tables = simulate_log(learners=learners)
    runs = tables["offerings"].iloc[:3].astype({"start": "datetime64[s]", "end": "datetime64[s]"})
    for offering, start in zip(runs.offering, runs.start, strict=True):
        events = tables["events"][tables["events"].offering == offering].astype(
            {"learner": str, "resource": str, "item": str}
        )
        user = "90817" + events.learner.str[1:]
        log = {
            "Time": (start + pd.to_timedelta(events.day, unit="D"))
            .dt.strftime("%d/%m/%y, 18:15")
            .str.lstrip("0"),
            "User full name": "Zqname " + events.learner,
            "Affected user": "-",
            "Event context": events["item"],
            "Component": events.resource.map({"lecture": "Page", "forum": "Forum", "quiz": "Quiz"}),
            "Event name": "Course module viewed",
            "Description": "The user with id '" + user + "' viewed the activity with course module id '5'.",
            "Origin": "web",
            "IP address": "192.0.2.1",
        }
        pd.DataFrame(log).to_csv(
            folder / f"logs_{offering}_20250101-1200.csv", index=False, encoding="utf-8-sig"
        )
    roster = tables["outcomes"][tables["outcomes"].offering.isin(runs.offering)]
    columns = {
        "Course": roster.offering,
        "User ID": "90817" + roster.learner.astype(str).str[1:],
        "Result": roster.outcome,
    }
    pd.DataFrame(columns).to_csv(folder / "roster.csv", index=False)
    runs.set_axis(["Offering", "Course", "Start date", "End date"], axis=1).to_csv(
        folder / "offerings.csv", index=False, date_format="%d-%b-%Y"
    )


def finish(folder):
    """Check and run. Returns the report, and the chapters that recorded a result."""
    report = shell(CHECK, folder)
    shell(RUN, folder)
    out = folder / "atlas"
    assert (out / "book" / "index.html").is_file()
    for path in out.rglob("*"):
        if path.is_file() and not path.is_relative_to(out / "private"):
            assert not PLANTED.search(path.read_bytes() + path.name.encode()), path
    results = json.loads((out / "summary.json").read_text(encoding="utf-8"))["results"]
    return report, {result["chapter"] for result in results.values()}


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walk")
    write_enrollments(folder, students=1500)
    write_catalog(folder)
    write_moodle(folder, learners=260)
    shell(INIT, folder)
    with (folder / "institution.yml").open("a", encoding="utf-8") as settings:
        settings.write(ADDED)
    return folder / "atlas", *finish(folder)


def test_the_walk_ends_in_a_whole_book(walked):
    out, report, chapters = walked
    assert chapters >= {2, 3, 5, 6, 7, 8, 9}
    assert "terms, oldest first: 2168, 2172" in report
    assert "learners in the log but not on the roster: 0" in report
    assert {"sequence", "prerequisite"} <= set(pd.read_csv(out / "tables" / "relations.csv").kind)
    assert "Mathematics" in (out / "metadata.tsv").read_text(encoding="utf-8")


def test_markup_stays_text(walked):
    pages = {path: path.read_text(encoding="utf-8") for path in (walked[0] / "book").rglob("*.html")}
    assert any("&lt;img src=x" in page and "**b** $x$" in page for page in pages.values())
    assert [path.name for path, page in pages.items() if re.search(r"<img src=\"?x|<strong>b<", page)] == []


def test_formulas_stay_text(walked):
    cells = set()
    for path in walked[0].rglob("*.[ct]sv"):
        if "private" not in path.relative_to(walked[0]).parts:
            with path.open(encoding="utf-8", newline="") as file:
                cells |= {
                    cell
                    for row in csv.reader(file, "excel" if path.suffix == ".csv" else "excel-tab")
                    for cell in row
                }
    assert any(FORMULA in cell for cell in cells)
    assert [cell for cell in cells if cell.lstrip().startswith("=")] == []


def test_a_tiny_college(tmp_path):
    write_enrollments(tmp_path, students=500, courses=60)
    rows = pd.read_csv(
        tmp_path / "enrollments.csv", sep=";", skiprows=2, encoding="cp1252", dtype=str
    ).dropna(how="all")
    plain = {"student": rows.Emplid, "course": rows.SUBJECT + rows.CATALOG_NBR.str.strip()}
    pd.DataFrame(plain).to_csv(tmp_path / "enrollments.csv", index=False)
    shell("courseatlas init enrollments.csv", tmp_path)
    report, chapters = finish(tmp_path)
    assert "03 analogies: skipped" in report
    assert 5 in chapters and not chapters & {3, 6, 7, 8}


def test_enrollments_alone(tmp_path):
    write_enrollments(tmp_path, students=1000)
    shell("courseatlas init enrollments.csv", tmp_path)
    _, chapters = finish(tmp_path)
    assert {2, 5, 9} <= chapters and not chapters & {6, 7, 8}


def test_a_log_alone(tmp_path):
    write_moodle(tmp_path, learners=60)
    shell("courseatlas init logs_fall-2022_*.csv", tmp_path)
    report, chapters = finish(tmp_path)
    assert "07 activity and its n-grams: will run" in report and "07 the tree: skipped" in report
    assert not chapters & {2, 5, 8}
    assert list((tmp_path / "atlas" / "figures").glob("07_*"))
