"""The command line. Each command imports what it needs, so that the others start quickly."""

import io
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from typer import Argument, Option

from courseatlas import AtlasError, writing_to

app = typer.Typer(
    help="A map of the curriculum from enrollments, and early alerts from a click log.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
Institution = Annotated[
    str, Argument(help="A settings file, or campus, nottingham, xuetangx, helsinki or oulad.")
]
Out = Annotated[str, Option(help="The output folder; by default one under atlas-out/.")]


def refuse_existing(path: Path | None) -> None:
    if path and path.exists():
        raise AtlasError(f"{path} exists already. Move it, or choose another --out.")


def create(path: Path, text: str, private: bool = False) -> None:
    """Write whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing_to(path.parent), TemporaryDirectory(dir=path.parent) as scratch:
        Path(scratch, "partial").touch(0o600 if private else 0o666)
        Path(scratch, "partial").write_bytes(text.encode())
        Path(scratch, "partial").replace(path)
    print(path)


@app.command()
def run(
    institution: Institution = "campus",
    out: Out = "",
    effort: Annotated[str, Option(help="quick, standard, thorough or paper.")] = "standard",
    chapters: Annotated[str, Option(help="Only these, such as 1,2,5.")] = "",
    notebooks: Annotated[Path | None, Option(help="Run the edited copies in this folder.")] = None,
    book: Annotated[bool, Option(help="End with the HTML book.")] = True,
    again: Annotated[bool, Option("--again", help="Run even if nothing has changed.")] = False,
) -> None:
    """Run the chapters and print the path of the book."""
    from courseatlas.run import run

    numbers = chapters.replace(",", " ").split()
    if not all(number.isdecimal() for number in numbers):
        raise AtlasError(f"--chapters takes numbers such as 1,2,5, not {chapters!r}.")
    print(run(institution, out, effort, [int(number) for number in numbers] or None, notebooks, book, again))


@app.command()
def bind(
    institution: Institution,
    out: Out = "",
    executed: Annotated[
        Path | None, Option(help="Also look here for the notebooks that papermill wrote.")
    ] = None,
) -> None:
    """Make the HTML book and the explorer from the chapters that have run."""
    from courseatlas.run import bind

    print(bind(institution, out, executed))


@app.command()
def init(files: list[Path], out: Path = Path("institution.yml")) -> None:
    """Draft a settings file from your exports."""
    from courseatlas.inputs.draft import draft_settings

    refuse_existing(out)
    create(out, draft_settings(files, out))


@app.command()
def check(institution: Institution) -> None:
    """Read the inputs and report on them. Trains nothing."""
    from courseatlas.inputs.check import check

    report, problems = check(institution)
    print(report)
    if problems:
        raise AtlasError("\n".join(problems))


@app.command()
def score(
    institution: Institution,
    week: Annotated[int, Option(min=1, help="Use what was known before day 7 * WEEK.")],
    out: Annotated[Path, Option(help="A .csv or .html file to write. It names learners: keep it private.")],
    offering: Annotated[list[str] | None, Option(help="By default, those with no outcomes yet.")] = None,
) -> None:
    """List the enrolled learners by risk, with reasons."""
    from courseatlas.inputs.institution import open_institution
    from courseatlas.publishing.text import csv_text
    from courseatlas.publishing.weekly_page import weekly_page
    from courseatlas.score import COLUMNS, weekly_list

    refuse_existing(out)
    data = open_institution(institution)
    rows, notes = weekly_list(data, week, offering or [])
    for note in notes:
        print(note, file=sys.stderr)
    as_page = out.suffix.lower() in (".html", ".htm")
    text = weekly_page(rows, notes, week, data.settings.public()) if as_page else csv_text(rows[COLUMNS])
    create(out, text, private=True)


@app.command()
def advise(
    folder: Annotated[Path, Argument(help="The output folder of a finished run.")],
    histories: Annotated[
        Path, Option(help="Transcripts: student, course, and any of term, major, grade, status.")
    ],
    out: Annotated[Path, Option(help="A .csv file to write. It names students: keep it private.")],
    top: Annotated[int, Option(min=1, help="Suggestions per student.")] = 10,
) -> None:
    """Suggest next courses for a file of students."""
    from courseatlas.publishing.text import csv_text
    from courseatlas.uses import advise

    refuse_existing(out)
    create(out, csv_text(advise(folder, histories, top)), private=True)


@app.command()
def articulate(
    run_a: Path,
    run_b: Path,
    known: Annotated[Path | None, Option(help="Known equivalent pairs: course_a, course_b.")] = None,
    top: Annotated[int, Option(min=1, help="Candidates per course.")] = 5,
    out: Annotated[Path | None, Option(help="A CSV file; by default, standard output.")] = None,
) -> None:
    """Rank RUN_B's courses as transfer equivalents of each course in RUN_A."""
    from courseatlas.publishing.text import csv_text
    from courseatlas.uses import articulate

    refuse_existing(out)
    text = csv_text(articulate(run_a, run_b, known, top))
    if out:
        create(out, text)
    else:
        print(text, end="")


@app.command()
def copy(
    folder: Path,
    student: Annotated[bool, Option(help="Leave out the solutions, and let each chapter run alone.")] = False,
) -> None:
    """Copy the notebooks out, to edit or to teach from."""
    from courseatlas.handouts import copy_notebooks

    copy_notebooks(folder, student)
    print(folder)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows would write a file or a pipe in its code page
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app()
    except (AtlasError, OSError) as error:
        sys.exit(f"courseatlas: {error}")
