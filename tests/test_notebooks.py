"""The stored edition: in step with its sources, and true of today's code on any processor."""

import ast
import base64
import builtins
import io
import re
import shutil
import symtable
from collections import Counter

import jupytext
import numpy as np
import pytest
from chapters import SOURCES, Nbval, code_cells, names_in
from PIL import Image
from tolerance import agrees

from courseatlas import SHIPPED
from courseatlas.publishing.pages import BULLET, Page
from courseatlas.publishing.skips import marks

each_chapter = pytest.mark.parametrize("number", SOURCES)
FIGURES = sorted((SHIPPED / "figures").glob("[0-9]*.png"))
# Rounding error, at the start of training and in every learned space.
JITTER = """
import numpy as np
from courseatlas.courses import embedding, search, skipgram
from courseatlas.courses.space import Space

def jitter(vectors):
    noise = np.random.default_rng(0).standard_normal(vectors.shape)
    return (vectors * (1 + 1e-6 * noise)).astype(vectors.dtype)

skipgram.factorize = lambda *args, exact=skipgram.factorize, **more: list(map(jitter, exact(*args, **more)))
embedding.Space = search.Space = lambda courses, vectors: Space(courses, jitter(vectors))
"""


def cells(path):
    return [
        (cell.cell_type, cell.source, cell.metadata.get("tags", [])) for cell in jupytext.read(path).cells
    ]


def stored_cells():
    notebooks = [jupytext.read(source.with_suffix(".ipynb")) for source in SOURCES.values()]
    return [cell for notebook in notebooks for cell in notebook.cells if cell.get("outputs")]


@each_chapter
def test_the_pair_is_in_step(number):
    assert cells(SOURCES[number]) == cells(SOURCES[number].with_suffix(".ipynb")), "run `make edition`"


@each_chapter
def test_a_chapter_has_the_shape_of_a_lesson(number):
    found = cells(SOURCES[number])
    prose = " ".join(" ".join(text.split()) for kind, text, _ in found if kind == "markdown")
    assert "will learn" in prose
    assert prose.index("## Summary") < prose.index("## Exercises")
    assert prose.count("**Exercise ") in (3, 4)
    assert sum(kind == "code" and "solution" in tags for kind, _, tags in found) >= prose.count("**Exercise ")
    assert found[-1][1] == "chapter.finish()"


@each_chapter
def test_a_name_that_cells_share_is_set_in_one_cell(number):
    """Otherwise what a cell shows depends on which cells ran before it."""
    names = [names_in(cell.source) for cell in code_cells(number)]
    setters = Counter(name for bound, _ in names for name in bound)
    assert {name for _, taken in names for name in taken if setters[name] > 1} == set()


@each_chapter
def test_a_function_takes_its_inputs(number):
    """So that a student can lift it out: it may use imports, constants and other functions, and nothing else."""

    def outer_names(scope):
        own = {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global()}
        return own.union(*map(outer_names, scope.get_children()))

    source = SOURCES[number].read_text("utf-8")
    module = symtable.symtable(source, "chapter", "exec")
    defined = {node.name for node in ast.parse(source).body if hasattr(node, "name")}
    allowed = {symbol.get_name() for symbol in module.get_symbols() if symbol.is_imported()}
    used = set().union(*(outer_names(each) for each in module.get_children() if each.get_name() in defined))
    assert {name for name in used - allowed - defined - set(dir(builtins)) if not name.isupper()} == set()


@each_chapter
def test_no_run_of_cells_goes_without_a_result(number):
    plumbing = re.compile(r"chapter\.(needs|requires|resume|finish)\(|institution = |(?s:.*)open_chapter\(")
    stored = jupytext.read(SOURCES[number].with_suffix(".ipynb")).cells
    steps = [cell for cell in stored if cell.cell_type == "code" and not plumbing.match(cell.source)]
    assert "---" not in "".join("+" if cell.outputs else "-" for cell in steps)


@each_chapter
def test_a_bullet_leaves_the_page_with_its_section(number):
    """Its comment must name a heading, however the line has been wrapped."""
    prose = "\n".join(text for kind, text, _ in cells(SOURCES[number]) if kind == "markdown")
    headings = re.findall(r"(?m)^## (.+)", prose)
    page = Page(SOURCES[number].stem, jupytext.read(SOURCES[number]), [])
    page.remains.dropped.update(headings)
    assert "<!--" not in BULLET.sub(page.bullet, prose)


@each_chapter
def test_a_cell_neither_asserts_nor_repeats_a_finding(number):
    for cell in code_cells(number):
        assert "assert " not in cell.source
        assert cell.source.count("chapter.finding(") <= cell.source.count("key=")


@each_chapter
def test_stored_outputs_are_todays(campus_nbval, number):
    assert campus_nbval.done[number].returncode == 0, campus_nbval.done[number].stdout[-6000:]


def test_few_outputs_are_ignored():
    for chapter in [stored_cells(), *(code_cells(number) for number in SOURCES)]:
        assert np.mean(["nbval-ignore-output" in cell.metadata.get("tags", []) for cell in chapter]) < 0.05


@pytest.mark.parametrize(
    ("stored", "fresh", "tag", "expected"),
    [
        ("MRR 0.25 and 61%", "MRR 0.26 and 60%", "", True),
        ("MRR 0.25", "MRR 0.27", "", False),
        ("1,297 students", "1,298 students", "", False),
        ("+0.00: a gain", "-0.00: a gain", "", True),
        ("+0.00: a gain", "+0.00: a loss", "approximate", False),
        ("<tr>a 16.50<tr>b 17.00</tbody>", "<tr>b 16.50<tr>a 17.00</tbody>", "approximate", True),
        ("<tr>a 16.50<tr>b 17.00</tbody>", "<tr>a 16.50<tr>b 21.00</tbody>", "approximate", False),
        ("AUC 0.84", "AUC 0.80", "approximate", False),
        ("a, b, c, d, e", "b, a, c, d, f", "word-lists", True),
        ("a, b, c, d, e", "a, b, c, g, f", "word-lists", False),
    ],
)
def test_what_the_comparison_forgives(stored, fresh, tag, expected):
    assert agrees(stored, fresh, [tag]) == expected


@pytest.mark.slow
def test_outputs_do_not_rest_on_the_last_bits(tmp_path, campus_book):
    nbval = Nbval(tmp_path, JITTER)
    nbval.run_all(list(SOURCES)[1:])
    assert [done.stdout[-6000:] for done in nbval.done.values() if done.returncode] == []
    ours, theirs = (np.loadtxt(folder / "vectors.tsv") for folder in (nbval.out, campus_book))
    assert 1e-7 < np.abs(ours - theirs).max() < 0.1
    assert [file.name for file in FIGURES if not alike(file, nbval.out / "figures" / file.name)] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "module", "function", "damage"),
    [
        (3, "courses.space", "places", "right(*args, **kwargs) + 1"),
        (7, "learners.ngrams", "count_ngrams", "right(*args, **kwargs)[..., ::-1]"),
        (9, "advising.ranker", "Ranker.__call__", "-right(*args, **kwargs)"),
    ],
)
def test_nbval_notices_broken_code(campus_book, tmp_path, number, module, function, damage):
    """The damage is done as the kernel starts, so that no hash of a file can give it away."""
    nbval = Nbval(
        tmp_path,
        f"import courseatlas.{module} as damaged\n"
        f"damaged.{function} = lambda *args, right=damaged.{function}, **kwargs: {damage}\n",
    )
    shutil.copytree(campus_book, nbval.out)
    assert "Cell outputs differ" in nbval.run(number).stdout


def thumbnail(file):
    return np.asarray(Image.open(file).convert("RGB").resize((48, 48), Image.Resampling.BOX), float)


def is_map(file):
    return file.name.startswith(("05_", "11_path"))


def alike(stored, fresh):
    """Charts must match in small. t-SNE moves its points, so a map need only use as much of each color."""
    a, b = thumbnail(stored), thumbnail(fresh)
    if is_map(stored):
        ink = (255 - b).mean(axis=(0, 1)) / (255 - a).mean(axis=(0, 1))
        whole = stored.stem in ("05_map", "05_lower_division")  # a close-up may show other courses
        return np.abs(ink - 1).max() < (0.2 if whole else 0.7)
    return np.abs(a - b).mean() < 1.5


def test_the_stored_figures_are_those_of_the_stored_notebooks():
    outputs = [output for cell in stored_cells() for output in cell.outputs if "figure" in marks(output)]
    shown = {f"{marks(each)['figure']}.png": base64.b64decode(each.data["image/png"]) for each in outputs}
    assert shown == {file.name: file.read_bytes() for file in FIGURES}


def test_the_stored_figures_are_todays(campus_run):
    assert [file.name for file in FIGURES] == sorted(file.name for file in (campus_run / "figures").iterdir())
    assert [file.name for file in FIGURES if not alike(file, campus_run / "figures" / file.name)] == []


@pytest.mark.parametrize("file", FIGURES, ids=lambda file: file.stem)
def test_a_blank_or_mirrored_figure_would_be_noticed(file):
    image, mirrored, blank = Image.open(file), io.BytesIO(), io.BytesIO()
    image.transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(mirrored, "png")
    Image.new("RGB", image.size, "white").save(blank, "png")
    assert not alike(file, blank)
    assert is_map(file) or not alike(file, mirrored)
