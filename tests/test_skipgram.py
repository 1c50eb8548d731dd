from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from gensim.models import KeyedVectors, Word2Vec
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from courseatlas.courses import baselines, counts, skipgram
from courseatlas.courses.embedding import DEFAULT, Recipe, to_gensim, train
from courseatlas.courses.sequences import sequences

seeded = settings(derandomize=True, deadline=None, max_examples=40)
histories = st.lists(
    st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=3), min_size=1, max_size=3),
    min_size=1,
    max_size=3,
)


def as_rows(students):
    rows = [(s, t, str(c)) for s, terms in enumerate(students) for t, term in enumerate(terms) for c in term]
    frame = pd.DataFrame(rows, columns=["student", "term", "course"])
    return frame.assign(course=pd.Categorical(frame.course, list("01234")))


def slow_counts(students, window):
    """Walk every shuffle with every window width."""
    total = np.zeros((5, 5))
    for terms in students:
        shuffles = [sum(order, ()) for order in product(*map(permutations, terms))]
        for line, width in product(shuffles, range(1, window + 1)):
            for i, j in permutations(range(len(line)), 2):
                if abs(i - j) <= width and line[i] != line[j]:
                    total[line[i], line[j]] += 1 / len(shuffles) / window
    return total


def slow_loss(pairs, draws, inputs, outputs):
    total = 0
    for i, j in np.ndindex(pairs.shape):
        chance = 1 / (1 + np.exp(-inputs[i] @ outputs[j]))
        total -= pairs[i, j] * np.log(chance) + pairs[i].sum() * draws[j] * np.log(1 - chance)
    return total


def purity(space):
    guild = space.courses.str[0].to_numpy()
    return np.mean(guild[space.neighbors(1)[0][:, 0]] == guild)


def test_counts_by_hand():
    found = counts.count_pairs(as_rows([[[0], [1], [2], [3]]]), window=2, sample=0).toarray()
    assert found[0].tolist() == [0, 1, 0.5, 0, 0]


@seeded
@given(histories, st.integers(1, 6))
def test_counts_are_the_average_over_shuffles_and_windows(students, window):
    found = counts.count_pairs(as_rows(students), window, sample=0).toarray()
    np.testing.assert_allclose(found, slow_counts(students, window), atol=1e-5)


def test_counting_in_parts_changes_nothing(guilds, monkeypatch):
    whole = counts.count_pairs(guilds, 4, 1e-2).toarray()
    monkeypatch.setattr(counts, "PART", 100)
    np.testing.assert_allclose(counts.count_pairs(guilds, 4, 1e-2, workers=2).toarray(), whole, rtol=1e-4)


def test_down_sampling_and_noise_are_gensims(guilds):
    rows = guilds[(guilds.course.cat.codes < 20) | (guilds.student < 60)]
    model = Word2Vec(sample=5e-3, min_count=1)
    model.build_vocab(sequences(rows))
    frequency = np.array([model.wv.get_vecattr(key, "count") for key in model.wv.index_to_key])
    theirs = model.wv.expandos["sample_int"] / 2**32
    np.testing.assert_allclose(counts.keep_rates(frequency, 5e-3), theirs, atol=1e-6)
    np.testing.assert_allclose(
        skipgram.noise_draws(frequency, 1).cumsum(), model.cum_table / 2**31, atol=1e-5
    )


def test_down_sampled_counts_are_close_to_a_simulation(guilds):
    keep = counts.keep_rates(guilds.course.value_counts(sort=False).to_numpy(), 5e-3)
    rng = np.random.default_rng(0)
    thinned = [guilds[rng.random(len(guilds)) < keep[guilds.course.cat.codes]] for _ in range(20)]
    simulated = np.mean([counts.count_pairs(rows, 4, 0).toarray() for rows in thinned], axis=0)
    assert np.abs(counts.count_pairs(guilds, 4, 5e-3).toarray() - simulated).sum() < 0.12 * simulated.sum()


@seeded
@given(st.integers(0, 1000))
def test_gradients_are_the_slopes_of_the_slow_loss(seed):
    rng = np.random.default_rng(seed)
    pairs, draws, factors = (
        rng.poisson(1, (4, 4)).astype(float),
        rng.random(4),
        rng.normal(size=(2, 4, 3)) / 2,
    )
    slopes = np.zeros_like(factors)
    for place in np.ndindex(factors.shape):
        nudge = np.zeros_like(factors)
        nudge[place] = 1e-5
        slopes[place] = (
            slow_loss(pairs, draws, *factors + nudge) - slow_loss(pairs, draws, *factors - nudge)
        ) / 2e-5
    np.testing.assert_allclose(
        skipgram.gradients(sparse.csr_array(pairs), draws, *factors), slopes, atol=1e-5
    )


def test_steps_lower_the_loss(guilds):
    pairs = counts.count_pairs(guilds, 4, 0)
    draws = skipgram.noise_draws(guilds.course.value_counts(sort=False).to_numpy(), 5)
    losses = [
        slow_loss(pairs.toarray(), draws, *skipgram.fit(pairs, draws, 8, steps)) for steps in (0, 5, 20)
    ]
    assert losses[0] > losses[1] > losses[2]


def test_factors_rebuild_a_matrix_of_low_rank():
    rng = np.random.default_rng(0)
    matrix = (rng.random((300, 3)) @ rng.random((3, 300))).astype(np.float32)
    left, right = skipgram.factorize(sparse.csr_array(matrix), 6, shift=-2)
    np.testing.assert_allclose(left @ right.T, matrix - 2, atol=1e-2)


@pytest.mark.parametrize(
    "recipe",
    [
        DEFAULT,
        replace(DEFAULT, size=300),
        Recipe(size=16, steps=10, cold=True),
        Recipe("gensim", size=16, sample=0),
        Recipe("gensim", "CBOW", size=16, softmax=True, negative=0, sample=0),
    ],
)
def test_training_finds_structure_and_repeats_itself(guilds, recipe):
    space = train(guilds, recipe)
    assert space.vectors.shape == (40, recipe.size)
    assert purity(space) > 0.95
    assert purity(baselines.shuffled(space)) < 0.5
    assert np.array_equal(space.vectors, train(guilds, recipe).vectors)


def test_cores_and_seed_do_not_change_vectors_from_counts(guilds, monkeypatch):
    monkeypatch.setattr(skipgram, "BLOCK", 7)
    assert np.array_equal(train(guilds, seed=0, workers=1).vectors, train(guilds, seed=1, workers=3).vectors)


def test_a_course_with_no_company_spoils_no_vector(guilds):
    lonely = pd.DataFrame({"student": [600], "term": [0], "course": ["Z0"]})
    rows = pd.concat([guilds.astype({"course": str}), lonely]).astype({"course": "category"})
    assert np.isfinite(train(rows).vectors).all()
    assert np.isfinite(baselines.simple_spaces(rows)["PPMI-SVD"].vectors).all()


def test_baselines_find_the_structure_too(guilds):
    simple = baselines.simple_spaces(guilds, 8)
    assert purity(simple["co-enrollment"]) == purity(simple["PPMI-SVD"]) == 1


def test_baselines_by_hand():
    rows = as_rows([[[0, 1]], [[0], [2]]]).assign(major=["Art", "Art", "", ""])
    spaces = baselines.simple_spaces(rows)
    assert spaces["co-enrollment"]["0"].tolist() == [2, 1, 1, 0, 0]
    assert spaces["mix of majors"].vectors.ravel().tolist() == [1, 1, 0, 0, 0]
    assert "mix of majors" not in baselines.simple_spaces(rows.assign(major=""))


def test_before_alongside_and_after_are_counted_apart():
    before, alongside, after = (each.toarray() for each in counts.count_order(as_rows([[[0], [1, 2], [3]]])))
    assert before[3] == pytest.approx([0.7, 1, 1, 0, 0])
    assert alongside[1].tolist() == [0, 0, 1, 0, 0]
    assert after[0] == pytest.approx([0, 1, 1, 0.7, 0])


def test_factors_rebuild_a_wide_matrix():
    rng = np.random.default_rng(0)
    matrix = (rng.random((40, 3)) @ rng.random((3, 600))).astype(np.float32)
    left, right = skipgram.factorize(sparse.csr_array(matrix), 6)
    np.testing.assert_allclose(left @ right.T, matrix, atol=1e-2)


def test_impossible_recipes_are_refused():
    with pytest.raises(ValueError, match="nothing is trained"):
        Recipe("gensim", negative=0)
    with pytest.raises(ValueError, match="Only gensim"):
        Recipe(architecture="CBOW")


def test_export_opens_in_gensim(guilds, tmp_path):
    space = train(guilds)
    (tmp_path / "vectors.kv").write_bytes(to_gensim(space))
    keyed = KeyedVectors.load(str(tmp_path / "vectors.kv"))
    assert [name for name, _ in keyed.most_similar("A0", topn=3)] == space.nearest("A0", 3).index.tolist()
