"""`rlcore start`: lay out the exercises."""

import os
from pathlib import Path

import click

from rlcore.classroom.handout.writing import write_together
from rlcore.display.text import count
from rlcore.grading.course.folders import OUR_HANDOUT, load_course
from rlcore.support.shell import command_line


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--only", metavar="STEM,STEM", default="", help="Lay out just these exercises.")
def command(folder: Path, only: str) -> None:
    """Lay out the exercises in DIR.

    A file that is already there is never changed. To begin an exercise afresh, delete its file and
    run this again.
    """
    course = load_course(OUR_HANDOUT, filter(str.strip, only.split(",")))
    files = {name: x for name, x in course.handout().items() if not os.path.lexists(folder / name)}
    write_together(folder, files)
    new = sum(f"{stem}.py" in files for stem in course.stems)
    kept = len(course.stems) - new
    also = f", and left {kept} that you already had untouched" if kept else ""
    click.echo(
        f"Wrote {count(new, 'exercise')} to {folder}{also}.\n\n"
        f"  {command_line('cd', folder)}\n"
        "  rlcore check --watch\n\n"
        f"Then open {course.stems[0]}.py in your editor. If you are stuck:\n\n"
        "  rlcore hint"
    )
