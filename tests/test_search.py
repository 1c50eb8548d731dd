import multiprocessing
import time

import numpy as np
import pandas as pd
import pytest

from courseatlas.courses.embedding import DEFAULT, Recipe
from courseatlas.courses.search import Trial, comparable, draw_recipe, fit_trial, leaderboard, search
from courseatlas.courses.validation import validation_sets
from courseatlas.stored import Checkpoints

PAIRS = [("equivalent", f"{g}0", f"{g}1") for g in "ABCD"] + [
    ("cross_listed", f"{g}2", f"{g}3") for g in "ABCD"
]
SETS = validation_sets(pd.DataFrame(PAIRS, columns=["kind", "course_a", "course_b"]), seed=0)
TRIALS = [Trial(Recipe(trainer, size=size)) for trainer in ("gensim", "counts") for size in range(4, 14)]


@pytest.fixture(scope="module")
def undisturbed(guilds):
    return search(TRIALS, guilds, SETS, {})


def same(a, b):
    return list(a) == list(b) and all(a[trial].equals(b[trial]) for trial in a)


def test_recipes_cover_the_papers_ranges():
    rng = np.random.default_rng(0)
    drawn = pd.DataFrame([draw_recipe(rng, "gensim") for _ in range(3000)])
    assert drawn[["size", "window"]].agg(["min", "max"]).to_numpy().tolist() == [[2, 1], [300, 32]]
    assert drawn.groupby(["architecture", "softmax", drawn.negative > 0]).ngroups == 6


@pytest.mark.parametrize(("treatment", "merged"), [("none", 0), ("half", 2), ("all", 4)])
def test_a_collapsed_set_shares_a_vector_and_is_not_scored(guilds, treatment, merged):
    trial = Trial(DEFAULT, treatment)
    space = fit_trial(trial, guilds, SETS)
    assert len(space.courses) == 40
    assert sum(np.array_equal(space[f"{g}2"], space[f"{g}3"]) for g in "ABCD") == merged
    assert len(search([trial], guilds, SETS, {})[trial]) == 8 - merged


def test_an_equivalence_that_collapsing_would_solve_is_no_judge():
    pairs = pd.DataFrame([*PAIRS, ("equivalent", "A2", "A3")], columns=["kind", "course_a", "course_b"])
    sets = comparable(validation_sets(pairs, seed=0))
    assert sorted(sets.course[sets.kind == "equivalent"].str[1].unique()) == ["0", "1"]


def test_the_leaderboard_breaks_ties_by_mrr_and_reads_only_the_judges():
    scores = {
        TRIALS[0]: pd.DataFrame({"rank": [2, 2, 1], "mrr": [0.5, 0.4, 1]}),
        TRIALS[1]: pd.DataFrame({"rank": [2, 2, 90], "mrr": [0.5, 0.5, 0]}),
        TRIALS[2]: pd.DataFrame({"rank": [3, 3, 1], "mrr": [0.9, 0.9, 1]}),
    }
    assert leaderboard(scores, pd.Index([0, 1])).trial.tolist() == [TRIALS[1], TRIALS[0], TRIALS[2]]


@pytest.mark.slow
def test_a_killed_search_resumes_with_the_same_result(guilds, undisturbed, tmp_path):
    fits = Checkpoints(tmp_path / "fits")
    process = multiprocessing.get_context("spawn").Process(target=search, args=(TRIALS, guilds, SETS, fits))
    process.start()
    while process.is_alive() and len(list(fits.folder.glob("*.parquet"))) < 3:
        time.sleep(0.005)
    process.kill()
    process.join()
    kept, reports = len(list(fits.folder.glob("*.parquet"))), []
    resumed = search(TRIALS, guilds, SETS, fits, progress=lambda done, total: reports.append(done))
    assert 3 <= kept < len(TRIALS)
    assert reports == [0, *range(kept + 1, len(TRIALS) + 1)]
    assert same(resumed, undisturbed)


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_local_result(guilds, undisturbed):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with distributed.LocalCluster(**options) as cluster:
        victim = cluster.workers[0].process.process._process

        def kill_midway(done, total):
            if done == 3:
                victim.kill()

        scores = search(TRIALS, guilds, SETS, {}, cluster.scheduler_address, kill_midway)
        assert victim.exitcode not in (None, 0)
    assert same(scores, undisturbed)
