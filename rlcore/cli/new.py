"""`rlcore new`: start a course of your own."""

import shlex
from pathlib import Path

import click

from rlcore.classroom.handout.scaffold import new_course


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Start a course of your own in DIR, from two working examples."""
    new_course(folder)
    click.echo(f"Wrote an example course in {folder}. Its README.md says what each file is for.")
    click.echo(f"Next: rlcore handout --course {shlex.quote(str(folder))} --out handout")
