"""Likeness in text, and a book from a catalog alone."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from folders import atlas
from test_explorer import payload
from test_uses import twins

from courseatlas import SHIPPED, AtlasError, uses
from courseatlas.advising.articulation import equivalents
from courseatlas.courses.text import TextIndex
from courseatlas.results import Run
from courseatlas.run import run

NO_PAIRS = pd.DataFrame(columns=["course_a", "course_b"])


def catalog(titles):
    return pd.DataFrame({"title": titles, "description": "", "department": "One"})


@pytest.fixture(scope="module")
def text_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalog")
    shutil.copy(SHIPPED / "data" / "campus" / "catalog.csv", folder)
    (folder / "i.yml").write_text("catalog: catalog.csv")
    run(str(folder / "i.yml"), folder / "out", "quick")
    return folder / "out"


def test_of_two_courses_with_the_same_words_the_nearer_level_is_more_alike():
    index = TextIndex(catalog({"X 100": "Optics", "X 500": "Optics", "X 110": "Optics", "X 300": "Verse"}))
    scores = index.scorer(np.array([0]), np.arange(4))(slice(None))[0]
    assert scores == pytest.approx([1, np.exp(-1.5), np.exp(-0.5), 0], abs=1e-5)


def test_ids_that_are_no_course_numbers_give_no_level():
    assert np.isnan(TextIndex(catalog({"C_584313": "Optics", "57016": "Optics"})).levels).all()


def test_text_without_spaces_is_matched_by_pairs_of_characters():
    index = TextIndex(catalog({"a": "古典音乐欣赏", "b": "乐观的语音"}), language="chinese")
    assert index.cosines("音乐").argmax() == 0


def test_a_paragraph_is_placed_among_its_nearest(campus_run):
    found = uses.place(campus_run, "Supply, demand, prices and markets: the economics of firms.", k=5)
    assert len(found) == 5 and found.is_monotonic_decreasing and found.index[0].startswith("ECON")
    points = pd.read_csv(campus_run / "tables" / "map.csv")
    gaps = np.hypot(points.x - found.attrs["x"], points.y - found.attrs["y"])
    assert "Economics" in set(points.subject[gaps.nsmallest(5).index])
    with pytest.raises(AtlasError, match="shares no word"):
        uses.place(campus_run, "zzz of the")


def test_the_explorer_has_every_course_of_the_catalog(campus_book):
    data = payload((campus_book / "book" / "atlas.html").read_text("utf-8"))
    listed = pd.read_csv(SHIPPED / "data" / "campus" / "catalog.csv").course
    assert {code.split(" #")[0] for code in data["code"]} == set(listed)
    guessed = {code for code, by in zip(data["code"], data["placedBy"], strict=True) if by != "enrollments"}
    assert guessed == set(data["code"]) - set(Run(campus_book).space.courses)


def test_text_aligns_two_spaces_with_no_known_pair_and_vectors_find_the_rest():
    a, b = twins(0.1)
    words = ["".join(np.random.default_rng(n).choice(list("bcdfghjk"), 9)) for n in range(300)]
    titles = pd.Series(words, a.courses).where(np.arange(300) < 40, "")
    index = TextIndex(catalog(titles), catalog(titles[b.courses]))
    alone, both = (equivalents(index, spaces, NO_PAIRS, k=1) for spaces in (None, (a, b)))
    assert len(alone) == 40 and alone.cosine.isna().all() and (alone.course_a == alone.course_b).all()
    assert len(both) == 300 and (both.course_a == both.course_b).mean() > 0.98


@pytest.mark.slow
def test_a_catalog_alone_gives_a_book(text_run):
    assert {page.name[:2] for page in (text_run / "book").glob("[0-9]*.html")} == {"00", "10", "11", "13"}
    assert set(payload((text_run / "book" / "atlas.html").read_text("utf-8"))["placedBy"]) == {"text"}
    for name, column in {"map": "placed_by", "overlaps": "source", "prerequisites": "source"}.items():
        assert pd.read_csv(text_run / "tables" / f"{name}.csv")[column].str.contains("text").all()
    assert len(pd.read_csv(text_run / "tables" / "relations.csv").evidence.dropna()) > 400
    assert len(uses.overlaps(text_run)) and "text alone" in uses.brief(text_run, "Economics")
    assert uses.place(text_run, "calculus").index[0].startswith("MATH")


@pytest.mark.slow
def test_articulate_takes_a_catalog_on_either_side(text_run, campus_run, tmp_path):
    (tmp_path / "known.csv").write_text("course_a,course_b\nMATH 1A,MATH 1A\n")
    for a, b in [(text_run, campus_run), (campus_run, text_run)]:
        found = uses.articulate(a, b, tmp_path / "known.csv")
        assert "MATH 1A" not in set(found.course_a) and found.cosine.isna().all()
        assert found.query("course_a == course_b").course_a.nunique() > 0.95 * found.course_a.nunique()
    assert "MATH 1A,Calculus I,1," in atlas("articulate", text_run, campus_run).stdout


@pytest.mark.slow
@pytest.mark.skipif("COURSEATLAS_MIRROR" not in os.environ, reason="needs the public data")
def test_illinoiss_credit_restrictions_are_found(monkeypatch):
    monkeypatch.syspath_prepend(os.path.join(os.path.dirname(__file__), "benchmarks"))
    from bench_catalog import CONTEXT, illinois_key, recall

    index, key = illinois_key()
    assert recall(index, key[~key.tuning_a], CONTEXT).mean() > 0.7
