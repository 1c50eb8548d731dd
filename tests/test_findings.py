"""What the book claims: verdicts on the papers, and nothing recommended from noise."""

import numpy as np
import pandas as pd
import pytest
from chapters import lift

from courseatlas import uses
from courseatlas.inputs.simulator import campus_catalog
from courseatlas.intervals import Estimate
from courseatlas.results import Run
from courseatlas.run import run

Claim, verdict = lift(10, "Claim"), lift(10, "verdict", "Claim")
WIN, LOSS, TIE = Estimate(0.2, 0.1, 0.3), Estimate(-0.2, -0.3, -0.1), Estimate(0.1, -0.1, 0.3)


@pytest.mark.parametrize(
    ("claim", "estimates", "expected"),
    [
        (Claim("direction"), [WIN, WIN, TIE], "holds"),
        (Claim("direction"), [WIN, TIE, TIE], "undecided"),
        (Claim("direction"), [WIN, WIN, LOSS], "undecided"),
        (Claim("direction"), [LOSS, LOSS, TIE], "does not hold"),
        (Claim("direction"), [], "not tested"),
        (Claim("direction", differs="Another task."), [LOSS], "measured differently here"),
        (Claim("level", 0.8, "Other data."), [WIN], "measured differently here"),
        (Claim("level", 0.11, "Other data."), [WIN], "holds"),
    ],
)
def test_verdicts(claim, estimates, expected):
    assert verdict(claim, estimates) == expected


@pytest.mark.slow
@pytest.mark.parametrize("students", [64, 1500])
def test_nothing_is_recommended_from_random_enrollments(tmp_path, students):
    """The catalog and its relations are meaningful, but students pick courses blindly."""
    (catalog, relations), rng = campus_catalog(), np.random.default_rng(0)
    offered = catalog.index[: 120 if students == 64 else 400]
    rows = [
        (student, place // 10, course)
        for student in range(students)
        for place, course in enumerate(rng.choice(offered, 50 if students == 64 else 20, replace=False))
    ]
    pd.DataFrame(rows, columns=["student", "term", "course"]).to_csv(tmp_path / "rows.csv", index=False)
    catalog.to_csv(tmp_path / "catalog.csv")
    relations.to_csv(tmp_path / "relations.csv", index=False)
    (tmp_path / "noise.yml").write_text(
        "enrollments: rows.csv\ncatalog: catalog.csv\nrelations: relations.csv\n"
    )
    out = tmp_path / "out"
    run(str(tmp_path / "noise.yml"), out, "quick", chapters=[1, 2, 3, 4, 5, 6, 9], book=False)

    findings = {finding["chapter"]: finding["text"] for finding in Run(out).summary["findings"]}
    assert "fail their test" in findings[2] and "fail here" in findings[3] and "fails here" in findings[6]
    assert 4 not in findings and Run(out).load(6, "topics") is None
    assert uses.overlaps(out).empty
    assert "Likely overlaps" not in uses.brief(out, Run(out).courses.department.iloc[0])


@pytest.mark.slow
def test_another_seed_keeps_the_books_neighbors(college, tmp_path):
    spaces = []
    for seed in (0, 1):
        (tmp_path / "seeded.yml").write_text(f"enrollments: rows.csv\nseed: {seed}\n")
        run(str(tmp_path / "seeded.yml"), tmp_path / str(seed), chapters=[1, 2], book=False)
        spaces.append(Run(tmp_path / str(seed)).space)
    assert np.array_equal(spaces[0].neighbors()[0], spaces[1].neighbors()[0])
