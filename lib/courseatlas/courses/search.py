"""Fit many recipes, score each on the same sets, and keep what is finished."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from courseatlas.cluster import connect
from courseatlas.courses.embedding import COLD_STEPS, Recipe, train
from courseatlas.courses.sequences import collapse
from courseatlas.courses.space import Space
from courseatlas.courses.validation import score_sets

TREATMENTS = ["none", "half", "all"]


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    treatment: str = "none"  # how many of the cross-listed sets become one course each
    seed: int = 0
    rows: int | None = None  # train on a sample of students with about this many enrollments


def draw_recipe(rng: np.random.Generator, trainer: str, architecture: str | None = None) -> Recipe:
    """At random from the paper's ranges. Those of `negative` and `sample` are ours."""
    softmax, sampling = (0, 1) if trainer == "counts" else [(0, 1), (1, 0), (1, 1)][rng.integers(3)]
    drawn: dict[str, Any] = {
        "trainer": trainer,
        "architecture": architecture or ["skip-gram", "CBOW"][rng.integers(2)],
        "size": int(rng.integers(2, 301)),
        "window": int(rng.integers(1, 33)),
        "negative": sampling * int(rng.integers(1, 21)),
        "sample": float(f"{10 ** rng.uniform(-4, -2):.1e}"),
    }
    return Recipe(softmax=bool(softmax), **drawn)


def with_steps(recipe: Recipe, rng: np.random.Generator, courses: int) -> Recipe:
    """A start and a stop for training from counts: up to 80 steps, and fewer where each step is costly."""
    affordable = int(2e10 / (courses**2 * recipe.size))
    cold = bool(rng.integers(2))
    fewest = COLD_STEPS if cold else recipe.steps
    return replace(recipe, cold=cold, steps=max(fewest, min(int(rng.choice([5, 20, 80])), affordable)))


def merged_ids(sets: pd.DataFrame, treatment: str) -> pd.Series:
    """The id that each collapsed course takes: that of the first course in its set."""
    listed = sets[sets.kind == "cross_listed"]
    listed = listed[{"none": listed.set < 0, "half": listed.set % 2 == 1, "all": listed.set >= 0}[treatment]]
    return listed.groupby("set").course.transform("first").set_axis(listed.course)


def comparable(sets: pd.DataFrame) -> pd.DataFrame:
    """Without the equivalence sets that collapsing would solve for free, by merging two of their members."""
    equivalent = sets[sets.kind == "equivalent"]
    merged = equivalent.assign(course=equivalent.course.replace(merged_ids(sets, "all").to_dict()))
    return sets[~sets.set.isin(merged.set[merged.duplicated(["set", "course"])])]


def sample_students(enrollments: pd.DataFrame, rows: int | None, seed: int) -> pd.DataFrame:
    if rows is None or rows >= len(enrollments):
        return enrollments
    chance = np.random.default_rng(seed).random(enrollments.student.max() + 1)
    return enrollments[chance[enrollments.student] < rows / len(enrollments)]


def fit_trial(trial: Trial, enrollments: pd.DataFrame, sets: pd.DataFrame, workers: int = 0) -> Space:
    """Collapsed courses share a vector, so that every treatment ranks the same candidates."""
    courses = enrollments.course.cat.categories.rename("course")
    merged = merged_ids(sets, trial.treatment)
    rows = collapse(sample_students(enrollments, trial.rows, trial.seed), merged)
    space = train(rows, trial.recipe, trial.seed, workers)
    return Space(courses, space.vectors[space.rows(merged.get(course, course) for course in courses)])


def score_trial(trial: Trial, data: tuple[pd.DataFrame, pd.DataFrame]) -> tuple[Trial, pd.DataFrame]:
    enrollments, sets = data
    collapsed = (sets.kind == "cross_listed") & sets.course.isin(merged_ids(sets, trial.treatment).index)
    with threadpool_limits(1):
        return trial, score_sets(fit_trial(trial, enrollments, sets, workers=1), sets[~collapsed])


def on_this_machine(trials: list[Trial], data: tuple) -> Iterator[tuple[Trial, pd.DataFrame]]:
    # Both trainers release the GIL for most of their work; processes repay their start only in a long search.
    parallel = Parallel(
        -1, prefer="processes" if len(trials) > 100 else "threads", return_as="generator_unordered"
    )
    with threadpool_limits(1), redirect_stderr(io.StringIO()):
        yield from parallel(delayed(score_trial)(trial, data) for trial in trials)


def on_cluster(trials: list[Trial], data: tuple, scheduler: str) -> Iterator[tuple[Trial, pd.DataFrame]]:
    with connect(scheduler) as client, warnings.catch_warnings(action="ignore", category=UserWarning):
        from distributed import as_completed

        # A task, not scattered data: the scheduler can then make it again if its worker dies.
        shared = client.submit(lambda: data, pure=False)
        futures = [client.submit(score_trial, trial, shared, pure=False) for trial in trials]
        yield from (future.result() for future in as_completed(futures, loop=client.loop))


def search(
    trials: list[Trial],
    enrollments: pd.DataFrame,
    sets: pd.DataFrame,
    finished: Any,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[Trial, pd.DataFrame]:
    """Each trial's scores per set. `finished` is like a dict; a trial found there is not fitted again."""
    data = enrollments, sets
    content = [pd.util.hash_pandas_object(table, index=False).sum() for table in data]
    keys = {trial: repr((trial, content)) for trial in trials}
    pending = [trial for trial, key in keys.items() if finished.get(key) is None]
    pending.sort(key=lambda trial: trial.recipe.trainer != "gensim")  # the slow ones first
    progress(0, len(keys))
    fitted = on_cluster(pending, data, scheduler) if scheduler and pending else on_this_machine(pending, data)
    for done, (trial, scores) in enumerate(fitted, len(keys) - len(pending) + 1):
        finished[keys[trial]] = scores
        progress(done, len(keys))
    return {trial: finished.get(key) for trial, key in keys.items()}


def leaderboard(scores: dict[Trial, pd.DataFrame], judges: pd.Index) -> pd.DataFrame:
    """The trials that could be scored on all these sets, best first: by median rank, then reciprocal rank."""
    rows = [
        {"trial": trial, "treatment": trial.treatment, **asdict(trial.recipe)}
        | {"rank": by_set["rank"][judges].median(), "mrr": by_set.mrr[judges].mean()}
        for trial, by_set in scores.items()
        if judges.isin(by_set.index).all()
    ]
    return pd.DataFrame(rows).sort_values(["rank", "mrr"], ascending=[True, False], ignore_index=True)
