"""`rlcore handout`: write the students' folder, a notebook or a Gradescope zip."""

from pathlib import Path

import click

from rlcore.classroom.gradescope import autograder_zip
from rlcore.classroom.handout.folder import NOTEBOOK, handout_files, replaceable, write_handout
from rlcore.classroom.handout.requirements import refuse_undeclared_imports
from rlcore.classroom.marks.marking import secret_exercises
from rlcore.cli.courses import chosen_course, course_options, secret_seed
from rlcore.errors import InputError
from rlcore.grading.process.runner import Runner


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
    if course.folder.resolve().is_relative_to(out.resolve()):
        raise InputError(f"{out} holds the course itself. Give --out a folder of its own.")
    replaceable(out)  # refuse now, not after the proof
    with Runner() as runner:
        course.prove(runner)
    refuse_undeclared_imports(course)
    proved = "Every solution earns full marks, and every" if course.has_solutions else "Every"
    click.echo(f"{proved} stub earns none.")

    write_handout(out, handout_files(course, notebook=notebook))
    click.echo(f"For students: {out}")
    if notebook:
        click.echo(f"For Colab: {out / NOTEBOOK}")
    if gradescope:
        exercises = secret_exercises(course, secret_seed(seed, course))
        beside = out if out.name.strip(".") else out.resolve()
        path = beside.with_name(f"{beside.name}-gradescope.zip")
        path.write_bytes(autograder_zip(course, exercises))
        points = sum(exercise.points for exercise in exercises)
        click.echo(f"For Gradescope, and not for students: {path} (out of {points:g})")
