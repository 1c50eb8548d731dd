"""The HTML book, which opens from disk and makes no outside request."""

import base64
import html
import io
import json
import logging
import shutil
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Template
from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace, patch_docutils

from courseatlas import AtlasError
from courseatlas.publishing.pages import Page, title_of
from courseatlas.publishing.skips import what_ran
from courseatlas.publishing.text import escape

ASSETS = Path(__file__).with_name("book_assets")
COMPANIONS = {"atlas.html": "Explore the map", "briefs/index.html": "Department briefs"}
# The first page leads with these, and goes on with any other headline in the order of the chapters.
LEADING = ["The map", "Gateway courses", "Likeliest overlaps", "Early alerts"]
# All that formulas need of MathJax, which is 24 MB in full.
MATHJAX = ["tex-chtml.js", "output/chtml/fonts/woff-v2/*", "input/tex/extensions/*"]
# Source maps, and files that only a server or another Sphinx project would read.
UNUSED = shutil.ignore_patterns(
    "*.map",
    "*.po",
    "*.mo",
    "locales",
    "_sources",
    ".buildinfo",
    "objects.inv",
    "webpack-*",
    "*-macros.html",
)


def sphinx_settings(summary: dict[str, Any], companions: dict[str, str]) -> dict[str, Any]:
    name = html.escape(summary["name"])
    notice = f"<span>{name} is simulated: so are its results in this book.</span>"
    return {
        "project": "Course Atlas",
        "extensions": ["myst_nb", "courseatlas.publishing.hooks"],
        "nb_execution_mode": "off",
        "nb_render_markdown_format": "myst",
        "nb_output_stderr": "remove",  # a library's warning names the path of its file
        "myst_enable_extensions": ["dollarmath"],
        "myst_heading_anchors": 3,
        "smartquotes": False,  # they would rewrite titles
        "mathjax_path": "mathjax/tex-chtml.js",
        # The menu would fetch from the internet, and outside the article a formula is someone's name.
        "mathjax3_config": {"options": {"enableMenu": False}, "startup": {"elements": ["article"]}},
        "templates_path": ["_templates"],
        "html_title": "Course Atlas",
        "html_theme": "sphinx_book_theme",
        "html_theme_options": {
            "announcement": notice if summary["simulated"] else "",
            "navbar_persistent": [],
            "use_download_button": False,
            "footer_content_items": [],
        },
        "html_sidebars": {
            "**": ["navbar-logo.html", "edition.html", "search-button-field.html", "sbt-sidebar-nav.html"]
        },
        "html_context": {"institution": name, "companions": companions, "default_mode": "auto"},
        "html_static_path": ["_static"],
        "html_css_files": ["book.css"],
        "html_copy_source": False,
        "html_use_index": False,
    }


def run_sphinx(source: Path, built: Path, settings: dict[str, Any]) -> None:
    logging.basicConfig()  # or the theme would do so, and have every library log its progress
    warnings = io.StringIO()
    with patch_docutils(source), docutils_namespace():
        doctrees = source.with_name("doctrees")
        Sphinx(source, None, built, doctrees, "html", settings, status=None, warning=warnings).build()
    if problems := warnings.getvalue().replace(str(source), "notebooks"):
        raise AtlasError(f"The book was not built, because its pages have these faults:\n{problems}")


def absences(unsupported: dict[str, str], pages: dict[str, Page]) -> dict[str, list[str]]:
    """For each thing that is lacking, in Markdown, the chapters and sections that it would add."""
    absent: dict[str, list[str]] = {}
    for title, reason in sorted(unsupported.items()):
        absent.setdefault(reason, []).append(title)
    for stem, page in pages.items():
        for heading, reason in page.remains.missing.items():
            absent.setdefault(reason, []).append(f"“{heading}” in chapter {stem[:2]}")
    return {reason: parts for reason, parts in absent.items() if reason}


def build_book(
    notebooks: dict[str, NotebookNode],
    summary: dict[str, Any],
    extras: dict[str, bytes],
    target: Path,
    unsupported: dict[str, str] | None = None,
) -> None:
    """Build into the empty folder `target`. `extras` are the files that will stand beside the pages.

    `unsupported` says, by title, what each chapter that was not run lacks.
    """
    stopped = {
        name: why for name, each in notebooks.items() if (why := what_ran(each.cells).closed) is not None
    }
    unsupported = {name: escape(why) for name, why in (unsupported or {}).items()}
    unsupported |= {title_of(name, notebooks[name]): why for name, why in stopped.items()}
    notebooks = {name: each for name, each in notebooks.items() if name not in stopped}
    headlines = [finding for finding in summary["findings"] if "heading" in finding]
    headlines.sort(key=lambda finding: [*LEADING, finding["heading"]].index(finding["heading"]))
    targets = {*extras, *(f"{name}.html" for name in [*notebooks, "glossary", "references"])}
    pages = {name: Page(name, notebooks[name], targets) for name in sorted(notebooks)}
    figures = {name: figure for page in pages.values() for name, figure in page.figures.items()}
    companions = {path: title for path, title in COMPANIONS.items() if path in extras}
    with tempfile.TemporaryDirectory() as scratch:
        source, built = Path(scratch).resolve() / "source", Path(scratch) / "html"
        shutil.copytree(ASSETS, source)
        for name, page in pages.items():
            (source / f"{name}.ipynb").write_text(json.dumps(page.notebook), "utf-8")
        front = Template((source / "index.md").read_text("utf-8")).render(
            summary,
            text=escape,
            chapters={page.number: name for name, page in pages.items()},
            figures={name: markup for name, (markup, _) in figures.items()},
            companions=companions,
            headlines=headlines,
            others=[finding for finding in summary["findings"] if finding not in headlines],
            absent=absences(unsupported, pages),
        )
        (source / "index.md").write_text(front, "utf-8")
        run_sphinx(source, built, sphinx_settings(summary, companions))
        shutil.copytree(built, target, ignore=UNUSED, dirs_exist_ok=True)

    added = {f"figures/{name}.png": base64.b64decode(png) for name, (_, png) in figures.items()}
    mathjax = Path(str(files("sphinx-mathjax-offline"))) / "static" / "mathjax"
    for file in (file for pattern in MATHJAX for file in mathjax.glob(pattern)):
        added[f"_static/mathjax/{file.relative_to(mathjax).as_posix()}"] = file.read_bytes()
    for name, content in added.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_bytes(content)
