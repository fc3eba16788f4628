"""`rlcore start`: lay out the exercises."""

import shlex
from pathlib import Path

import click

from rlcore.display.text import count
from rlcore.errors import InputError
from rlcore.grading.course.folders import OUR_HANDOUT, load_course


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--only", metavar="STEM,STEM", default="", help="Lay out just these exercises.")
def command(folder: Path, only: str) -> None:
    """Lay out the exercises in DIR.

    A file that is already there is never changed. To begin an exercise afresh, delete its file and
    run this again.
    """
    course = load_course(OUR_HANDOUT, filter(str.strip, only.split(",")))
    written = []
    for name, text in course.handout().items():
        path = folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                with path.open("x", encoding="utf-8", newline="\n") as file:
                    file.write(text)
                written.append(name)
        except OSError as error:
            raise InputError(
                f"Cannot write {path}: {error.strerror}. Choose another DIR."
            ) from None
    new = [stem for stem in course.stems if f"{stem}.py" in written]
    kept = len(course.stems) - len(new)
    also = f", and left {kept} that you already had untouched" if kept else ""
    click.echo(
        f"Wrote {count(len(new), 'exercise')} to {folder}{also}.\n\n"
        f"  cd {shlex.quote(str(folder))}\n"
        f"  rlcore check --watch    # then open {course.stems[0]}.py in your editor\n"
        "  rlcore hint             # if you are stuck"
    )
