"""How often the feedback names or locates the mistakes in wrong answers.

    python tests/feedback/measure.py [--each] [FILE.jsonl ...]

Each line of a file is an answer: its `file` and `code`, whether it is `right`, and the `ids` that
are true of it. The answers and their labels are model-made. An answer is *named* if the feedback
gives at least one true id, and *located* if it points at a line. An id that is not among the labels
is *false*. The exit status is 1 if there is a false id, or if a verdict is wrong.
"""

import json
import sys
from pathlib import Path

from rlcore.grading.course.folders import OUR_HANDOUT, load_course
from rlcore.grading.judge import grade
from rlcore.grading.process.runner import Runner

FILES = sorted(Path(__file__).parent.glob("*.jsonl"))


def answers(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def measure(path, runner, each):
    """Print the shares for one file, and return how many false ids and wrong verdicts it had."""
    course = load_course(OUR_HANDOUT)
    wrong = named = found = false = misjudged = 0
    for number, answer in enumerate(answers(path), 1):
        exercise = course.exercise(answer["file"].removesuffix(".py"))
        result = grade(exercise, answer["code"].encode(), runner, locate=True)
        ids = {finding.id for finding in result.mistakes}
        true, untrue = ids & {*answer["ids"]}, ids - {*answer["ids"]}
        misjudged += (result.status == "passed") != answer["right"]
        false += len(untrue)
        if not answer["right"]:
            wrong, named, found = wrong + 1, named + bool(true), found + bool(true or result.lines)
        if untrue or (each and not answer["right"]):
            marked = [*sorted(true), *(f"FALSE:{name}" for name in sorted(untrue))]
            print(f"  {number:3} {exercise.stem[:4]} lines {list(result.lines)} {' '.join(marked)}")
    print(
        f"{Path(path).name}: of {wrong} wrong answers, {named} named ({named / wrong:.0%}) and "
        f"{found} named or located ({found / wrong:.0%}); {false} false ids, "
        f"{misjudged} wrong verdicts"
    )
    return false + misjudged


if __name__ == "__main__":
    paths = [argument for argument in sys.argv[1:] if argument != "--each"] or FILES
    with Runner() as runner:
        sys.exit(1 if sum([measure(p, runner, "--each" in sys.argv) for p in paths]) else 0)
