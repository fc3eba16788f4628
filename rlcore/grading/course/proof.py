"""Prove that a course is fair before it is handed out."""

from __future__ import annotations

from rlcore.errors import InputError
from rlcore.grading.course.branches import NOT_NEEDED, Forks
from rlcore.grading.course.exercise import Exercise
from rlcore.grading.course.folders import Course, SourceCourse
from rlcore.grading.course.luck import try_other_seeds
from rlcore.grading.course.source import Source, as_module, as_the_author, companions, observe
from rlcore.grading.judge import grade
from rlcore.grading.process.guards import CPU_SECONDS
from rlcore.grading.process.runner import Runner


class Proof:
    """Making one refuses the course unless every solution earns all its points, and not by luck,
    every branch of it is checked, and every stub earns nothing."""

    def __init__(self, course: Course, runner: Runner) -> None:
        #: For each check that draws random numbers: on how many other seeds the solution passed.
        self.seeds_tried: dict[str, int] = {}
        #: The processor time of a submission that uses up every limit.
        self.most_seconds = 0.0
        self.has_long_checks = False
        stubs = {f"{stem}.py": course.stub(stem).encode() for stem in course.stems}
        for stem in course.stems:
            exercise = course.exercise(stem, seed="proof")
            if isinstance(course, SourceCourse):
                self._prove_solution(course.sources[stem], exercise, runner)
            result = grade(exercise, stubs[f"{stem}.py"], runner, beside=stubs)
            if free := [check.name for check in result.checks if check.passed]:
                raise InputError(
                    f"The untouched stub of {stem}.py passes {', '.join(free)}. Move more of the "
                    "answer between the markers, or make the check look at the student's part."
                )
            usual = 1 + sum(check.seconds is None for check in exercise.checks)  # 1 is for loading
            self.most_seconds += usual * CPU_SECONDS + exercise.extra_seconds
            self.has_long_checks |= exercise.extra_seconds > 0

    def _prove_solution(self, source: Source, exercise: Exercise, runner: Runner) -> None:
        with as_the_author(source):
            for check in exercise.checks:
                if tries := try_other_seeds(source, exercise, check):
                    self.seeds_tried[f"{check.name} of {source.stem}.py"] = tries
        result = grade(exercise, source.solution.encode(), runner, beside=source.others)
        if result.status != "passed":
            slow = any("ran out of time" in check.feedback for check in result.checks)
            advice = "\nIf it is meant to take long, allow that with @check(seconds=...)." * slow
            raise InputError(
                f"The solution {source.stem}.py does not pass when it is graded as a student's "
                f"answer would be.\n{result.feedback}{advice}"
            )
        _refuse_untaken_branches(source, exercise)


def _refuse_untaken_branches(source: Source, exercise: Exercise) -> None:
    forks = Forks(source.solution)
    with as_the_author(source):
        solution = as_module(forks.tree, source.stem, forks.names)
        for check, definition in exercise.definitions():
            for sample in check.samples:
                observe(definition, solution, sample.case)
    if untaken := forks.untaken():
        how = "" if source.visible else ', such as estimator_check(..., settings={"NAME": [A, B]})'
        raise InputError(
            f"An answer could leave out part of {source.stem}.py and still earn full marks:\n"
            + "".join(f"  line {line}: {what}\n" for line, what in untaken)
            + f"Cover it with a case or a check in {companions(source.stem)[0]}{how}. "
            f"If answers need not have it, end that line with `{NOT_NEEDED}`."
        )
