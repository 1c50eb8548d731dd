"""Chapter 09's uses of the map, on the folder of a finished run."""

import logging
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pandas as pd

from courseatlas import AtlasError
from courseatlas.advising.articulation import candidates
from courseatlas.advising.next_courses import Recommender
from courseatlas.advising.substitutes import Likeness
from courseatlas.courses.validation import equivalences
from courseatlas.inputs.files import reading
from courseatlas.inputs.parsing import batches
from courseatlas.inputs.settings import Source
from courseatlas.inputs.tables import TableFile
from courseatlas.results import Run

FEWEST_KNOWN = 5


def saved(run: Run, chapter: int, name: str, needs: str) -> Any:
    if (value := run.load(chapter, name)) is None:
        raise AtlasError(f"{run.folder.root} has no {name}: that needs {needs}.")
    return value


def recommender(folder: str | Path) -> Recommender:
    """Train on all of a run's enrollments. Ask the result for `next_courses`."""
    run = Run(folder)
    rows, settings = saved(run, 1, "enrollments", "an enrollments table"), run.summary["settings"]
    if rows.term.nunique() < 2:
        raise AtlasError("Suggesting next courses needs enrollments from two terms or more.")
    calendar = not settings["term_is_position"]
    return Recommender(rows, calendar, run.load(1, "relations") if calendar else None, seed=settings["seed"])


def substitutes(folder: str | Path, course: str, k: int = 10) -> pd.Series:
    """The k courses that could best replace this one, with their scores, best first."""
    run = Run(folder)
    rows, courses = (saved(run, 1, name, "an enrollments table") for name in ("enrollments", "courses"))
    if course not in courses.index:
        close = get_close_matches(str(course), courses.index, n=1, cutoff=0.8)
        advice = f"Did you mean {close[0]!r}?" if close else "It may have had too few students."
        raise AtlasError(f"This run has no course {course!r}. {advice}")
    if k < 1:
        raise AtlasError("Ask for one substitute or more.")
    roles, settings = saved(run, 2, "roles", "a new run of the book"), run.summary["settings"]
    language = None if settings["equivalence_from_text"] else settings["language"]
    likeness = Likeness(roles, rows, courses, language)
    weights = likeness.choose(equivalences(run.load(2, "sets")).query("split == 'validation'"))
    return likeness.substitutes(course, weights[likeness.methods[-1]], k)


def overlaps(folder: str | Path) -> pd.DataFrame:
    return saved(Run(folder), 9, "overlaps", "an enrollments table")


def course_load(folder: str | Path) -> pd.DataFrame:
    return saved(Run(folder), 9, "course_load", "departments, and a major column in the enrollments")


def brief(folder: str | Path, department: str) -> str:
    """A department's page, as HTML."""
    pages = saved(Run(folder), 9, "briefs", "departments").set_index("department").html.drop("")
    if department not in pages:
        raise AtlasError(f"There is no department {department!r}. There are: {', '.join(pages.index)}.")
    return pages[department]


def known_pairs(path: Path) -> pd.DataFrame:
    if not path.is_file():
        raise AtlasError(f"There is no file {path}. It should list known pairs, as course_a and course_b.")
    source = Source.model_validate({"file": path.name, "constants": {"kind": "equivalent"}})
    with reading(path):
        file = TableFile("relations", ["kind", "course_a", "course_b"], source, path)
        parts = [batch.to_pandas().astype(str) for batch in batches(file)]
    return pd.concat(parts) if parts else pd.DataFrame(columns=["course_a", "course_b"])


def articulate(run_a: str | Path, run_b: str | Path, known: str | Path, k: int = 5) -> pd.DataFrame:
    """For each course of A that is in no known pair, B's k likeliest equivalents. Reads nothing private."""
    runs, pairs = {"a": Run(run_a), "b": Run(run_b)}, known_pairs(Path(known))
    if k < 1:
        raise AtlasError("Ask for one candidate or more.")
    # Real agreements name courses that were too small for a vector. Such pairs are known, but cannot guide.
    found = {side: pairs[f"course_{side}"].isin(run.space.courses) for side, run in runs.items()}
    usable = pairs[found["a"] & found["b"]].drop_duplicates(["course_a", "course_b"])
    summary = f"{len(usable)} of the {len(pairs)} pairs in {Path(known).name} name a course of each run"
    for side, present in found.items():
        if not present.all():
            summary += (
                f"; course_{side} {pairs[f'course_{side}'][~present].iloc[0]!r} is not in run {side.upper()}"
            )
    if len(usable) < FEWEST_KNOWN:
        raise AtlasError(f"{summary}. At least {FEWEST_KNOWN} are needed, with run A's courses in course_a.")
    if not (found["a"] & found["b"]).all():
        logging.getLogger(__name__).warning("%s. The other pairs are not used.", summary)
    ranked = candidates(runs["a"].space, runs["b"].space, usable, k)
    for side, run in runs.items():
        ranked[f"title_{side}"] = ranked[f"course_{side}"].map(run.courses.title)
    ranked = ranked[~ranked.course_a.isin(pairs.course_a)].astype({"cosine": float}).round(3)
    return ranked[["course_a", "title_a", "rank", "course_b", "title_b", "cosine"]].reset_index(drop=True)
