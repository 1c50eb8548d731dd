import numpy as np
import pandas as pd
import pytest
from benchmarks.bench_ngrams import plain_features
from chapters import lift
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from courseatlas.learners.metrics import auc, calibration_error
from courseatlas.learners.ngrams import PATTERNS, accessed, count_ngrams, ngram_features, paper_tree
from courseatlas.privacy import roughly, share_text

kappa, rules = lift(7, "kappa"), lift(7, "rules", "conditions")

quick = settings(derandomize=True, deadline=None, max_examples=40)
COLUMNS = ["learner", "resource", "day", "count"]


def test_ngrams_overlap():
    counts = dict(zip(PATTERNS, count_ngrams(np.array([[1, 1, 1, 0, 1]]))[0], strict=True))
    once = dict.fromkeys(["10", "01", "111", "110", "101", "1110", "1101", "11101"], 1)
    assert {pattern: n for pattern, n in counts.items() if n} == {"11": 2} | once


def test_the_last_span_may_be_short():
    assert accessed(np.array([[0, 0, 0, 0, 5, 0, 1]]), 3).tolist() == [[False, True, True]]


def test_features_by_hand():
    rows = [
        ("a", "quiz", -1, 9),
        ("a", "quiz", 0, 2),
        ("a", "quiz", 70, 3),
        ("b", "quiz", 71, 1),
        ("x", "quiz", 5, 1),
    ]
    features = ngram_features(
        pd.DataFrame(rows, columns=COLUMNS), pd.Index(["a", "b"]), ["video", "forum", "quiz"]
    )
    assert features.shape == (2, 1071) and features.columns.is_unique
    used = features.filter(like="used").loc["a"]
    spans = ["day 0", "day 70", "3-day span 0", "3-day span 23", "week 0", "week 10", "month 0", "month 2"]
    assert list(used.index[used > 0]) == [f"quiz: used in {span}" for span in spans]
    assert features["quiz: accesses on weekday 0"].tolist() == [5, 0]
    assert features["quiz: pattern 101 by month"].tolist() == [1, 0]
    assert features["quiz: pattern 00 by day"].tolist() == [0, 1]


@settings(quick, max_examples=15)
@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.sampled_from("qr"), st.integers(-3, 75), st.integers(1, 4))
    ),
    st.sampled_from([7, 35, 71]),
)
def test_features_equal_the_plain_version(rows, days):
    arguments = (
        pd.DataFrame([("a", "q", 0, 1), *rows], columns=COLUMNS),
        pd.Index(list("bad")),
        ["q", "r"],
        days,
    )
    assert np.array_equal(ngram_features(*arguments), plain_features(*arguments))


def test_rules_read_as_the_tree_decides():
    features = pd.DataFrame({"a: b: used in week 1": [0] * 60 + [1] * 70, "noise": np.arange(130) % 2})
    at_risk = pd.Series([False] * 5 + [True] * 55 + [False] * 70)
    assert rules(paper_tree(features, at_risk), 5) == [
        "a: b: not used in week 1 → at risk (60 / 5)",
        "a: b: used in week 1 → not at risk (70 / <5)",
    ]
    assert rules(paper_tree(features, at_risk), 65) == ["→ not at risk (130 / <65)"]


def test_deeper_rules_are_indented():
    features = pd.DataFrame({"used a": np.arange(400) < 300, "used b": np.arange(400) % 3 == 0}).add_prefix(
        "r: "
    )
    assert rules(paper_tree(features, features["r: used a"] & ~features["r: used b"]), 10) == [
        "r: not used b",
        "|   r: not used a → not at risk (70 / <10)",
        "|   r: used a → at risk (200 / <10)",
        "r: used b → not at risk (130 / <10)",
    ]


def test_noise_is_pruned_away():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.integers(2, size=(400, 1071))).add_prefix("x")
    assert len(rules(paper_tree(noise, rng.random(400) < 0.5), 10)) == 1


@quick
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4))))
def test_scores_equal_scikit_learn(rows):
    truth, risk = np.array([(True, 1), (False, 2), *rows]).T
    assert auc(truth, risk) == pytest.approx(roc_auc_score(truth, risk))
    assert kappa(truth, risk > 1) == pytest.approx(cohen_kappa_score(truth, risk > 1))


def test_calibration_error_by_hand():
    # Two learners at 0.25 of whom half are at risk, and two at 0.9 and 1 who both are.
    assert calibration_error([0, 1, 1, 1], [0.25, 0.25, 0.9, 1]) == pytest.approx((0.25 + 0.05) / 2)


def test_small_counts_cannot_be_read_or_worked_out():
    assert [roughly(n, 10) for n in (0, 9, 14, 1236)] == ["<10", "<10", "10", "1,240"]
    shares = [share_text(pd.Series(np.arange(50) < hits), 10) for hits in (3, 10, 40, 41)]
    assert shares == ["under 20%", "20%", "80%", "over 80%"]
    assert share_text(pd.Series([True, False] * 9), 10) == "too few"
