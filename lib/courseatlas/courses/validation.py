"""Sets of courses known to be alike, and how near a space puts them."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from courseatlas.courses.space import Space
from courseatlas.thresholds import TWIN_KINDS


def components(pairs: pd.DataFrame) -> pd.Series:
    """Close pairs transitively: the number of each course's group."""
    codes, names = pd.factorize(pd.concat([pairs.course_a, pairs.course_b]), sort=True)
    graph = sparse.coo_array((np.ones(len(pairs)), tuple(codes.reshape(2, -1))), (len(names), len(names)))
    return pd.Series(connected_components(graph, directed=False)[1], index=pd.Index(names, name="course"))


def validation_sets(relations: pd.DataFrame, seed: int, test_share: float = 0.2) -> pd.DataFrame:
    """Rows of set, kind, split and course. Sets that share a course fall on the same side of the split."""
    pairs = relations[relations.kind.isin(TWIN_KINDS) & (relations.course_a != relations.course_b)]
    group = components(pairs)
    test = np.random.default_rng(seed).permutation(group.nunique()) < round(test_share * group.nunique())
    closed = {kind: components(pairs[pairs.kind == kind]) for kind in TWIN_KINDS}
    sets = pd.concat(closed, names=["kind"]).rename("set").reset_index()
    sets["set"] = sets.groupby(["kind", "set"]).ngroup()
    sets["split"] = np.where(test[group[sets.course].to_numpy()], "test", "validation")
    return sets[["set", "kind", "split", "course"]].sort_values(["set", "course"], ignore_index=True)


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


def held_out_sets(enrollments: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For want of stated sets: the rows of most students, and from each other student a pair taken in a row."""
    rng = np.random.default_rng(seed)
    students = rng.permutation(enrollments.student.unique())
    held = enrollments.student.isin(students[: min(len(students) // 5, 2000)])
    rows = enrollments[held].sample(frac=1, random_state=rng).sort_values(["student", "term"], kind="stable")
    pairs = rows.assign(course_b=rows.groupby("student").course.shift(-1)).dropna(subset="course_b")
    pairs = pairs[pairs.course != pairs.course_b].sample(frac=1, random_state=rng).drop_duplicates("student")
    number = np.arange(len(pairs))
    pairs = pairs.assign(set=number, kind="held_out", split=np.where(number % 5 == 0, "test", "validation"))
    sets = pairs.melt(["set", "kind", "split"], ["course", "course_b"], value_name="member")
    return enrollments[~held], sets[["set", "kind", "split"]].assign(course=sets.member.astype(str))
