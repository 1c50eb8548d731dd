"""The figures in docs/results.md that chapters 08 and 12 do not give. All are on OULAD.

python tests/benchmarks/bench_alerts.py speed         `score` for week 4, and then for week 5
python tests/benchmarks/bench_alerts.py background    the AUC with four roster columns
python tests/benchmarks/bench_alerts.py small         training on 113 learners of one earlier offering
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import gauged

from courseatlas.inputs.examples import locate, settings_path
from courseatlas.inputs.institution import open_institution
from courseatlas.learners.alerts import (
    alert_features,
    backtest,
    enough,
    inactivity,
    outcomes,
    predict_risk,
    stack,
)
from courseatlas.learners.cohorts import cohorts_at
from courseatlas.learners.metrics import auc, auc_estimate
from courseatlas.score import score_institution

TEST = [f"{letter * 3}-2014J" for letter in "ABCDEFG"]
COLUMNS = "background: [highest_education, num_of_prev_attempts, studied_credits, joined]\n"


def speed():
    offerings = [word for name in TEST for word in ("--offering", name)]
    open_institution("oulad").events(TEST, before=0, items=True)  # fills the cache of parsed files
    with tempfile.TemporaryDirectory() as folder:
        for week in (4, 5):
            words = ["score", "oulad", "--week", week, *offerings, "--out", Path(folder, f"{week}.csv")]
            print(f"week {week}: {gauged('-c', 'from courseatlas.cli import main; main()', *words)[0]:.1f} s")


def background():
    with tempfile.TemporaryDirectory() as folder:
        for file in locate("oulad")[1].iterdir():
            Path(folder, file.name).symlink_to(file)
        Path(folder, "with.yml").write_text(settings_path("oulad").read_text("utf-8") + COLUMNS, "utf-8")
        data = open_institution(Path(folder, "with.yml"), Path(folder))
        for week in (2, 4, 8, 10):
            risk = score_institution(data, week, TEST)[0].set_index(["offering", "learner"])["risk"]
            print(f"week {week}: AUC {auc_estimate(outcomes(data.roster)[risk.index], risk):.3f}")


def small(learners=113, draws=3):
    """Each earlier offering teaches, from a sample, and the 2014J offerings of the other courses are ranked."""
    data = open_institution("oulad")
    cohorts = cohorts_at(4, data.roster, data.events(before=28, items=True), data.submissions)
    features, at_risk, rows = stack(cohorts, alert_features), outcomes(data.roster), []
    for name in sorted(cohorts.keys() - set(TEST)):
        for draw in range(draws):
            past = features.loc[[name]].sample(learners, random_state=draw)
            if enough(known := at_risk[past.index]):
                trusted = backtest(past, known, data.offerings["course"], new_course=True).trusted
                present = features.loc[[other for other in TEST if other[:3] != name[:3]]]
                for _, risk in predict_risk(past, known, present, data.offerings).groupby("offering"):
                    truth = at_risk[risk.index]
                    rows.append((trusted, auc(truth, risk) - auc(truth, inactivity(present)[risk.index])))
    trusted, gain = pd.DataFrame(rows).to_numpy(float).T
    print(
        f"{len(gain)} lists, {trusted.mean():.0%} by the model. Had all been, the gain over the rule would be"
    )
    print(
        f"{gain.mean():+.3f} on average and {gain.min():+.3f} at worst; below zero in {np.mean(gain < 0):.0%}."
    )


if __name__ == "__main__":
    {"speed": speed, "background": background, "small": small}[sys.argv[1]]()
