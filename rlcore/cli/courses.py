"""The options that `handout` and `grade` share: which course, and with what secret seed."""

from collections.abc import Callable
from pathlib import Path

import click

from rlcore.classroom.seeds import COURSE_SEED, find_seed
from rlcore.display.text import count
from rlcore.grading.course.folders import Course, load_course


def course_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option(
            "--seed",
            metavar="TEXT",
            help="The secret for fresh cases.  [default: one that is made once and kept]",
        ),
        click.option("--only", metavar="STEM,STEM", default="", help="Only these exercises."),
        click.option(
            "--course",
            "course_folder",
            metavar="DIR",
            type=click.Path(path_type=Path),
            help="Your own course.  [default: rlcore's fifteen exercises]",
        ),
    ):
        command = option(command)
    return command


def chosen_course(folder: Path | None, only: str, doing: str) -> Course:
    """Load the course, and say what is being done with it."""
    course = load_course(folder, filter(str.strip, only.split(",")))
    kinds = {"exercise": len(course.stems), "question": len(course.questions)}
    parts = " and ".join(count(n, kind) for kind, n in kinds.items() if n)
    click.echo(f"{doing} {parts} of {folder.resolve().name if folder else 'the built-in course'}.")
    if not course.has_solutions:
        click.echo(
            "This copy has no solutions, only their recorded results, which students have too. So "
            "there are no hidden checks or secret cases. For those, use the course's source"
            + ("." if folder else ": the solutions folder of rlcore's repository, as --course.")
        )
    return course


def secret_seed(given: str | None, course: Course, *earlier: Path) -> str:
    """The seed that was given, or an earlier run's, or the course's, or else this user's own."""
    own = Path(click.get_app_dir("rlcore"), "seed.txt")
    return (given or "").strip() or find_seed(*earlier, course.folder / COURSE_SEED, own)
