"""The students' folder: the exercises, a README, a copy of rlcore and perhaps a notebook."""

from __future__ import annotations

from collections.abc import Sequence
from string import Template

from rlcore.classroom.handout.installation import TEMPLATES, build_wheel
from rlcore.classroom.handout.notebook import write_notebook
from rlcore.classroom.handout.requirements import REQUIREMENTS, requirements_file
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.course.folders import Course
from rlcore.grading.course.questions import Question
from rlcore.support.shell import command_line

NOTEBOOK = "exercises.ipynb"


def handout_files(course: Course, *, notebook: bool) -> dict[str, bytes]:
    """The content of each file that students get, by its relative path."""
    files = course.handout()
    exercises = [Exercise.from_json(files[f"checks/{stem}.json"].decode()) for stem in course.stems]
    wheel_name, wheel = build_wheel()
    files |= {wheel_name: wheel} | requirements_file(course)
    packages = f"{wheel_name} -r {REQUIREMENTS}" if REQUIREMENTS in files else wheel_name

    def filled(template: str) -> str:
        return Template((TEMPLATES / template).read_text(encoding="utf-8")).substitute(
            exercises=_table(exercises, course.questions),
            grading=_how_it_is_graded(course, exercises),
            first=command_line(f"{course.stems[0]}.py"),
            packages=packages,
        )

    if notebook:
        starters = {stem: course.stub(stem) for stem in course.stems}
        support = {n: data for n, data in files.items() if n.removesuffix(".py") not in starters}
        introduction = filled("notebook.md")
        files[NOTEBOOK] = write_notebook(
            introduction, starters, support, packages, course.questions
        )
    return files | {"README.md": filled("handout.md").encode()}


def _table(exercises: Sequence[Exercise], questions: Sequence[Question]) -> str:
    rows = [("File", "Topic", "Points"), ("---", "---", "---")]
    for exercise in exercises:
        hidden = f", and {exercise.hidden_points:g} hidden" if exercise.hidden_points else ""
        rows.append((f"`{exercise.stem}.py`", exercise.title, f"{exercise.points:g}{hidden}"))
    for question in questions:
        topic = f"{question.title} (see `{question.path}`)"
        rows.append((f"`{question.file}`", topic, f"{question.points:g}, marked by a person"))
    return "\n".join(
        f"| {' | '.join(cell.replace('|', '&#124;') for cell in row)} |" for row in rows
    )


def _how_it_is_graded(course: Course, exercises: Sequence[Exercise]) -> str:
    text = "Grading runs the checks that you have, on new cases as well."
    if hidden := sum(exercise.hidden_points for exercise in exercises):
        text += f"\nHidden checks are still to come after that. Their points add up to {hidden:g}."
    if course.given:
        names = ", ".join(dict.fromkeys(f"`{name.partition('/')[0]}`" for name in course.given))
        text += (
            f"\n\nYou are given {names}.\nChecks use the course's copy, whatever you do to yours."
        )
    return text
