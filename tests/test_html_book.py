"""The HTML book, built from small notebooks written out here."""

import base64
import html
import io
import re

import pytest
from browsers import browser, visit  # noqa: F401
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image
from playwright.sync_api import expect

from courseatlas import AtlasError
from courseatlas.publishing.book import build_book
from courseatlas.publishing.pages import Page
from courseatlas.publishing.text import escape

# ruff: noqa: F811
MARKUP = '<img src=x onerror=alert(1)> *A* "B" -- $x$ \\(y\\) {{ 7*7 }} [c](d)'
SUMMARY = {"name": MARKUP, "about": MARKUP, "simulated": True, "effort": "standard", "findings": []}
prose = new_markdown_cell
pytestmark = pytest.mark.filterwarnings("ignore::sphinx.deprecation.RemovedInSphinx11Warning")


def shown(data, kind="text/markdown", **marks):
    return new_output("display_data", {kind: data}, metadata={"courseatlas": marks})


def code(source, *outputs, tags=()):
    return new_code_cell(source, outputs=list(outputs), metadata={"tags": list(tags)})


def skipped(source="lost()", **options):
    return code(source, shown("*Skipped.*", skipped=True), **options)


def figure(name):
    png = io.BytesIO()
    Image.new("RGB", (40, 20), "blue").save(png, "png")
    image = shown(
        base64.b64encode(png.getvalue()).decode(), "image/png", figure=name, caption=MARKUP, alt=MARKUP
    )
    return code("draw()", image, shown("*Caption again*", caption=True))


def visible(*cells):
    page = Page("03_x", new_notebook(cells=[prose("# Title"), *cells]), [])
    lines = []
    for cell in page.notebook.cells[1:]:
        lines += [] if "remove-input" in cell.metadata.get("tags", []) else [cell.source]
        lines += [output.data["text/markdown"] for output in cell.get("outputs", [])]
    return lines


def gate(reason, part="section"):
    return code("chapter.needs(\n  False, 'x'\n)", shown(f"**This {part} is skipped.** {reason}"))


def test_a_skipped_section_leaves_nothing():
    assert visible(
        *[prose("## One\n\nLost."), code("prepare()"), gate("It needs a log."), skipped(), prose("Lost.")],
        *[prose("### Lost"), prose("## Lost too"), skipped(), prose("Lost.")],
        *[prose("## Summary\n- Lost\n  too. <!-- One -->\n- Kept. <!-- Two -->\n- Also.")],
        *[prose("## Two"), code("chapter.resume()\nkept()", shown("1")), gate(""), prose("Lost."), skipped()],
    ) == ["## Summary\n- Kept. <!-- Two -->\n- Also.", "## Two", "kept()", "1"]


def test_a_tables_row_about_an_absent_chapter_goes():
    assert visible(prose("| A |\n|---|\n| [07](07_x.ipynb) |\n| B |")) == ["| A |\n|---|\n| B |"]


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    table = f'<table class="dataframe"><caption>{html.escape(MARKUP)}</caption><tr><td>1</td></tr></table>'
    warning = new_output("stream", name="stderr", text="/home/secret/lib.py:1: Warning")
    cells = [
        prose("# The map"),
        code('out = "default-secret"', tags=["parameters"]),
        code('out = "/home/secret"', tags=["injected-parameters"]),
        prose("A baseline, the baselines and a `cosine`."),
        prose("Quokkas cost $a^2 + \\boldsymbol{b}$.\n\n$$\n\\sum_i x_i\n$$"),
        prose("See [the start](00_overview.ipynb), [gone](09_uses.ipynb) and [it](../book/atlas.html)."),
        code("say()", shown(f"Nearest: {escape(MARKUP)}"), shown(table, "text/html"), warning),
        figure("05_first"),
        figure("05_map"),
        prose("## Absent"),
        code("chapter.needs(False, 'x')", shown("**This section is skipped.** It needs a log.")),
        skipped(),
        prose("## Exercises"),
        code("answer()", shown("Forty-two."), tags=["solution"]),
        prose("Because.", metadata={"tags": ["solution"]}),
        prose("After the wombats."),
    ]
    notebooks = {"05_map": new_notebook(cells=cells), "00_overview": new_notebook(cells=[prose("# Start")])}
    notebooks["06_words"] = new_notebook(
        cells=[prose("# Words"), gate("It needs text.", "chapter"), skipped()]
    )
    found = {"chapter": 5, "text": f"**Found** {escape(MARKUP)}", "figure": "05_map"}
    findings = [
        {"chapter": 5, "text": "A score.", "figure": None},
        found | {"heading": "The map", "trust": "Some."},
    ]
    target = tmp_path_factory.mktemp("book")
    build_book(
        notebooks,
        SUMMARY | {"findings": findings},
        {"atlas.html": b""},
        target,
        {"07. Clicks": "It needs a log."},
    )
    (target / "atlas.html").touch()
    return target


def test_nothing_private_or_broken_is_left(book):
    assert not list(book.rglob(".*")) and not list(book.rglob("*.ipynb"))
    for file in [*book.glob("*.html"), book / "_static" / "sections.js"]:
        assert not re.search(r"secret|/tmp|site-packages", file.read_text("utf-8"))
    for file in book.glob("*.html"):
        for link in re.findall(r'(?:href|src)="(?!https://doi.org/|data:)([^"#?]+)', file.read_text("utf-8")):
            assert (book / link).is_file(), (file.name, link)


def test_every_page_says_simulated_and_keeps_the_name_as_text(book, visit):
    page = visit(book / "index.html")
    for file in set(book.glob("*.html")) - {book / "atlas.html"}:
        page.goto(file.as_uri())
        expect(page.get_by_label("Announcement")).to_contain_text(f"{MARKUP} is simulated")
        assert page.locator("img[src=x]").count() == 0


def test_first_page(book, visit):
    page = visit(book / "index.html")
    expect(page.locator(".institution")).to_contain_text(MARKUP)
    expect(page.locator(".about")).to_have_text(MARKUP)
    expect(page.locator("#the-map > .finding > p")).to_have_text(f"Found {MARKUP}")
    expect(page.locator(".trust")).to_have_text("How far to trust it. Some. Chapter 05")
    expect(page.get_by_text("A score.")).to_be_hidden()
    assert page.locator("#not-in-this-edition li").all_inner_texts() == [
        "06. Words: It needs text.",
        "07. Clicks; “Absent” in chapter 05: It needs a log.",
    ]
    assert page.locator(".finding img").evaluate("(image) => image.naturalWidth") == 40
    contents = page.locator(".toctree-wrapper a").all_inner_texts()
    assert contents == ["00. Start", "05. The map", "Glossary", "References"]
    assert page.locator("article .companions a").all_inner_texts() == ["Explore the map"]


def test_a_chapter(book, visit):
    page = visit(book / "05_map.html")
    expect(page.locator("mjx-container")).to_have_count(2)
    assert page.locator("mjx-merror").count() == 0
    assert page.locator("figcaption").all_inner_texts() == [f"Figure 5.{i}. {MARKUP}" for i in (1, 2)]
    assert page.locator("figure img").first.get_attribute("alt") == MARKUP
    expect(page.locator("caption")).to_have_text(f"Table 5.1. {MARKUP}")
    expect(page.locator("article")).to_contain_text(f"Nearest: {MARKUP}")
    expect(page.locator("article")).not_to_contain_text(re.compile("Absent|skipped"))
    assert page.locator("article a[href*='#term-']").all_inner_texts() == ["baseline"]
    expect(page.locator("article")).not_to_contain_text("Caption again")
    assert page.locator("p", has_text="See the start, gone").locator("a").all_inner_texts() == [
        "the start",
        "it",
    ]
    folded = [page.get_by_text(text) for text in ("Forty-two.", "Because.", "After the wombats.")]
    assert [text.is_visible() for text in folded] == [False, False, True]
    page.get_by_text("Solution").click()
    assert all(text.is_visible() for text in folded)


def test_search_works_from_disk(book, visit):
    page = visit(book / "index.html")
    page.locator(".search-button-field:visible").click()
    page.keyboard.type("the wombat\n")
    expect(page.locator("ul.search a")).to_have_text(["05. The map › Exercises"], timeout=20_000)
    expect(page.locator("ul.search mark")).to_have_text("wombats")
    page.locator("ul.search a").click()
    assert page.url.endswith("05_map.html#exercises")


def test_the_book_follows_the_devices_dark_mode(book, visit):
    for scheme in ("dark", "light"):
        expect(visit(book / "05_map.html", color_scheme=scheme).locator("html")).to_have_attribute(
            "data-theme", scheme
        )


def test_a_warning_stops_the_build(tmp_path):
    notebooks = {"01_x": new_notebook(cells=[prose("# Title\n\nSee [this](nowhere.md).")])}
    with pytest.raises(AtlasError, match="01_x.*nowhere"):
        build_book(notebooks, SUMMARY, {}, tmp_path)
    assert not list(tmp_path.iterdir())


def test_every_page_of_the_campus(campus_book, visit):
    page = visit(campus_book / "book" / "index.html")
    assert page.locator("article .companions a").count() == 2
    assert page.locator(".finding img").count() >= 3
    for file in (campus_book / "book").glob("[0-9][0-9]_*.html"):
        page.goto(file.as_uri())
        page.evaluate("window.MathJax?.startup.promise")
        assert page.locator("mjx-merror, .math:not(:has(mjx-container)), article img:not([alt])").count() == 0
        assert page.locator("details.solution:not([open])").count() >= 3
        assert "chapter.finish" not in page.text_content("article")
        assert str(campus_book) not in file.read_text("utf-8")
