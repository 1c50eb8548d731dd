"""The uses of the map, on the folder of a finished run."""

import logging
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from courseatlas import AtlasError, companions
from courseatlas.advising.articulation import FEWEST_KNOWN, equivalents
from courseatlas.advising.next_courses import Recommender
from courseatlas.advising.substitutes import Likeness
from courseatlas.courses.layout import among_neighbors
from courseatlas.courses.space import TIE, top
from courseatlas.courses.text import TextIndex
from courseatlas.courses.validation import equivalences
from courseatlas.inputs.histories import read_histories, read_table
from courseatlas.inputs.settings import Settings, Source
from courseatlas.results import Run

log = logging.getLogger(__name__)


def saved(run: Run, chapter: int, name: str, needs: str) -> Any:
    if (value := run.load(chapter, name)) is None:
        raise AtlasError(f"{run.folder.root} has no {name}: that needs {needs}.")
    return value


def recommender(folder: str | Path) -> Recommender:
    """Train on all of a run's enrollments. Ask the result for `next_courses`, or to `advise` many."""
    run = Run(folder)
    rows, settings = saved(run, 1, "enrollments", "an enrollments table"), run.summary["settings"]
    if rows.term.nunique() < 2:
        raise AtlasError("Suggesting next courses needs enrollments from two terms or more.")
    calendar = not settings["term_is_position"]
    relations, titles = run.load(1, "relations") if calendar else None, run.load(1, "courses").title
    return Recommender(rows, calendar, relations, seed=settings["seed"], titles=titles)


def advise(folder: str | Path, histories: str | Path, k: int = 10) -> pd.DataFrame:
    """Rows of student, rank, course and title, for a file of transcripts."""
    run = Run(folder)
    courses = saved(run, 1, "courses", "an enrollments table").index
    settings = Settings.model_validate(run.summary["settings"] | {"enrollments": str(histories)})
    rows = read_histories(Path(histories), settings, courses, run.load(1, "grades") or [])
    if rows.course.notna().any() and not rows.course.isin([*courses, *run.catalog.index]).any():
        raise AtlasError(
            f"No course in {Path(histories).name} is one of this run's. "
            f"It has ids like {rows.course.dropna().iloc[0]!r}, and the run like {courses[0]!r}."
        )
    return recommender(folder).advise(rows, k)


def place(folder: str | Path, text: str, k: int = 10) -> pd.Series:
    """The k courses whose words are nearest to a paragraph. `attrs` has its x and y on the map."""
    run = Run(folder)
    if not run.has("tables/catalog.csv"):
        raise AtlasError(
            f"{run.folder.root} has no tables/catalog.csv: that needs a catalog, and chapter 13."
        )
    if k < 1:
        raise AtlasError("Ask for one course or more.")
    catalog = run.catalog
    cosines = TextIndex(catalog, language=run.summary["settings"]["language"]).cosines(text)
    if not cosines.any():
        raise AtlasError("That text shares no word with the catalog. Describe the course's content.")
    nearest = top(cosines[None], max(k, 10), TIE)
    points = catalog[["x", "y"]].to_numpy(float)
    spot = among_neighbors(points, nearest[:, :10], cosines[nearest[:, :10]])[0]
    found = pd.Series(cosines[nearest[0]], catalog.index[nearest[0]], float, "score").head(k)
    found = found[found > 0]
    found.attrs = dict(zip("xy", np.round(spot, 3).tolist(), strict=True))
    return found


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
    run = Run(folder)
    chapter = 13 if run.ran(13) and run.load(13, "space") is not None else 9
    return saved(run, chapter, "overlaps", "an enrollments table, or a catalog with descriptions")


def course_load(folder: str | Path) -> pd.DataFrame:
    return saved(Run(folder), 9, "course_load", "departments, and a major column in the enrollments")


def brief(folder: str | Path, department: str) -> str:
    """A department's page, as HTML."""
    run = Run(folder)
    run.load(1, "courses")  # it says so if private/ is gone
    briefs = companions.briefs(
        run.summary["settings"], lambda chapter, name: run.load(chapter, name) if run.ran(chapter) else None
    )
    if briefs is None:
        raise AtlasError(f"{run.folder.root} has no briefs: they need a map, and departments.")
    pages = briefs.set_index("department").html.drop("")
    if department not in pages:
        raise AtlasError(f"There is no department {department!r}. There are: {', '.join(pages.index)}.")
    return pages[department]


def known_pairs(path: Path) -> pd.DataFrame:
    if not path.is_file():
        raise AtlasError(f"There is no file {path}. It should list known pairs, as course_a and course_b.")
    source = Source.model_validate({"file": path.name, "constants": {"kind": "equivalent"}})
    return read_table("relations", ["kind", "course_a", "course_b"], source, path)


def check_known(pairs: pd.DataFrame, name: str, ids: dict[str, pd.Index]) -> None:
    """Real agreements name courses that a run lacks. Such pairs are known, but cannot guide."""
    found = {side: pairs[f"course_{side}"].isin(ids[side]) for side in "ab"}
    usable = pairs[found["a"] & found["b"]].drop_duplicates(["course_a", "course_b"])
    summary = f"{len(usable)} of the {len(pairs)} pairs in {name} name a course of each run"
    for side, present in found.items():
        if not present.all():
            summary += (
                f"; course_{side} {pairs[f'course_{side}'][~present].iloc[0]!r} is not in run {side.upper()}"
            )
    if usable.empty:
        raise AtlasError(f"{summary}. Run A's courses go in course_a.")
    if not (found["a"] & found["b"]).all():
        log.warning("%s. The other pairs are not used.", summary)


def articulate(
    run_a: str | Path, run_b: str | Path, known: str | Path | None = None, k: int = 5
) -> pd.DataFrame:
    """For each course of A that is in no known pair, B's k likeliest equivalents. Reads nothing private."""
    a, b = Run(run_a), Run(run_b)
    if k < 1:
        raise AtlasError("Ask for one candidate or more.")
    index = TextIndex(a.catalog, b.catalog, language=a.summary.get("settings", {}).get("language", "english"))
    pairs = known_pairs(Path(known)) if known else pd.DataFrame(columns=["course_a", "course_b"])
    if known:
        check_known(pairs, Path(known).name, {"a": a.catalog.index, "b": b.catalog.index})
    spaces = (a.space, b.space) if a.has("vectors.tsv") and b.has("vectors.tsv") else None
    ranked = equivalents(index, spaces, pairs, k)
    if ranked.empty and not a.catalog.index.isin(pairs.course_a).all():
        advice = f"Give {FEWEST_KNOWN} known pairs or more" if spaces else "Both need titles or descriptions"
        raise AtlasError(f"The two runs share no words to match their courses by. {advice}.")
    for side, run in {"a": a, "b": b}.items():
        ranked[f"title_{side}"] = ranked[f"course_{side}"].map(run.catalog.title)
    return ranked[["course_a", "title_a", "rank", "course_b", "title_b", "cosine", "text"]].round(3)
