"""Ranges for the results that the stored notebooks do not pin, since they vary a little between machines."""

import json

import pandas as pd
import pytest


@pytest.fixture
def results(campus_run):
    return json.loads((campus_run / "summary.json").read_text("utf-8"))["results"]


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("map_fidelity", 0.45, 0.9),
        ("subject_accuracy", 0.78, 0.95),
        ("subject_majority", 0.02, 0.1),
        ("attribute_accuracy", 0.7, 0.98),
        ("words_precision", 0.04, 0.2),
    ],
)
def test_scores_on_the_campus(results, name, low, high):
    assert low < results[name]["value"] < high


@pytest.mark.parametrize("name", ["analogy", "subject", "lower_division", "words", "substitute"])
def test_planted_structure_beats_its_baseline(results, name):
    assert results[f"{name}_gain"]["low"] > 0


def test_the_exported_equations_give_the_recorded_accuracy(campus_run, results):
    equations = pd.read_csv(campus_run / "tables" / "analogies.csv")
    assert list(equations.columns) == ["kind", "a", "b", "c", "expected", "rank"]
    assert set(equations.kind) == {"sequence", "rigor", "honors", "online", "topical"}
    assert (equations["rank"] == 1).mean() == pytest.approx(results["analogy_accuracy"]["value"], abs=1e-4)
