"""Which chapters an institution's tables can support. `run`, `check` and the chapters all go by this."""

from courseatlas.inputs.cleaning import FEWEST_COURSES
from courseatlas.inputs.institution import Institution
from courseatlas.thresholds import ANALOGY_KINDS, DESCRIPTIONS

MOST_LISTED = 25_000  # for a map from a catalog alone
ENROLLMENTS = "an enrollments table, with ten courses at the privacy threshold or above"


def lacking(data: Institution) -> dict[int, str]:
    """For each chapter that cannot run, what it needs. One that can may still find too little to go on."""
    courses, relations, catalog = data.has_courses, data.relations, data.catalog
    kinds = {} if relations is None else relations["kind"].value_counts().to_dict()
    described = 0 if catalog is None else catalog["description"].replace("", None).nunique()
    listed = len(catalog) if catalog is not None and data.has_catalog else 0
    calendar = len(set(data.term_names.values())) > 1 and not data.settings.term_is_position
    graded = courses and any("grade" in part["fields"] for part in data.stored["enrollments"].parts.values())
    has_analogies = any(kinds.get(kind, 0) >= 2 for kind in ANALOGY_KINDS)
    needs = [
        # Chapter 01 also writes the relations that a catalog states.
        ([1], courses or data.relations_derived, ENROLLMENTS),
        ([2, 3, 4, 5, 6, 9], courses, ENROLLMENTS),
        ([3], has_analogies, "relations that state two sequence, rigor, honors, online or topical pairs"),
        ([6], described >= DESCRIPTIONS, f"a catalog that describes {DESCRIPTIONS} courses or more"),
        ([7, 8, 12], data.has_events, "an events table: a learning platform's log"),
        ([8, 12], "outcomes" in data.stored, "an outcomes table: who was enrolled, and how it ended"),
        (
            [11],
            graded or (courses and calendar) or kinds.get("prerequisite"),
            "enrollments with grades or calendar terms, or a catalog that states prerequisites",
        ),
        (
            [13],
            listed and (courses or FEWEST_COURSES <= listed <= MOST_LISTED),
            f"a catalog of {FEWEST_COURSES} to {MOST_LISTED:,} courses",
        ),
    ]
    return {
        number: f"It needs {what}." for numbers, met, what in reversed(needs) for number in numbers if not met
    }
