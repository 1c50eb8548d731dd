"""Every chapter, with a group under the privacy threshold planted wherever a chapter could feature one."""

import io

import numpy as np
import pandas as pd
import pytest
import yaml
from folders import public
from PIL import Image

from courseatlas.inputs.simulated_log import simulate_log
from courseatlas.inputs.simulator import campus_catalog, simulate
from courseatlas.results import Run
from courseatlas.run import run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::sphinx.deprecation.RemovedInSphinx11Warning"),
]


def write(folder, tables, **settings):
    for name, rows in tables.items():
        rows.to_csv(folder / f"{name}.csv", index=False)
    (folder / "i.yml").write_text(yaml.safe_dump({name: f"{name}.csv" for name in tables} | settings))
    return str(folder / "i.yml")


def with_a_class_of_one(log):
    """It follows an offering of its course with almost no activity, which is the drift that chapter 07 looks for."""
    log = {
        name: rows.astype(dict.fromkeys(rows.select_dtypes("category"), str)) for name, rows in log.items()
    }
    first = log["offerings"].iloc[[0]]
    learner = log["events"].query("offering == @first.offering.item()").learner.mode()[0]
    for name, rows in log.items():
        own = (
            first
            if name == "offerings"
            else rows[(rows.learner == learner) & (rows.offering == first.offering.item())]
        )
        log[name] = pd.concat([rows, own.assign(offering="ZQ offering")], ignore_index=True)
    return log


def test_no_chapter_names_a_small_group(tmp_path, out):
    catalog, relations = campus_catalog()
    rows = simulate(catalog, relations, 1200).astype(str)
    few = rows.student.isin(rows.student.unique()[:3])
    rows.loc[few, "major"] = "ZQ major"
    rows = pd.concat(
        [rows, rows[few].drop_duplicates("student").assign(course="ZQ 1", status="enrolled", kind="lecture")]
    )
    log = with_a_class_of_one(simulate_log(learners=260))
    log["outcomes"].loc[:2, "study_mode"] = log["outcomes"].loc[
        log["outcomes"].index[-9:-6], "study_mode"
    ] = "ZQ mode"
    busy = log["events"].groupby("offering").head(1).assign(resource="ZQ resource", day=3, count=10**6)
    log["events"] = pd.concat([log["events"].assign(count=log["events"].get("count", 1)), busy])
    tables = {"enrollments": rows, "catalog": catalog.reset_index(), "relations": relations, **log}
    options = {
        "target": {"at_risk": ["Fail", "Withdrawn"]},
        "audit_groups": ["study_mode"],
        "rules": {"min_students": 1},
    }
    run(write(tmp_path, tables, **options), out, "quick")
    assert {result["chapter"] for result in Run(out).summary["results"].values()} == {
        *range(2, 10),
        11,
        12,
        13,
    }
    text = {name: content for name, content in public(out).items() if not name.startswith("book/_static")}
    assert [name for name, content in text.items() if b"ZQ " in content and not name.endswith(".png")] == []


def test_chapter_07_neither_features_nor_draws_a_class_of_one(tmp_path, out):
    figures = []
    for planted in (False, True):
        log = simulate_log(learners=60)
        events = (with_a_class_of_one(log) if planted else log)["events"]
        run(write(tmp_path, {"events": events}), out, "quick", [7], book=False)
        assert b"ZQ offering" not in b"".join(public(out).values())
        figures.append(np.asarray(Image.open(io.BytesIO(public(out)["figures/07_accesses.png"]))))
    assert np.array_equal(*figures)
    run(write(tmp_path, {"events": events[events.offering == "ZQ offering"]}), out, "quick", [7], book=False)
    assert b"No offering has 10 learners" in public(out)["notebooks/07_mooc_ngram_prediction.ipynb"]
    assert not list(out.glob("figures/*"))


def test_courses_of_two_students_are_not_mapped(tmp_path, out):
    rows = pd.DataFrame(
        [(student, f"ZQ {n}") for student in "ab" for n in range(12)], columns=["student", "course"]
    )
    run(write(tmp_path, {"enrollments": rows}, rules={"min_students": 1}), out, "quick", [1, 2], book=False)
    assert b"ZQ " not in b"".join(public(out).values()) and "vectors.tsv" not in public(out)
