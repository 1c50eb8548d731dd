"""The command line. Each command imports what it needs, so that the others start quickly."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from courseatlas import AtlasError

app = typer.Typer(
    help="A map of the curriculum from enrollments, and early alerts from a click log.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
Institution = Annotated[str, Argument(help="A settings file, or campus, nottingham, xuetangx or oulad.")]


def refuse_existing(path: Path | None) -> None:
    if path and path.exists():
        raise AtlasError(f"{path} exists already. Move it, or choose another --out.")


def create(path: Path, text: str) -> None:
    from courseatlas.folder import put

    put(path, text.encode(), path.parent)
    print(path)


@app.command()
def run(
    institution: Institution = "campus",
    out: Annotated[str, Option(help="The output folder; by default atlas-out/INSTITUTION.")] = "",
    effort: Annotated[str, Option(help="quick, standard or paper.")] = "standard",
    chapters: Annotated[str, Option(help="Only these, such as 1,2,5.")] = "",
    notebooks: Annotated[Path | None, Option(help="Run the edited copies in this folder.")] = None,
    book: Annotated[bool, Option(help="End with the HTML book.")] = True,
) -> None:
    """Run the chapters and print the path of the book."""
    from courseatlas.run import run

    numbers = chapters.replace(",", " ").split()
    if not all(number.isdecimal() for number in numbers):
        raise AtlasError(f"--chapters takes numbers such as 1,2,5, not {chapters!r}.")
    print(run(institution, out, effort, [int(number) for number in numbers] or None, notebooks, book))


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
    out: Annotated[Path, Option(help="The CSV file to write. It names learners: keep it private.")],
    offering: Annotated[list[str] | None, Option(help="By default, those with no outcomes yet.")] = None,
) -> None:
    """List the enrolled learners by risk, with reasons."""
    from courseatlas.publishing.text import csv_text
    from courseatlas.score import score

    refuse_existing(out)
    rows, notes = score(institution, week, offering or [])
    for note in notes:
        print(note, file=sys.stderr)
    create(out, csv_text(rows))


@app.command()
def articulate(
    run_a: Path,
    run_b: Path,
    known: Annotated[Path, Option(help="Known equivalent pairs: course_a, course_b.")],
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
    from courseatlas.copies import copy_notebooks

    copy_notebooks(folder, student)
    print(folder)


def main() -> None:
    try:
        app()
    except (AtlasError, OSError) as error:
        sys.exit(f"courseatlas: {error}")
