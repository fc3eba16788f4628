"""`rlcore handout`: write the students' folder, a notebook or a Gradescope zip."""

from pathlib import Path

import click

from rlcore.classroom.gradescope import autograder_zip, time_warning
from rlcore.classroom.handout.folder import NOTEBOOK, handout_files
from rlcore.classroom.handout.requirements import refuse_undeclared_imports
from rlcore.classroom.handout.writing import replaceable, write_handout
from rlcore.classroom.marks.marking import secret_exercises
from rlcore.cli.courses import chosen_course, course_options, secret_seed
from rlcore.display.text import printable
from rlcore.errors import InputError
from rlcore.grading.course.folders import SourceCourse
from rlcore.grading.course.proof import Proof
from rlcore.grading.process.runner import Runner
from rlcore.support.saving import check_destination, save


@click.command()
@course_options
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    default="handout",
    show_default=True,
    help="The students' folder.",
)
@click.option("--notebook", is_flag=True, help="Add a Colab notebook that needs no other file.")
@click.option("--gradescope", is_flag=True, help="Write an autograder, as DIR-gradescope.zip.")
def command(
    course_folder: Path | None,
    only: str,
    seed: str | None,
    out: Path,
    notebook: bool,
    gradescope: bool,
) -> None:
    """Prove that the solutions pass and the stubs fail, then write the students' folder."""
    course = chosen_course(course_folder, only, "Writing a handout of")
    if not course.stems:
        raise InputError("A handout needs an exercise with checks, but this has only questions.")
    if isinstance(course, SourceCourse):
        for stem, source in course.sources.items():
            if absent := [name for name in source.others if name[:-3] not in course.stems]:
                raise InputError(f"{stem}.py imports {absent[0]}, so --only must name that too.")
    if course.folder.resolve().is_relative_to(out.resolve()):
        raise InputError(f"{out} holds the course itself. Give --out a folder of its own.")
    if out.resolve().is_relative_to((course.folder / "given").resolve()):
        raise InputError(f"{out} is among the given files. Give --out a folder of its own.")
    beside = out if out.name.strip(".") else out.resolve()
    autograder = beside.with_name(f"{beside.name}-gradescope.zip")
    replaceable(out)  # refuse now, not after the proof
    if gradescope and autograder.exists():
        check_destination(autograder)
    with Runner() as runner:
        proof = Proof(course, runner)
    refuse_undeclared_imports(course)
    proved = "Every solution earns full marks, and every" if course.has_solutions else "Every"
    click.echo(f"{proved} stub earns none.")
    for name, tries in proof.seeds_tried.items():
        click.echo(f"{name} draws random numbers, and passes on {tries} other seeds too.")
    if proof.has_long_checks or gradescope:
        click.echo(time_warning(proof.most_seconds))
    if course_folder and isinstance(course, SourceCourse) and (names := course.left_out()):
        click.echo(f"Not handed out, being outside given/: {printable(', '.join(names))}")

    write_handout(out, handout_files(course, notebook=notebook))
    click.echo(f"For students: {out}")
    if notebook:
        click.echo(f"For Colab: {out / NOTEBOOK}")
    if gradescope:
        exercises = secret_exercises(course, secret_seed(seed, course))
        save(autograder, autograder_zip(course, exercises))
        points = sum(exercise.points for exercise in exercises)
        click.echo(f"For Gradescope, and not for students: {autograder} (out of {points:g})")
        for question in course.questions:
            click.echo(f"  Add to its manual rubric: {question.stem} (out of {question.points:g})")
