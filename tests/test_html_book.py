"""The HTML book, built from small notebooks written out here."""

import base64
import html
import io
import re

import pytest
from chromium import browser, visit  # noqa: F401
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


def test_a_skipped_section_leaves_its_heading_and_one_line():
    line = "**This section is skipped.** It needs a log."
    assert visible(
        *[prose("## One"), code("chapter.needs(\n  False, 'x'\n)", shown(line)), skipped(), prose("Lost.")],
        *[prose("### Lost"), prose("## Lost too"), skipped(), prose("Lost.")],
        *[prose("## Summary"), prose("Kept.")],
        *[prose("## Two"), code("chapter.resume()\nkept()"), prose("Kept too."), code("chapter.finish()")],
    ) == ["## One", line, "## Summary", "Kept.", "## Two", "kept()", "Kept too."]


def test_a_skipped_chapter_ends_at_its_line():
    line = "**This chapter is skipped.** It needs a log."
    assert visible(
        *[code("chapter.requires(True, 'x')"), code("kept()"), code("chapter.requires(0, 'x')", shown(line))],
        *[prose("## Lost"), skipped("chapter.resume()"), prose("## Summary"), skipped(tags=["solution"])],
        code("chapter.finish()"),
    ) == ["kept()", line]


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    table = f'<table class="dataframe"><caption>{html.escape(MARKUP)}</caption><tr><td>1</td></tr></table>'
    warning = new_output("stream", name="stderr", text="/home/secret/lib.py:1: Warning")
    cells = [
        prose("# The map"),
        code('out = "default-secret"', tags=["parameters"]),
        code('out = "/home/secret"', tags=["injected-parameters"]),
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
        prose("After."),
    ]
    notebooks = {"05_map": new_notebook(cells=cells), "00_overview": new_notebook(cells=[prose("# Start")])}
    findings = [{"chapter": 5, "text": f"**Found** {escape(MARKUP)}", "figure": "05_map"}]
    target = tmp_path_factory.mktemp("book")
    build_book(notebooks, SUMMARY | {"findings": findings}, {"atlas.html": b""}, target)
    (target / "atlas.html").touch()
    return target


def test_nothing_private_or_broken_is_left(book):
    assert not list(book.rglob(".*")) and not list(book.rglob("*.ipynb"))
    for file in [*book.glob("*.html"), book / "searchindex.js"]:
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
    expect(page.locator(".finding > p")).to_have_text(f"Found {MARKUP} Chapter 05")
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
    expect(page.locator("#absent")).to_have_text(re.compile(r"^\s*Absent#\s*This section .* a log.\s*$"))
    expect(page.locator("article")).not_to_contain_text("Caption again")
    assert page.locator("p", has_text="See the start, gone").locator("a").all_inner_texts() == [
        "the start",
        "it",
    ]
    folded = [page.get_by_text(text) for text in ("Forty-two.", "Because.", "After.")]
    assert [text.is_visible() for text in folded] == [False, False, True]
    page.get_by_text("Solution").click()
    assert all(text.is_visible() for text in folded)


def test_search_works_from_disk(book, visit):
    page = visit(book / "index.html")
    page.locator(".search-button-field:visible").click()
    page.keyboard.type("quokka\n")
    expect(page.locator("ul.search a")).to_have_text(["05. The map"], timeout=20_000)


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
