"""`rlcore grade`: from a class's submissions to its marks, feedback and gradebook."""

from pathlib import Path

import click

from rlcore.classroom.marks.class_run import ClassResult, grade_class
from rlcore.classroom.marks.gradebook import Gradebook, read_gradebook
from rlcore.classroom.marks.outputs import Outputs
from rlcore.classroom.marks.pages import common_mistakes, overview
from rlcore.cli.courses import chosen_course, course_options, secret_seed
from rlcore.display.progress import progress_bar
from rlcore.display.text import printable
from rlcore.errors import RunError

_MOST_LISTED = 10


@click.command()
@click.argument("submissions", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="Where the marks go. Give the same folder again to resume or regrade.",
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
    outputs = Outputs(out)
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
    for line in _summary(result, outputs, gradebook):
        click.echo(printable(line))


def _summary(result: ClassResult, outputs: Outputs, gradebook: Gradebook | None) -> list[str]:
    lines = ["", overview(result.everyone, result.points)]
    if mistakes := common_mistakes(result.everyone)[:3]:
        lines += ["", "Commonest mistakes, and how many students made each:"]
        lines += [f"  {count:3}  {name}" for name, count, *_ in mistakes]
    if flagged := [marks for marks in result.everyone if marks.total is None]:
        lines += ["", "To review by hand (their totals are blank):"]
        lines += [
            f"  {marks.student}: {marks.causes(to_review=True)}" for marks in flagged[:_MOST_LISTED]
        ]
        if len(flagged) > _MOST_LISTED:
            lines.append(f"  and {len(flagged) - _MOST_LISTED} more, listed in the report")
    files = {
        "grades.csv": "the marks",
        "report.html": "the class report",
        "feedback.zip": "each student's page, named for uploading",
    }
    if gradebook:
        files["gradebook.csv"] = f"your {gradebook.platform} sheet, with {gradebook.title!r} filled"
    lines += ["", f"In {outputs.folder}:", *(f"  {name:14} {what}" for name, what in files.items())]
    return [*lines, "", *result.notices] if result.notices else lines
