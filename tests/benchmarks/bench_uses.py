"""The figures in docs/results.md.

python tests/benchmarks/bench_uses.py INSTITUTION [validation]    next courses, two halves
python tests/benchmarks/bench_uses.py campuses                    two campuses with different catalogs
python tests/benchmarks/bench_uses.py scale                       time and memory at 20,000 courses
"""

import sys
import time

import numpy as np
import pandas as pd
from harness import gauged, lift, load

from courseatlas.advising.next_courses import Recommender
from courseatlas.advising.substitutes import Likeness
from courseatlas.courses.sequences import describe_courses, numbered
from courseatlas.courses.space import Space
from courseatlas.courses.views import BELONGS_WITH, blend, learn_views
from courseatlas.inputs.cleaning import Rules, clean
from courseatlas.inputs.institution import open_institution
from courseatlas.inputs.simulator import campus_catalog, enlarge, simulate
from courseatlas.intervals import bootstrap
from courseatlas.publishing.briefs import brief_pages

hold_out, recall, trial = (lift(9, name) for name in ("hold_out", "recall", "trial"))


def book_space(rows):
    return blend(learn_views(rows), BELONGS_WITH)


def report(title, scores, baseline):
    print(f"\n{title} (n = {len(scores):,})")
    for name, column in scores.items():
        ratio = column.mean() / scores[baseline].mean()
        print(f"  {name:18} {bootstrap(column):.3f}  {ratio:.2f}x {baseline}")


def report_trials(title, trials):
    means = pd.DataFrame([found.mean() for found in trials])
    print(f"\n{title}: recall at 5, mean and range over {len(means)} draws")
    for name, column in means.items():
        ratio = column.mean() / means.Procrustes.mean()
        print(f"  {name:18} {column.mean():.3f} ({column.min():.3f} to {column.max():.3f})  {ratio:.2f}x")


def one_institution(name, split="test"):
    data, (rows, _) = open_institution(name), load(name)
    settings, courses = data.settings, describe_courses(rows, data.catalog, 10)
    calendar = not settings.term_is_position
    past, histories, answers = hold_out(rows, calendar, split=split)
    if len(answers):
        kept = data.relations.course_a.isin(courses.index) & data.relations.course_b.isin(courses.index)
        start = time.process_time()
        model = Recommender(past, calendar, data.relations[kept] if calendar else None)
        found = recall(model.suggest(histories, baselines=True), answers)
        report(f"Next courses, recall at 10, {time.process_time() - start:.0f} CPU s", found, "popularity")

    def halves(seed):
        half = np.random.default_rng(seed).random(rows.student.max() + 1)[rows.student] < 0.5
        return trial(book_space(rows[half]), book_space(rows[~half]), seed=seed)

    report_trials("Two halves, 10% known", map(halves, range(5)))


def campuses():
    """Each campus keeps its own 80% of the catalog, and draws its own requirements and popular courses."""
    catalog, relations = campus_catalog()

    def campus(seed):
        own = catalog.sample(frac=0.8, random_state=seed).sort_index()
        space = book_space(numbered(clean(simulate(own, relations, seed=seed), own, Rules())[0]))
        # "Topic #1" here has nothing to do with "Topic #1" there.
        return Space(space.courses.str.replace("#", f"#{seed}-"), space.vectors)

    pairs = [(campus(2 * draw), campus(2 * draw + 1)) for draw in range(5)]
    print(
        "Courses:",
        [(len(a.courses), len(b.courses), len(a.courses.intersection(b.courses))) for a, b in pairs],
    )
    for share in (0.1, 0.3):
        trials = [trial(a, b, share, seed) for seed, (a, b) in enumerate(pairs)]
        report_trials(f"Two campuses, {share:.0%} of common courses known", trials)


def at_scale(size=20_000, students=60_000):
    """Made-up enrollments, in which students stay within a stretch of the catalog. Only the cost is of use."""
    rng, (catalog, relations) = np.random.default_rng(0), enlarge(*campus_catalog(), size)
    student, term = np.indices((students, 4, 4))[:2].reshape(2, -1)
    course = (rng.integers(size, size=students)[student] + rng.integers(40, size=len(student))) % size
    rows = pd.DataFrame({"student": student, "term": term})
    rows = rows.assign(course=pd.Categorical.from_codes(course, catalog.index)).drop_duplicates()
    courses = describe_courses(rows, catalog, 10)
    courses["department"] = (np.arange(size) // 100).astype(str)
    sets = pd.DataFrame({"set": [0, 0], "course": courses.index[:2]})

    def step(name, work):
        start, result = time.process_time(), work()
        print(f"{name:14} {time.process_time() - start:5.0f} CPU s")
        return result

    space = step("vectors", lambda: book_space(rows))
    step(
        "next courses",
        lambda: Recommender(rows, True, relations, examples=3000).next_courses(courses.index[:1]),
    )
    likeness = step("text", lambda: Likeness(space, rows, courses, "english"))
    overlaps = step("overlap", lambda: likeness.overlaps((1, 1, -3), sets, relations))
    step("transfer", lambda: trial(space, space))
    points, edition = (
        pd.DataFrame(rng.random((size, 2)), courses.index, ["x", "y"]),
        {"name": "", "simulated": 1},
    )
    name = f"{courses.department.nunique()} briefs"
    step(name, lambda: brief_pages(edition, courses, space, points, None, overlaps))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["campuses"]:
            campuses()
        case ["scale"]:
            print(f"Peak memory: {gauged(__file__, 'scale-child')[1]:.1f} GB")
        case ["scale-child"]:
            at_scale()
        case arguments:
            one_institution(*arguments or ["campus"])
