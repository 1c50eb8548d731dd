import base64
import gzip
import json
import re
from itertools import combinations
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from browsers import browser, visit  # noqa: F401
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from courseatlas.courses.space import Space, unit
from courseatlas.publishing.explorer import FIELDS, explorer_page

# ruff: noqa: F811
MARKUP = "</script><img src=x onerror=window.ran=1> $name &amp;"
SUBJECTS = {"ART": "Arts", "MUS": "Arts", "BIO": "Sciences", "CHEM": "Sciences"}


def college():
    """Four subjects of twelve courses, each subject a block in its own corner of the map."""
    codes = pd.Index([f"{subject} {100 + i}" for subject in SUBJECTS for i in range(12)], name="course")
    courses = pd.DataFrame("", index=codes, columns=FIELDS)
    courses["subject"] = courses["department"] = codes.str.split().str[0]
    courses["division"] = courses["subject"].map(SUBJECTS)
    courses["title"] = "Studies in " + codes.str.lower()
    courses["level"] = ["Lower", "Upper"] * 24
    courses["students"] = np.arange(48) * 10 + 7
    courses.loc["ART 101", ["title", "description"]] = MARKUP
    courses.loc["BIO 103", ["title", "description"]] = "Écologie", "Wetlands and their birds."
    courses.loc[["ART 105", "ART 106"], "title"] = "Statistical Inference", "Climate Policy"
    courses.loc["MUS 104", "description"] = "古典音乐欣赏"
    rng = np.random.default_rng(0)
    vectors = np.repeat(rng.normal(size=(4, 16)), 12, axis=0) + rng.normal(size=(48, 16))
    corners = [(0, 0), (0, 30), (40, 0), (40, 30)]
    spots = [(x + 2 * (i % 4), y + 2 * (i // 4)) for x, y in corners for i in range(12)]
    topics = pd.DataFrame({"course": codes, "word": courses["subject"].str.lower().to_numpy() + "istry"})
    topics.loc[48] = "CHEM 105", "birds"
    points = pd.DataFrame(spots, index=codes, columns=["x", "y"])
    return courses, Space(codes, vectors.astype(np.float32)), points, topics


COURSES, SPACE, POINTS, TOPICS = college()


def payload(text):
    return json.loads(gzip.decompress(base64.b64decode(re.search(r'"course-data"[^>]*>([^<]*)', text)[1])))


def settle(page):
    page.wait_for_selector("body[data-shown]")
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page


def listed(page, name):
    return page.locator(f"#{name} button").evaluate_all("(all) => all.map((b) => b.dataset.course)")


def spot(page, course):
    box = settle(page).locator("#map").bounding_box()
    x, y = page.evaluate("(code) => screenPoint(atlas.row.get(code))", course)
    return box["x"] + x, box["y"] + y


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer") / "atlas.html"
    path.write_text(explorer_page(MARKUP, True, COURSES, SPACE, POINTS, TOPICS), "utf-8")
    return path


@pytest.fixture
def page(visit, file):
    return settle(visit(file))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 30), st.integers(1, 4), st.integers(0, 99))
def test_neighbors_are_the_librarys_even_with_ties(size, dimensions, seed):
    vectors = np.random.default_rng(seed).integers(-2, 3, (size, dimensions)).astype(np.float32)
    space = Space(pd.Index([f"c{i}" for i in range(size)]), vectors)
    for course, rows in zip(space.courses, space.neighbors()[0], strict=True):
        assert list(space.courses[rows]) == list(space.nearest(course).index)


def test_small_counts_are_not_in_the_file():
    def counts(**options):
        return payload(explorer_page("", False, COURSES, SPACE, POINTS, None, **options))["students"][:3]

    assert counts() == [None, 17, 27]
    assert counts(threshold=20) == [None, None, 27]


def test_a_click_shows_the_course_and_its_nearest(page):
    page.mouse.click(*spot(page, "BIO 103"))
    expect(page.locator("#details")).to_contain_text("Wetlands and their birds.")
    expect(page.locator(".words")).to_have_text("bioistry")
    nearest = SPACE.nearest("BIO 103")
    assert listed(page, "nearest") == list(nearest.index)
    assert page.locator("#nearest data").all_inner_texts() == [f"{cosine:.2f}" for cosine in nearest]
    page.locator("#nearest button").first.click()
    assert listed(page, "nearest") == list(SPACE.nearest(nearest.index[0]).index)
    page.click("#whole")
    page.mouse.click(*spot(page, "ART 100"))
    expect(page.locator("dd").last).to_have_text("<10")


def test_markup_stays_text(page):
    page.mouse.move(*spot(page, "ART 101"))
    expect(page.locator("#tip")).to_contain_text(MARKUP)
    page.mouse.click(*spot(page, "ART 101"))
    expect(page.locator("#details h2")).to_have_text(MARKUP)
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator(".notice")).to_have_text("Simulated data")
    assert page.locator("img").count() == 0


def test_search(page):
    for query, courses in {
        "bio103": ["BIO 103"],
        "ecologie": ["BIO 103"],
        "音乐": ["MUS 104"],
        "wetland birds": ["BIO 103", "CHEM 105"],
        '"wetlands"': ["BIO 103"],
        "the wetlands of Mars": ["BIO 103"],
        "statistics": ["ART 105"],
        "policies": ["ART 106"],
        "climate change": ["ART 106"],
        "etlands": [],
        "c++ (": [],
        "birds": ["BIO 103", "CHEM 105"],
    }.items():
        page.fill("#search", query)
        assert listed(page, "matches") == courses
    expect(page.locator("#matches li").last).to_contain_text("inferred topic: birds")
    assert page.evaluate("[...scene.weak].map((course) => atlas.code[course])") == ["CHEM 105"]


def test_labels_go_from_divisions_to_titles_and_never_overlap(page):
    page.mouse.move(*spot(page, "BIO 105"))
    kinds = []
    for _ in range(6):
        labels = settle(page).evaluate("stage.labels")
        kinds.append({label["kind"] for label in labels})
        for a, b in combinations(labels, 2):
            apart = a["right"] <= b["left"] or b["right"] <= a["left"]
            assert apart or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
        page.mouse.wheel(0, -160)
    assert (kinds[0], kinds[1], kinds[-1]) == ({"division"}, {"subject"}, {"subject", "title"})


def test_color_and_legend(page):
    assert page.locator("#legend button").all_inner_texts() == ["Arts", "Sciences"]
    page.select_option("#color", "students")
    assert page.locator("#legend button").all_inner_texts()[:2] == ["Under 50", "50 to 99"]
    page.get_by_role("button", name="Under 50").click()
    assert sorted(listed(page, "members")) == list(COURSES.index[:5])


def test_lasso_and_its_link(page, visit, file):
    (left, low), (right, high) = spot(page, "BIO 100"), spot(page, "BIO 111")
    page.click("#lasso")
    page.mouse.move(left - 15, low + 15)
    page.mouse.down()
    for corner in [(right + 15, low + 15), (right + 15, high - 15), (left - 15, high - 15)]:
        page.mouse.move(*corner)
    page.mouse.up()
    for shown in (page, settle(visit(file, page.evaluate("location.hash")))):
        assert sorted(listed(shown, "members")) == list(COURSES.index[COURSES["subject"] == "BIO"])
        expect(shown.locator(".bar span")).to_have_text("BIO")
        expect(shown.locator(".words")).to_have_text("bioistry")


def test_analogy(page):
    page.get_by_role("button", name="Analogy").click()
    for name, text in {"a": "art 100", "b": "Studies in art 102", "c": "no such thing"}.items():
        page.fill(f"[name={name}]", text)
    page.keyboard.press("Enter")
    expect(page.locator("#details")).to_contain_text("No one course is called “no such thing”")
    page.fill("[name=c]", "CHEM 100")
    page.keyboard.press("Enter")
    a, b, c = "ART 100", "ART 102", "CHEM 100"
    expected = SPACE.nearest(unit(SPACE[b]) - unit(SPACE[a]) + unit(SPACE[c]), exclude=[a, b, c])
    assert listed(page, "answers") == list(expected.index)


@pytest.mark.parametrize(
    ("third", "message"), [("ART 1", "No one course is called"), ("", "is blank"), ("art100", "given twice")]
)
def test_an_analogy_answers_only_for_the_courses_asked(page, third, message):
    page.get_by_role("button", name="Analogy").click()
    for name, text in {"a": "ART 100", "b": "ART 102", "c": third}.items():
        page.fill(f"[name={name}]", text)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text(message)
    assert listed(page, "answers") == []
    page.keyboard.press("Escape")
    assert page.input_value("[name=a]") == "ART 100"
    page.locator("#suggestions button").first.click()
    assert len(listed(page, "answers")) == 10


def test_an_analogy_has_an_example_and_says_how_often_it_is_right(visit, tmp_path):
    record = {"example": ["ART 100", "ART 102", "BIO 100"], "right": 0.4, "nearest": 0.25, "earned": True}
    (tmp_path / "a.html").write_text(
        explorer_page("", False, COURSES, SPACE, POINTS, None, analogies=record), "utf-8"
    )
    page = settle(visit(tmp_path / "a.html", "#tool=analogy"))
    expect(page.locator("#record")).to_contain_text(re.compile("right 40% .* right 25%"))
    page.get_by_role("button", name="Show an example").click()
    assert page.input_value("[name=c]") == "BIO 100" and len(listed(page, "answers")) == 10


@pytest.mark.parametrize(
    "back", [lambda page: page.evaluate("history.back()"), lambda page: page.click(".back")]
)
def test_back_returns_to_the_course_the_place_in_the_list_the_lasso_and_the_view(page, back):
    page.click("#farther")
    page.locator("#map").press("l")
    region, view = page.inner_text("#details h2"), page.evaluate("view")
    page.locator("#members button").last.scroll_into_view_if_needed()
    scroll = page.evaluate("panel.scrollTop")
    page.locator("#members button").last.click()
    course = page.inner_text("#details h2")
    page.locator("#nearest button").first.click()
    for heading in (course, region):
        back(page)
        expect(page.locator("#details h2")).to_have_text(heading)
    assert scroll > 0 and page.evaluate("panel.scrollTop") == scroll
    assert page.evaluate("view") == pytest.approx(view) and page.evaluate("scene.outline.length") == 4


def test_a_click_on_a_label_opens_its_course(page):
    page.fill("#search", "climate")
    box, label = settle(page).locator("#map").bounding_box(), page.evaluate("stage.labels[0]")
    x, y = page.evaluate("toScreen(0, 0)")
    page.mouse.click(box["x"] + x + label["right"] - 8, box["y"] + y + label["top"] + 7)
    expect(page.locator("#details h2")).to_have_text("Climate Policy")


def test_departments_are_labelled_named_and_brought_into_view(visit, tmp_path):
    named = COURSES.assign(department="School of " + COURSES.subject)
    (tmp_path / "a.html").write_text(explorer_page("", False, named, SPACE, POINTS, None), "utf-8")
    page = settle(visit(tmp_path / "a.html", "#color=department"))
    assert {label["text"] for label in page.evaluate("stage.labels")} == set(named.department)
    page.mouse.move(*spot(page, "BIO 100"))
    expect(page.locator("#tip")).to_contain_text("Department: School of BIO")
    page.locator("#legend").get_by_text("School of MUS").click()
    assert page.evaluate("view.zoom") > 2 and page.evaluate("view.x") < 0


def test_gateways_color_the_map_and_courses_placed_by_text_are_marked(visit, tmp_path):
    extra = COURSES.head(1).set_axis(["ART 999"]).assign(title="Tiny seminar", students=0, x=1, y=1)
    atlas = pd.concat([COURSES.join(POINTS).assign(placed_by="enrollments"), extra.assign(placed_by="text")])
    more = {
        "by_text": (atlas, pd.DataFrame({"row": [48], "other": [2], "score": [0.5]})),
        "gateways": pd.DataFrame({"rate": [0.31, np.nan]}, ["BIO 100", "BIO 101"]),
    }
    (tmp_path / "a.html").write_text(explorer_page("", False, COURSES, SPACE, POINTS, None, **more), "utf-8")
    page = settle(visit(tmp_path / "a.html", "#color=rate&q=tiny"))
    assert page.locator("#legend button").all_inner_texts() == ["25% or more", "Too few to show"]
    page.locator("#matches button").click()
    expect(page.locator(".guess")).to_contain_text("Placed by its text")
    assert listed(page, "nearest") == ["ART 102"]


def test_two_subjects_as_axes(page):
    page.get_by_role("button", name="Two subjects").click()
    page.select_option("[name=across]", "BIO")
    page.select_option("[name=up]", "CHEM")
    for subject, shown in zip(["BIO", "CHEM"], page.evaluate("scene.layout.cosines"), strict=True):
        centroid = SPACE.unit[COURSES["subject"] == subject].mean(axis=0)
        assert shown == pytest.approx(SPACE.unit @ unit(centroid), abs=1e-4)
    page.mouse.click(*spot(page, "BIO 103"))
    expect(page.locator("#details h2")).to_have_text("Écologie")


def test_a_link_restores_the_view(page, visit, file):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.select_option("#color", "level")
    x, y = spot(page, "MUS 104")
    page.mouse.click(x, y)
    page.mouse.down()
    page.mouse.move(x + 90, y + 40)
    page.mouse.up()
    assert spot(page, "MUS 104") == pytest.approx((x + 90, y + 40), abs=1)
    page.click("#closer")
    page.click("#link")
    link = page.evaluate("navigator.clipboard.readText()")
    again = settle(visit(file, link[link.index("#") :]))
    assert spot(again, "MUS 104") == pytest.approx(spot(page, "MUS 104"), abs=0.1)
    assert again.input_value("#color") == "level"
    assert again.inner_text("#details") == page.inner_text("#details")


def test_a_link_to_things_that_are_gone_shows_the_map(visit, file):
    stale = {"course": "LAW 1", "color": "x", "tool": "x", "view": "a_b", "lasso": "1", "group": "Law"}
    expect(settle(visit(file, "#" + urlencode(stale))).locator("#welcome")).to_be_visible()


def test_keyboard_alone(page):
    page.keyboard.press("/")
    page.keyboard.type("birds")
    for key in ["ArrowDown", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#details h2")).to_have_text("Studies in chem 105")
    page.keyboard.press("Escape")
    for _ in range(15):
        if page.evaluate("document.activeElement.id") != "map":
            page.keyboard.press("Tab")
    page.keyboard.press("0")
    page.keyboard.press("l")
    expect(page.locator("#details h2")).to_have_text("This region: 48 courses")
    for key in ["+", "ArrowLeft", "ArrowUp", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#details h2")).to_have_text("Studies in mus 103")
    page.keyboard.press("n")
    expect(page.locator("#nearest button").first).to_be_focused()


def test_phone(visit, file):
    page = settle(visit(file, viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True))
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.touchscreen.tap(*spot(page, "BIO 103"))
    expect(page.locator("#details h2")).to_have_text("Écologie")
    expect(page.locator("#details h2")).to_be_in_viewport()
    screen, y = page.context.new_cdp_session(page), spot(page, "BIO 103")[1] - 60
    for kind, gap in [("touchStart", 30), ("touchMove", 60)]:
        fingers = [{"x": 180 - gap, "y": y}, {"x": 180 + gap, "y": y}]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert settle(page).evaluate("view.zoom") == pytest.approx(2)


def test_on_a_phone_results_are_above_the_keyboard_and_the_panel_pulls_up(visit, file):
    page = settle(visit(file, viewport={"width": 360, "height": 700}, has_touch=True))
    page.fill("#search", "studies")
    assert page.locator("#matches li").nth(2).bounding_box()["y"] < 300
    page.locator("#matches button").first.tap()
    low = page.locator("#panel").bounding_box()["y"]
    page.tap("#handle")
    assert page.locator("#panel").bounding_box()["y"] < low - 150


def test_codes_alone_are_enough(visit, tmp_path):
    bare = COURSES.assign(**dict.fromkeys(FIELDS, ""))
    (tmp_path / "atlas.html").write_text(explorer_page("Bare", False, bare, SPACE, POINTS, None), "utf-8")
    page = settle(visit(tmp_path / "atlas.html"))
    assert page.locator("#color option").all_inner_texts() == ["Students"]
    assert page.locator(".notice").count() == 0
    assert {label["text"] for label in page.evaluate("stage.labels")} & set(COURSES.index)
    page.mouse.click(*spot(page, "MUS 104"))
    assert listed(page, "nearest") == list(SPACE.nearest("MUS 104").index)
    page.keyboard.press("l")
    assert len(listed(page, "members")) == 48
