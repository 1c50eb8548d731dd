"""Sets of courses known to be alike, and how near a space puts them."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from courseatlas.courses.space import Space
from courseatlas.thresholds import TWIN_KINDS

FOLDS = 5


def components(pairs: pd.DataFrame) -> pd.Series:
    """Close pairs transitively: the number of each course's group."""
    codes, names = pd.factorize(pd.concat([pairs.course_a, pairs.course_b]), sort=True)
    graph = sparse.coo_array((np.ones(len(pairs)), tuple(codes.reshape(2, -1))), (len(names), len(names)))
    return pd.Series(connected_components(graph, directed=False)[1], index=pd.Index(names, name="course"))


def validation_sets(relations: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Rows of set, kind, split, fold and course. Sets that share a course share a fold; fold 0 is the test."""
    pairs = relations[relations.kind.isin(TWIN_KINDS) & (relations.course_a != relations.course_b)]
    group = components(pairs)
    place = np.random.default_rng(seed).permutation(group.nunique())
    fold = (FOLDS * (place + 0.5) / group.nunique()).astype(int)
    closed = {kind: components(pairs[pairs.kind == kind]) for kind in TWIN_KINDS}
    sets = pd.concat(closed, names=["kind"]).rename("set").reset_index()
    sets["set"] = sets.groupby(["kind", "set"]).ngroup()
    sets["fold"] = fold[group[sets.course].to_numpy()]
    sets["split"] = np.where(sets.fold == 0, "test", "validation")
    return sets[["set", "kind", "split", "fold", "course"]].sort_values(["set", "course"], ignore_index=True)


def families(courses: pd.DataFrame, sets: pd.DataFrame) -> np.ndarray:
    """A number per course, shared by its twins: those in a validation set or under one listing with it."""
    keys = pd.concat([sets.set_index("course").set.map("set {}".format), "listing " + courses.listing])
    links = pd.DataFrame({"course_a": "course " + keys.index, "course_b": keys.to_numpy()})
    return components(links)["course " + courses.index].to_numpy()


def ordered_pairs(sets: pd.DataFrame) -> pd.DataFrame:
    """A row for each course of a set with each other, `course_b`."""
    return sets.merge(sets[["set", "course"]], on="set", suffixes=("", "_b")).query("course != course_b")


def score_sets(space: Space, sets: pd.DataFrame) -> pd.DataFrame:
    """Per set, over its ordered pairs: the median rank (Algorithm S1), mean reciprocal rank and recall at 10."""
    pairs = ordered_pairs(sets)
    a, b = space.rows(pairs.course), space.rows(pairs.course_b)
    rank = space.ranks(space.vectors[a], b, a[:, None])
    by_set = pairs.assign(rank=rank, mrr=1 / rank, recall=rank <= 10).groupby(["set", "kind", "split"])
    return by_set.agg({"rank": "median", "mrr": "mean", "recall": "mean"}).reset_index(["kind", "split"])


def held_out_sets(enrollments: pd.DataFrame, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of most students, and from each other student a pair taken in a row. Half are test pairs.

    The pairs are numbered below zero, apart from stated sets.
    """
    rng = np.random.default_rng(seed)
    students = rng.permutation(enrollments.student.unique())
    held = enrollments.student.isin(students[: min(len(students) // 5, 2000)])
    rows = enrollments[held].sample(frac=1, random_state=rng).sort_values(["student", "term"], kind="stable")
    pairs = rows.assign(course_b=rows.groupby("student").course.shift(-1)).dropna(subset="course_b")
    pairs = pairs[pairs.course != pairs.course_b].sample(frac=1, random_state=rng).drop_duplicates("student")
    number = -1 - np.arange(len(pairs))
    pairs = pairs.assign(set=number, kind="held_out", split=np.where(number % 2 == 0, "test", "validation"))
    sets = pairs.melt(["set", "kind", "split"], ["course", "course_b"], value_name="member")
    return enrollments[~held], sets[["set", "kind", "split"]].assign(course=sets.member.astype(str))


def equivalences(sets: pd.DataFrame) -> pd.DataFrame:
    """The credit-equivalent sets or, for want of any, the cross-listed ones."""
    return sets[sets.kind == "equivalent"] if (sets.kind == "equivalent").any() else sets
