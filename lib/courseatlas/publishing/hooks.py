"""What the book adds to Sphinx: links to the glossary, and the text of each section for its search."""

import json
import re
from pathlib import Path

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx

# Words that the chapters also use in their everyday sense.
EVERYDAY = {"blend", "leak", "rank", "resource", "sequence", "view", "window"}
SEARCHED = nodes.section | nodes.definition_list_item


def glossary_pattern(glossary: str) -> re.Pattern[str]:
    terms = set(map(str.lower, re.findall(r"(?m)^(\w.*)\n  \w", glossary))) - EVERYDAY
    longest_first = sorted(terms, key=lambda term: (-len(term), term))
    return re.compile(rf"(?i)(?<![\w-])({'|'.join(map(re.escape, longest_first))})s?(?![\w-])")


def link_terms(app: Sphinx, page: nodes.document) -> None:
    """Link the first use of each term in a chapter's own prose, which holds no user's text."""
    if not app.env.docname[:2].isdigit():
        return
    pattern, linked = glossary_pattern((app.srcdir / "glossary.md").read_text("utf-8")), set()
    for text in list(page.findall(nodes.Text)):
        inside = [text.parent]
        while inside[-1].parent:
            inside.append(inside[-1].parent)
        in_prose = isinstance(text.parent, nodes.paragraph | nodes.strong)
        if not in_prose or any("cell" in node.get("classes", []) for node in inside):
            continue
        parts, end = list[nodes.Node](), 0
        for use in pattern.finditer(text):
            if (term := use[1].lower()) not in linked:
                linked.add(term)
                target = {"refdomain": "std", "reftype": "term", "reftarget": term, "refexplicit": True}
                parts += [nodes.Text(text[end : use.start()]), pending_xref("", nodes.Text(use[0]), **target)]
                end = use.end()
        text.parent.replace(text, [*parts, nodes.Text(text[end:])])


def write_sections(app: Sphinx, error: Exception | None) -> None:
    found = []
    for name in [] if error else sorted(app.env.found_docs):
        for part in app.env.get_doctree(name).findall(lambda node: isinstance(node, SEARCHED)):
            own = [child for child in part.children[1:] if not isinstance(child, nodes.section)]
            prose, code = (
                " ".join(" ".join(node.astext().split()) for child in own for node in child.findall(kind))
                for kind in (nodes.paragraph, nodes.literal_block)
            )
            entry = {
                "page": app.env.titles[name].astext(),
                "heading": part.children[0].astext(),
                "link": f"{name}.html#{[*part['ids'], *part.children[0]['ids']][0]}",
                "text": re.sub(r"</?a\b[^>]*>", "", prose),
                "code": code,
            }
            if name != "glossary" or not isinstance(part, nodes.section):
                found.append(entry)
    Path(app.outdir, "_static", "sections.js").write_text(f"const SECTIONS = {json.dumps(found)};")


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", link_terms)
    app.connect("build-finished", write_sections)
