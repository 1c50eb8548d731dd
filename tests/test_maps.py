from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from courseatlas.chapter import font_folder
from courseatlas.publishing.colors import PALETTE
from courseatlas.publishing.maps import draw_map, islands
from courseatlas.publishing.show import use_style


@pytest.fixture(autouse=True)
def figures():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def cloud(n):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(n, 2)), [f"c{i}" for i in range(n)], ["x", "y"])


def test_a_split_subject_is_named_on_each_island_and_not_between_them():
    points = cloud(19) / 10
    points["x"] += [0] * 7 + [50] * 6 + [100] * 5 + [75]
    labels = pd.Series(["Split"] * 7 + ["Middle"] * 6 + ["Split"] * 6, points.index)
    found = islands(points, labels)
    assert list(zip(found.label, found["size"], points.x[found.course].round(), strict=True)) == [
        ("Split", 7, 0),
        ("Middle", 6, 50),
        ("Split", 5, 100),
    ]


@pytest.mark.parametrize("n", [30, 600])
def test_labels_never_overlap(n):
    points = cloud(n)
    labels = pd.Series([f"A rather long subject name {i % 200}" for i in range(n)], points.index)
    ax = draw_map(points, labels, labels)
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) >= 25
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_many_groups_share_a_handful_of_colors():
    points = cloud(200)
    ax = draw_map(points, pd.Series(np.arange(200) % 50, points.index))
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    assert (len(names), names[-1]) == (len(PALETTE) + 1, "Other")


def test_only_highlighted_courses_are_named():
    points = cloud(20)
    ax = draw_map(points, labels=points.index.to_series(), highlight={"c3", "c4", "absent"})
    assert {text.get_text() for text in ax.texts} == {"c3", "c4"}


def test_a_single_course_can_be_drawn():
    assert [text.get_text() for text in draw_map(cloud(1), labels=pd.Series({"c0": "Only"})).texts] == [
        "Only"
    ]


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize(
    "label",
    [
        "高等数学",
        "線形代数とデータ",
        "선형대수",
        "Алгебра",
        "Άλγεβρα",
        "الجبر",
        "אלגברה",
        "बीजगणित",
        "พีชคณิต",
        "Đại số",
    ],
)
def test_a_label_in_any_common_script_has_its_glyphs(label):
    with plt.rc_context():
        use_style("english", font_folder())
        draw_map(pd.DataFrame({"x": [0, 1], "y": [0, 1]}), labels=pd.Series([label, "b"]))
        plt.gcf().canvas.draw()
        assert label in [text.get_text() for text in plt.gca().texts]
        plt.close()
