"""From a class's submissions to its marks: what `rlcore grade` does, in order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs

from rlcore.classroom.intake.answers import read_work, some
from rlcore.classroom.intake.platforms import Student
from rlcore.classroom.intake.recognition import Starters
from rlcore.classroom.intake.submissions import Submission, open_class
from rlcore.classroom.marks import by_hand
from rlcore.classroom.marks.gradebook import Gradebook
from rlcore.classroom.marks.hand_ins import HandIn, earlier_hand_ins
from rlcore.classroom.marks.marking import mark_class, secret_exercises
from rlcore.classroom.marks.notices import not_set, since_last_run
from rlcore.classroom.marks.outputs import MANIFEST, Outputs, file_stem, grades_csv, page_of
from rlcore.classroom.marks.pages import feedback_page
from rlcore.classroom.marks.records import UNMARKED, Graded, Mark, Marks
from rlcore.classroom.marks.report import class_report
from rlcore.classroom.marks.returning import check_gradebook, for_the_platform
from rlcore.classroom.marks.upgrade import BACKUP, upgrade
from rlcore.classroom.sandbox.runners import new_runner, prove_guards, scratch_folder
from rlcore.classroom.seeds import read_seed
from rlcore.errors import InputError
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.course.folders import Course, SourceCourse, load_course
from rlcore.grading.judge import grade
from rlcore.grading.results import total
from rlcore.support.pool import Progress
from rlcore.support.saving import make_folder


@attrs.frozen
class ClassResult:
    everyone: list[Marks]
    points: float
    #: What the instructor has to do by hand, or should know before uploading.
    notices: list[str]


def grade_class(
    path: Path,
    course: Course,
    outputs: Outputs,
    *,
    seed: str,
    progress: Progress,
    guarded: bool = True,
    gradebook: Gradebook | None = None,
    scale: bool = False,
) -> ClassResult:
    """Grade the folder or zip at `path`. All that can be refused is, before any answer runs."""
    own = [outputs.folder]
    own += [course.folder] if course.has_solutions else []  # or else it is public
    own += [gradebook.path] if gradebook else []
    if outputs.folder.resolve() == path.resolve():
        raise InputError("--out must not be the folder of submissions. Give it a new folder.")
    whole = load_course(course.folder)  # so that answers left out by --only are known for such
    all_stems = [*whole.stems, *(question.stem for question in whole.questions)]
    notices = []
    with open_class(path, ignore=own) as submissions:
        _check_it_is_a_class(path, submissions, all_stems)
        if upgrade(outputs):
            notices.append(f"An older rlcore wrote this folder. {outputs / BACKUP} has its files.")
        earlier = earlier_hand_ins(outputs)
        roster = {s.student: HandIn(s.student) for s in submissions} | earlier
        _check_folder(outputs, roster, all_stems, seed, bool(gradebook))
        if gradebook:
            check_gradebook(gradebook, roster, outputs, scale)
        exercises = secret_exercises(course, seed)
        graded: list[Graded] = [*exercises, *course.questions]
        worth = {item.stem: item.points for item in graded}
        by_hand.Sheet.read(outputs / by_hand.NAME).marks(roster, worth, all_stems)
        if guarded and exercises:
            make_folder(outputs.folder)
            prove_guards([path, *own])
        _check_exercises(course, exercises, guarded)
        outputs.write({} if _has_seed(outputs, seed) else {"seed.txt": f"{seed}\n".encode()})
        make_folder(outputs / "results")

        starters, changed = Starters.of(whole), set()
        for submission in submissions:
            work = read_work(submission.uploads, starters, course.stems)
            if roster[submission.student].take(submission, work, path, outputs):
                changed.add(submission.student)
    checked = {}
    for student, marks in mark_class(roster.values(), exercises, outputs, guarded=guarded):
        checked[student] = marks | {q.stem: Mark(None, UNMARKED) for q in course.questions}
        progress(len(checked), len(roster))

    sheet = by_hand.Sheet.read(outputs / by_hand.NAME)  # again: it may have been saved meanwhile
    rows = sheet.marks(roster, worth, all_stems)
    for (student, stem), row in rows.items():
        checked[student][stem] = row.over(checked[student][stem])
    everyone = [
        Marks(x.student, x.late, checked[x.student], x.files, tuple(x.altered))
        for x in sorted(roster.values(), key=lambda x: (x.student.name.casefold(), str(x.student)))
    ]
    points = total(worth.values())
    notices += dict.fromkeys(s.notice for s in submissions if s.notice)
    kept = set(roster) - {submission.student for submission in submissions}
    changed &= {student for (student, _), row in rows.items() if row.points is not None}
    notices += since_last_run(everyone, kept, changed & set(earlier), outputs)
    notices += not_set(everyone, course)

    files = _files(everyone, graded, outputs)
    file_ids = {student: hand_in.file_id for student, hand_in in roster.items()}
    notices += for_the_platform(files, everyone, file_ids, outputs, gradebook, points, scale)
    outputs.manifest.stems = list(worth)
    outputs.write(files)
    outputs.prune(files)
    notices += by_hand.list_what_waits(everyone, sheet, rows, outputs)
    return ClassResult(everyone, points, notices)


def _files(
    everyone: Sequence[Marks], graded: Sequence[Graded], outputs: Outputs
) -> dict[str, bytes]:
    files = {
        "grades.csv": grades_csv(everyone, [item.stem for item in graded]),
        "report.html": class_report(everyone, graded, outputs.folder),
    }
    for marks in everyone:
        files[page_of(marks.student)] = feedback_page(marks, graded)
        for stem, mark in marks.by_exercise.items():
            if mark.answer:  # a helper's path is made of identifiers, so it stays in the folder
                sources = {**mark.answer.helpers, f"{stem}.py": mark.answer.source}
                files |= {f"answers/{file_stem(marks.student)}/{n}": x for n, x in sources.items()}
    return files


def _check_it_is_a_class(path: Path, submissions: Sequence[Submission], stems: list[str]) -> None:
    for submission in submissions:
        if submission.student.name in stems:
            raise InputError(
                f"{path} holds {submission.student.name} itself, so it looks like one student's "
                "work. Give the folder that has a subfolder for each student, or use rlcore check."
            )


def _check_folder(
    outputs: Outputs, roster: Mapping[Student, HandIn], stems: list[str], seed: str, sheet: bool
) -> None:
    if outputs.manifest.stems and set(stems).isdisjoint(outputs.manifest.stems):
        raise InputError(
            f"{outputs.folder} holds the marks of another course ({some(outputs.manifest.stems)})."
            " Give --out another folder, or --course that course."
        )
    outputs.check(["grades.csv", "report.html", "feedback.zip", *map(page_of, roster)])
    outputs.check(["gradebook.csv"] * sheet + ["seed.txt"] * (not _has_seed(outputs, seed)))
    if not (outputs / MANIFEST).exists():
        outputs.check(f"results/{file_stem(student)}.json" for student in roster)


def _has_seed(outputs: Outputs, seed: str) -> bool:
    return (outputs / "seed.txt").is_file() and read_seed(outputs / "seed.txt") == seed


def _check_exercises(course: Course, exercises: Sequence[Exercise], guarded: bool) -> None:
    """Refuse to grade where even a right answer would not get the course's full marks."""
    if not isinstance(course, SourceCourse):
        if any(exercise.hidden_points for exercise in exercises):
            raise InputError(
                f"{course.folder} is a handout, without the course's hidden checks. "
                "Give --course the folder that has the solutions."
            )
        return
    with scratch_folder() as scratch, new_runner(guarded, scratch) as runner:
        for exercise in exercises:
            source = course.sources[exercise.stem]
            result = grade(exercise, source.solution.encode(), runner, beside=source.others)
            if result.status != "passed":
                raise InputError(
                    f"Nothing was graded: the solution {exercise.stem}.py itself fails when it "
                    f"is run as a submission is.\n{result.feedback}"
                )
