"""`courseatlas run` and `bind`. Either succeeds as a whole, or leaves the results as they were."""

from collections.abc import Iterable
from pathlib import Path

import jupytext
import nbformat

from courseatlas import PACKAGE, SHIPPED, AtlasError
from courseatlas.binding import add_notebook, executed_notebooks, page_name, stage_book
from courseatlas.cluster import connect
from courseatlas.edition import Edition, default_out
from courseatlas.execution import NEEDS, console, execute_all
from courseatlas.inputs.cache import digest, file_hash
from courseatlas.inputs.cleaning import clean
from courseatlas.inputs.support import lacking
from courseatlas.manifest import stale
from courseatlas.outputs import Folder
from courseatlas.publishing.pages import title_of
from courseatlas.sources import code_in, find_chapters


def unsupported(edition: Edition, sources: dict[int, Path]) -> dict[int, str]:
    """What each chapter lacks that would stop at once. An edited copy that does not ask is left to itself."""
    needs = lacking(edition.data)
    asking = (
        n for n, source in sources.items() if "chapter.requires()" in source.read_text("utf-8", "replace")
    )
    return {number: needs[number] for number in asking if number in needs}


def contents(files: Iterable[Path]) -> str:
    return digest([file_hash(file) for file in files if file.is_file() and file.suffix != ".pyc"])


def book_state(edition: Edition, code: str) -> str:
    """A digest of all that a whole book is made from, and of all that it left in the folder."""
    folder = edition.folder
    made = [*(folder.root / name for name in folder.written()), *sorted(folder.private.glob("built/**/*"))]
    return digest([edition.made_from, code, contents(made)])


def refuse_hopeless(edition: Edition, chosen: dict[int, Path], book: bool) -> None:
    """What would stop the run later, before any work."""
    data, settings = edition.data, edition.settings
    if data.enrollments is not None:
        if 1 in chosen:
            clean(data.enrollments, data.catalog, settings.rules)
        if 2 in chosen and settings.scheduler:
            connect(settings.scheduler).close()
    names = ["summary.json", *(f"notebooks/{source.stem}.ipynb" for source in chosen.values())]
    if 2 in chosen:
        names += ["vectors.tsv", "metadata.tsv", "vectors.kv"]
    if book:
        names += ["book/index.html", "book/atlas.html"]
        names += [name for name in edition.folder.written() if name.startswith("book/")]
    built = edition.folder.manifests("built")
    names += [name for chapter in built if int(chapter) in chosen for name in built[chapter].public]
    edition.folder.refuse_foreign(names)


def refuse_stale(edition: Edition, chosen: dict[int, Path], copies: dict[int, Path], book: bool) -> None:
    """Each chapter that will be read or bound, but not run, must be current."""
    built = edition.view("built", edits=False)
    used = {earlier for number in chosen for earlier in NEEDS.get(number, [])}
    used -= lacking(edition.data).keys()
    used |= set(map(int, built.current)) if book else set()
    for number in sorted(used - chosen.keys()):
        chapter = f"{number:02}"
        fault = built.fault(chapter)
        if not fault:
            manifest, copy = built.current[chapter], copies.get(number)
            edited = manifest.edited()
            if copy and manifest.code not in ("", code_in(copy)):
                edited = copy.name
            fault = edited and stale(chapter, edited)
        if fault:
            raise AtlasError(f"{fault}. Run it too: add it to --chapters, or run them all.")


def find_notebooks(
    edition: Edition, chosen: dict[int, Path], sources: dict[int, Path], folder: Path | None
) -> tuple[dict[str, Path], dict[int, Path]]:
    """Of the chapters that papermill ran: their executed notebooks, or else their sources, to run again."""
    current = edition.view("built", edits=False).current
    bare = {name: each for name, each in current.items() if not each.notebook and int(name) not in chosen}
    places = [Path.cwd(), edition.folder.root, *filter(None, [folder])]
    found = executed_notebooks({name: each.ticket for name, each in bare.items()}, places)
    again = {}
    for chapter in sorted(bare.keys() - found.keys()):
        source = sources.get(int(chapter))
        if source is None or bare[chapter].code not in ("", code_in(source)):
            raise AtlasError(
                f"The notebook that papermill wrote for chapter {chapter} is not in this folder or in the "
                "output folder. Name its folder: courseatlas bind --executed FOLDER."
            )
        console.print(f"Chapter {chapter} runs again: its executed notebook was not found.")
        again[int(chapter)] = source
    return found, again


def build(
    edition: Edition,
    sources: dict[int, Path],
    chosen: dict[int, Path],
    book: bool,
    executed: Path | None = None,
) -> Path:
    folder, absent = edition.folder, unsupported(edition, sources)
    for reason in dict.fromkeys(absent[number] for number in chosen if number in absent):
        numbers = ", ".join(f"{number:02}" for number in chosen if absent.get(number) == reason)
        console.print(f"Left out: chapter {numbers}. {reason}", markup=False, highlight=False)
    chosen = {number: source for number, source in chosen.items() if number not in absent}
    found, again = find_notebooks(edition, chosen, sources, executed) if book else ({}, {})
    refuse_hopeless(edition, chosen | again, book)
    execute_all(chosen | again, edition)
    adopted = []
    if book:
        for chapter, manifest in edition.outcome().items():
            if chapter in found:
                notebook = nbformat.read(found[chapter], 4)
                add_notebook(folder, chapter, manifest, page_name(chapter, notebook, sources), notebook)
                # papermill may have been told to write just where the notebook belongs.
                place = folder.root / str(manifest.notebook)
                if place.exists() and place.samefile(found[chapter]):
                    adopted.append(str(manifest.notebook))
        with console.status("Binding the book"):
            stage_book(
                edition,
                {title_of(sources[n].stem, jupytext.read(sources[n])): why for n, why in absent.items()},
            )
        if unrun := [
            f"{n:02}" for n in sorted(sources.keys() - absent.keys() - set(map(int, edition.outcome())))
        ]:
            console.print(
                f"Not in the book, since they have no current results: chapters {', '.join(unrun)}."
            )
    edition.publish([f"{number:02}" for number in chosen], adopted)
    return folder.root / "book" / "index.html" if book else folder.root


def run(
    institution: str = "campus",
    out: str | Path = "",
    effort: str = "standard",
    chapters: list[int] | None = None,
    notebooks: Path | None = None,
    book: bool = True,
    again: bool = False,
) -> Path:
    """Run the book, or some of its chapters, and return the path of its first page (or of the folder).

    A whole book is not run `again` if nothing has changed. Edited copies always are: they may read anything.
    """
    sources = find_chapters(notebooks)
    if unknown := set(chapters or []) - set(sources):
        raise AtlasError(f"There is no chapter {min(unknown)}. There are: {', '.join(map(str, sources))}.")
    chosen = {number: source for number, source in sources.items() if chapters is None or number in chapters}
    with console.status("Reading the inputs"):
        edition = Edition(str(institution), out, effort)
    with edition.folder.batch():
        whole, stamp = book and not (chapters or notebooks), edition.folder.private / "whole-book"
        code = contents(
            [*sources.values(), *sorted(PACKAGE.rglob("*")), SHIPPED / "data" / "replications.csv"]
        )
        if whole and not again and stamp.exists() and stamp.read_text() == book_state(edition, code):
            console.print("Nothing has changed since this book was made. To run it anyway, add --again.")
            edition.folder.discard("drafts")
            return edition.folder.root / "book" / "index.html"
        refuse_stale(edition, chosen, sources if notebooks else {}, book)
        first_page = build(edition, find_chapters(None) | sources, chosen, book)
        if whole:
            stamp.touch(0o600)
            stamp.write_text(book_state(edition, code))
        return first_page


def bind(institution: str = "campus", out: str | Path = "", executed: Path | None = None) -> Path:
    """Make the book from the chapters that have run, and return the path of its first page."""
    root = Path(out) if out else default_out(str(institution))
    built = Folder(root).manifests("built")
    if not built:
        raise AtlasError(f"No chapter has run into {root} with this release. Run some with papermill first.")
    edition = Edition(str(institution), root, built[min(built)].made_from["effort"])
    with edition.folder.batch():
        view = edition.view("built", edits=False)
        if fault := next(filter(None, map(view.fault, built)), None):
            raise AtlasError(f"{fault}. Undo that change, or run the chapters again.")
        refuse_stale(edition, {}, {}, book=True)
        return build(edition, find_chapters(None), {}, True, executed)
