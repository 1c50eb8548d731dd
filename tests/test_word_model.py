import numpy as np
import pandas as pd
import pytest
from chapters import lift
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from courseatlas.courses.space import top
from courseatlas.courses.word_model import fit, targets
from courseatlas.courses.words import make_bags, stems_of

echoes, precision = lift(6, "echoes"), lift(6, "precision")


def words(texts, language="english", **options):
    bags = make_bags(texts, language, **options)
    return [set(bags.words[row > 0]) for row in bags.used.toarray()]


def test_stop_words_go_and_stems_keep_their_commonest_form():
    texts = ["The cells of plants", "Cell and cells, 3 computers", ""]
    assert words(texts, fewest=1) == [{"cells", "plants"}, {"cells", "computers"}, set()]


def test_keep_overrules_a_stop_word():
    assert words(["The self and the other"], keep=["Other"], fewest=1) == [{"self", "other"}]


@pytest.mark.parametrize(
    ("language", "texts", "shared"),
    [
        ("german", ["Die Gleichungen und der Staat", "Eine Gleichung"], "gleichungen"),
        ("french", ["L'étude des équations", "Une équation et la ville"], "équations"),
        ("russian", ["Уравнения и поля", "Теория уравнений и"], "уравнения"),
        ("hindi", ["गणित का इतिहास", "गणित और कला का"], "गणित"),
    ],
)
def test_other_languages(language, texts, shared):
    assert words(texts, language) == [{shared}, {shared}]


def test_phrases_grow_over_two_rounds_but_not_across_punctuation():
    others = ["stars", "genes", "poems", "rocks", "maps"]
    texts = [f"Partial differential equations; {other}. Heat, light" for other in others]
    assert words(texts)[0] == {"partial differential equations", "heat", "light"}


def test_a_repeated_text_counts_once():
    assert words(["quantum gravity"] * 9) == [set()] * 9


def test_words_are_found_in_text_without_spaces():
    lexicon = ["数学", "历史", "经济", "物理", "音乐", "建筑", "化工", "语言", "法律", "医药", "机械", "电路"]
    rng = np.random.default_rng(0)
    chosen = [rng.choice(lexicon, 4, replace=False) for _ in range(150)]
    assert words(["".join(text) + "。" for text in chosen], "chinese") == [set(text) for text in chosen]


def test_listed_words_match_their_stems():
    assert stems_of(["Lectures", "final projects"], "english") == {"lectur", "final project"}
    assert stems_of(["课程"], "chinese") == {"课程"}


def test_targets_by_hand():
    used = csr_array(np.array([[1, 1], [1, 0], [1, 0], [1, 0]]))
    assert targets(used, 0.5).toarray()[0] == pytest.approx([0.5, 1])


@pytest.mark.parametrize("bias", [0, 0.5, 1])
def test_the_model_agrees_with_scikit_learn_on_one_row_per_word(bias):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(60, 3)) / 2
    used = rng.random((60, 5)) < 1 / (1 + np.exp(np.arange(5) / 2 - vectors @ rng.normal(size=(3, 5)) * 3))
    rows, columns = np.nonzero(used)
    weights = used.sum(axis=0)[columns] ** -float(bias)
    slow = LogisticRegression(C=1 / 0.03, tol=1e-8, max_iter=1000)
    slow.fit(vectors[rows], columns, sample_weight=weights * 60 / weights.sum())
    ours = fit(vectors, csr_array(used.astype(float)), bias, 150).probabilities(vectors)
    assert ours == pytest.approx(slow.predict_proba(vectors), abs=0.005)


def test_echoes_are_the_same_description_or_nearly_the_same_words():
    used = csr_array(np.array([[1, 1, 1, 1, 0], [1, 1, 1, 0, 0], [1, 0, 0, 0, 1], [0, 0, 0, 0, 1]]))
    descriptions = pd.Series(["same", "edited", "same", "other"])
    assert list(echoes(used, descriptions, np.arange(4) == 0)) == [True, True, True, False]


def test_precision_by_hand():
    guesses = top(np.array([[0.1, 0.5, 0.4], [0.5, 0.1, 0.4]]), k=2)
    assert guesses.tolist() == [[1, 2], [0, 2]]
    assert list(precision(guesses, csr_array(np.array([[0, 1, 1], [0, 1, 1]])))) == [1, 0.5]


def test_borrowed_words_come_from_other_courses_and_the_nearer_count_more():
    vectors = np.float32([[1, 0], [0.8, 0.6], [0.6, 0.8], [-1, 0]])
    model = lift(6, "Neighbors")(vectors, csr_array(np.eye(4)), k=3)
    weights = np.array([0, 2**-0.5, 3**-0.5, 0])
    assert model.probabilities(vectors[0])[0] == pytest.approx(weights / weights.sum())
