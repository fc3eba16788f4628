"""`rlcore grade`: from a class's submissions to its marks, feedback and gradebook."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click
from rich.console import RenderableType

from rlcore.classroom.marks.class_run import ClassResult, grade_class
from rlcore.classroom.marks.gradebook import Gradebook, read_gradebook
from rlcore.classroom.marks.outputs import Outputs
from rlcore.classroom.marks.records import UNMARKED
from rlcore.classroom.marks.report import common_mistakes, overview
from rlcore.cli.courses import chosen_course, course_options, secret_seed
from rlcore.display.console import Output
from rlcore.display.lines import Line, Page, grid
from rlcore.display.progress import progress_bar
from rlcore.display.text import count
from rlcore.display.theme import bold
from rlcore.errors import RunError

_MOST_LISTED = 10


@click.command()
@click.argument("submissions", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="Where the marks go. Give the same folder again to resume, regrade or add late work.",
)
@course_options
@click.option(
    "--gradebook",
    "export",
    metavar="EXPORT.csv",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Fill a copy of this Canvas gradebook or Moodle grading worksheet.",
)
@click.option(
    "--column", metavar="TITLE", help="The column to fill, if several could be, or it has marks."
)
@click.option("--scale", is_flag=True, help="Scale the totals to that column's maximum.")
@click.option("--unsafe", is_flag=True, help="Accept the risk of running code with no guards.")
def command(
    submissions: Path,
    out: Path,
    course_folder: Path | None,
    only: str,
    seed: str | None,
    export: Path | None,
    column: str | None,
    scale: bool,
    unsafe: bool,
) -> None:
    """Grade SUBMISSIONS: a folder with a subfolder per student, or Canvas's or Moodle's zip."""
    if (column or scale) and not export:
        raise click.UsageError("--column and --scale are for use with --gradebook.")
    course = chosen_course(course_folder, only, f"Grading {submissions} on")
    gradebook = read_gradebook(export, column) if export else None
    outputs = Outputs.at(out)
    if unsafe:
        click.echo("No guards: each submission can do whatever you can.", err=True)
    try:
        with progress_bar("Grading") as progress:
            result = grade_class(
                submissions,
                course,
                outputs,
                seed=secret_seed(seed, course, outputs / "seed.txt"),
                progress=progress,
                guarded=not unsafe,
                gradebook=gradebook,
                scale=scale,
            )
    except KeyboardInterrupt:
        raise RunError("Interrupted. Run the same command to go on from here.") from None
    output = Output()
    output.write(_summary(result, outputs, gradebook, output.page))


def _summary(
    result: ClassResult, outputs: Outputs, gradebook: Gradebook | None, page: Page
) -> Iterator[RenderableType]:
    everyone = result.everyone
    yield ""
    yield from page.wrap(bold(overview(everyone, result.points)))
    if mistakes := common_mistakes(everyone)[:3]:
        yield from ("", bold("Commonest mistakes, and how many students made each:"))
        yield grid([[f"{students:5}", name] for name, students, *_ in mistakes], "><")
    if flagged := [marks for marks in everyone if marks.in_doubt]:
        yield from ("", bold("To review by hand (their totals are blank):"))
        for marks in flagged[:_MOST_LISTED]:
            first, *rest = page.narrowed(4).wrap(f"{marks.student}: {marks.in_doubt}")
            yield from (Line("  ", first), *(Line("    ", line) for line in rest))
        if len(flagged) > _MOST_LISTED:
            yield f"  and {len(flagged) - _MOST_LISTED} more, listed in the report"
    if unmarked := Counter(
        stem for m in everyone for stem, mark in m.by_exercise.items() if mark.cause == UNMARKED
    ):
        yield from ("", bold("To mark by hand (the report shows the answers):"))
        yield from (f"  {stem}: {count(number, 'student')}" for stem, number in unmarked.items())
    files = {
        "grades.csv": "the marks",
        "report.html": "the class report",
        "by-hand.csv": "your own marks and comments: fill it in, and run this again",
        "feedback.zip": "each student's page, named for uploading",
    }
    if gradebook:
        files["gradebook.csv"] = f"your {gradebook.platform} sheet, with {gradebook.title!r} filled"
    yield from ("", bold(f"In {outputs.folder}:"))
    yield grid([[f"  {name}", what] for name, what in files.items()], "<")
    for notice in result.notices:
        sentence, *options = notice.split("\n  ")  # lines to paste are not broken
        yield ""
        yield from page.wrap(sentence)
        yield from (f"  {option}" for option in options)
