"""`rlcore new`: start a course of your own."""

from pathlib import Path

import click

from rlcore.classroom.handout.scaffold import new_course
from rlcore.support.shell import command_line


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Start a course of your own in DIR, from a small working homework."""
    new_course(folder)
    click.echo(f"Wrote an example course in {folder}. Its README.md says what each file is for.")
    click.echo(f"Next:\n\n  {command_line('rlcore', 'handout', '--course', folder)}")
