"""The default blend of views beside the baselines, and the score for substitutes.

python tests/benchmarks/bench_vectors.py spaces nottingham xuetangx helsinki campus
python tests/benchmarks/bench_vectors.py planted       the made-up substitutes that the weights were chosen on
python tests/benchmarks/bench_vectors.py renumbered    Helsinki's nine real pairs
"""

import sys
import warnings

import numpy as np
import pandas as pd
from harness import cleaned, institution, load
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from courseatlas.advising.substitutes import CHOICES, Likeness
from courseatlas.courses.baselines import simple_spaces
from courseatlas.courses.embedding import train
from courseatlas.courses.sequences import describe_courses
from courseatlas.courses.space import top
from courseatlas.courses.validation import families, held_out_sets, score_sets
from courseatlas.courses.views import ATTRIBUTE_VIEWS, BELONGS_WITH, CAN_REPLACE, blend, learn_views
from courseatlas.inputs.institution import open_institution
from courseatlas.intervals import bootstrap


def all_spaces(rows):
    views = learn_views(rows)
    spaces = {"default blend": blend(views, BELONGS_WITH)}
    if views.keys() & set(ATTRIBUTE_VIEWS):
        plain = {name: view for name, view in views.items() if name not in ATTRIBUTE_VIEWS}
        spaces["courses only"] = blend(plain, BELONGS_WITH)
    return spaces | {"skip-gram": train(rows)} | simple_spaces(rows)


def subjects_named(space, courses, family):
    """Per course, the share of three 5-fold splits in which its subject is predicted."""
    model, truth = LogisticRegression(C=30, tol=1e-3, max_iter=500), courses.subject.to_numpy()
    splits = [GroupKFold(5, shuffle=True, random_state=seed) for seed in range(3)]
    guesses = [cross_val_predict(model, space.unit, truth, groups=family, cv=folds) for folds in splits]
    return np.mean([guess == truth for guess in guesses], axis=0)


def text_of_neighbors(space, courses, family):
    """Per described course, its mean TF-IDF cosine with the ten nearest described ones of other families."""
    described = (courses.description != "").to_numpy()
    text = TfidfVectorizer(analyzer="char", ngram_range=(2, 2)).fit_transform(courses.description[described])
    cosines = space.unit[described] @ space.unit[described].T
    cosines[family[described, None] == family[described]] = -np.inf
    return np.take_along_axis((text @ text.T).toarray(), top(cosines), 1).mean(axis=1)


def report(title, scores, ours="default blend"):
    print(f"\n{title} (n = {len(scores[ours]):,})")
    for name, values in scores.items():
        print(
            f"  {name:16} {np.mean(values):.3f}   {ours} minus this: {bootstrap(scores[ours] - values):+.3f}"
        )


def compare_spaces(name):
    rows, sets = load(institution(name))
    courses = describe_courses(rows, open_institution(institution(name)).catalog, 10)
    family, spaces = families(courses, sets), all_spaces(rows)
    measure = text_of_neighbors if name == "xuetangx" else subjects_named
    report(f"{name}: {measure.__name__}", {n: measure(each, courses, family) for n, each in spaces.items()})
    report(f"{name}: stated sets, MRR", {n: score_sets(each, sets).mrr for n, each in spaces.items()})
    training, pairs = held_out_sets(rows, seed=1)
    held_out = {n: score_sets(each, pairs).mrr for n, each in all_spaces(training).items()}
    report(f"{name}: held-out students, MRR", held_out)


def substitute_scores(rows, sets, weights):
    roles = blend(learn_views(rows), CAN_REPLACE)
    likeness = Likeness(roles, rows, describe_courses(rows, None, 10), None)
    return {name: (1 / likeness.ranks(sets, each)).groupby("set").mean() for name, each in weights.items()}


def replanted(data, courses, seed, parallel):
    """Some courses of one department get a second code, from some term on or for a random 30% of attempts.

    This comes before cleaning, so that a student may fail under one code and try again under the other.
    """
    rng, raw = np.random.default_rng(seed), data.enrollments
    own = courses[courses.str[:2] == rng.choice(courses.str[:2].unique())]
    old = rng.choice(own, int((0.15 if parallel else rng.choice([0.15, 0.7])) * len(own)), replace=False)
    moved = rng.random(len(raw)) < 0.3 if parallel else raw.term.cat.codes >= rng.integers(8, 13)
    names = raw.course.astype(str)
    rows = cleaned(
        raw.assign(course=names.mask(names.isin(old) & moved, names + "*").astype("category")), data
    )
    sets = pd.DataFrame({"set": old.repeat(2), "course": [c + mark for c in old for mark in ("", "*")]})
    return rows, sets[sets.course.isin(rows.course).groupby(sets.set).transform("all")]


def planted():
    weights = {f"{apart} x shared": (1, 0, -apart) for apart in (0, 1, 2, 3, 4)}
    data, (rows, stated) = open_institution("helsinki"), load("helsinki")
    others = rows.course.cat.categories.difference(stated.course)
    for kind, parallel in {"renumberings": False, "parallel courses": True}.items():
        trials = [substitute_scores(*replanted(data, others, seed, parallel), weights) for seed in range(30)]
        scores = pd.concat(map(pd.DataFrame, trials))
        report(f"Helsinki with made-up {kind}, MRR", dict(scores.items()), "3 x shared")
    rows, stated = load("campus")
    for kind, sets in stated.query("split == 'validation'").groupby("kind"):
        report(f"Campus, {kind} validation sets, MRR", substitute_scores(rows, sets, weights), "3 x shared")


def renumbered():
    rows, sets = load("helsinki")
    scores = substitute_scores(rows, sets, {name: CHOICES[name][0] for name in ("behavior", "vectors alone")})
    scores |= {name: score_sets(space, sets).mrr for name, space in simple_spaces(rows).items()}
    report("Helsinki's renumbered courses, MRR", scores, "behavior")


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)  # rare subjects
    match sys.argv[1:]:
        case ["planted"]:
            planted()
        case ["renumbered"]:
            renumbered()
        case ["spaces", *names]:
            for name in names:
                compare_spaces(name)
