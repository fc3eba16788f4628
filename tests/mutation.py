"""Mutate every solution, and see that no wrong mutant earns full marks.

    python tests/mutation.py [STEM ...]

A mutant is a solution with one small change between its markers. It is graded as a student's file
is, by the listed cases alone. A survivor must be in EQUIVALENT, or else the exit status is 1.
"""

import ast
import re
import sys

from rlcore.grading.course import markers
from rlcore.grading.course.folders import OUR_HANDOUT, load_course
from rlcore.grading.judge import grade
from rlcore.grading.mistakes import changes
from rlcore.grading.process.runner import Runner

WHOLE = r"[kmnthT]|tau|due|size|runs|(self\.)?(group_size|rows)|row|column"
CHANCE = r"(window\.)?gamma|alpha|(self\.)?(epsilon|sigma|lam)|p"
FLAG = r"\w+\.(terminated|truncated)|over"


def reversal(items):
    return rf"for .* in ({items})(.*) -> for .* in list\(\1\)\[::-1\]\2"


#: The changes that keep an exercise's contract, and why they do. Each is a pattern for
#: "old -> new" or for "line: old -> new".
EQUIVALENT = {
    "all": {
        rf"({WHOLE}|down|right) -> int\(\1\)": "it is a whole number",
        rf"({WHOLE}|{CHANCE}) -> abs\(\1\)": "it is never negative",
        rf"({FLAG}) -> (-|abs|int)\(?\1\)?": "only its truth is used",
        r"([01])\.0 -> \1": "the number is the same",
        r"(min|max)\((.+), (.+)\) -> \1\(\3, \2\)": "the order does not matter",
        reversal(r"enumerate\((?:window\.)?rewards\)|\w+\.items\(\)"): "it is a sum",
    },
    "ex02": {r"for _ in range\(T\) -> .*\[::-1\]": "it only counts"},
    "ex04": {
        reversal(r"range\(tau, h\)"): "it is a sum",
        r"h < T -> h != T": "h is at most T",
        r"T \+ n - 1 -> (T \+ n|\(T \+ n\) (\*|//|\*\*) 1)|43: (1 -> 0|(T|n) -> . \+ 1)": (
            "one more tick moves the last state toward itself, or else a terminal entry"
        ),
    },
    "ex05": {
        r"(errors|\(values - true_values\)\[1:-1\]) -> (-\1|abs\(\1\))": "it is squared",
        r"values - true_values -> true_values - values": "it is squared",
        r"float\((.*)\) -> \1": "numpy's float is a float",
        reversal(r"ns|alphas|range\(runs\)|all_walks"): "runs and settings are independent",
    },
    "ex06": {
        reversal("actions"): "the order of a dict does not matter",
        r"(.*) == highest -> \1 >= highest": "nothing is higher",
        r"(explore|exploit) -> abs\(\1\)": "it is never negative",
    },
    "ex08": {
        r"51: self.position -> self.start": "they have just been made equal",
        r"(self.wind\[column\]) -> (abs|int)\(\1\)": "a wind is a whole number of rows upward",
    },
    "ex09": {
        r"state -> (abs|int)\(state\)": "a state is a whole number from 1",
        r"35: (\(size - 1\) // group_size -> .*size - 1.*|size.* -> size.*|1 -> [02])": (
            "the list has spare entries"
        ),
    },
    "ex11": {
        reversal(r"window.ratios\[1:\]"): "it is a product",
        r"(weight|ratio) -> abs\(\1\)": "it is never negative",
    },
    "ex13": {
        r"(c|window.ratios\[k\]) -> abs\(\1\)": "it is never negative",
        r"0.0 -> -?1.0": "the exercise promises that the policy lists each action",
    },
    "ex14": {r"weight -> abs\(weight\)": "it is never negative", r"k == m -> k >= m": "k ≤ m"},
    "ex15": {
        reversal("states"): "the order of a dict does not matter",
        r"57: .*": "the first action's chance is never used",
        r"chances\[k\] -> abs\(chances\[k\]\)": "it is never negative",
    },
}


def mistaken(node, names):
    """Each thing that might be written by mistake in place of `node`."""
    yield from changes.rewritten(node)
    yield from changes.renamed(node, names)
    if changes.is_read(node):
        for template in ("{} + 1", "{} - 1", "-{}", "abs({})", "int({})"):
            yield changes.expression(template, node)


def mutants(text):
    """The text of each different mutant, with the line that was changed and how."""
    inside, lines = False, set()
    for number, line in enumerate(text.splitlines(), 1):
        inside = line.strip() == markers.BEGIN or (inside and line.strip() != markers.END)
        lines |= {number} if inside else set()
    tree = ast.parse(text)
    found = {}
    for function, names in list(changes.functions(tree)):
        for place in [place for place in changes.places(function) if place.line in lines]:
            for new in mistaken(place.node, names):
                edit = place.line, f"{first_line(place.node)} -> {first_line(new)}"
                with changes.Change(place.line, [(place, new)]).made():
                    found.setdefault(ast.unparse(tree), edit)
    found.pop(ast.unparse(tree), None)
    return found


def first_line(node):
    return ast.unparse(node).strip().splitlines()[0]


def main(only):
    course, recorded = load_course(only=only), load_course(OUR_HANDOUT)
    total = survived = unexplained = 0
    with Runner() as runner:
        for stem in course.stems:
            exercise = recorded.exercise(stem)
            texts = mutants(course.sources[stem].solution)
            survivors = [
                change
                for text, change in texts.items()
                if grade(exercise, text.encode(), runner).status == "passed"
            ]
            print(f"{stem}: {len(texts)} mutants, {len(survivors)} with full marks", flush=True)
            patterns = [*EQUIVALENT["all"], *EQUIVALENT.get(stem[:4], ())]
            for line, edit in survivors:
                if not any(
                    re.fullmatch(p, text) for p in patterns for text in (edit, f"{line}: {edit}")
                ):
                    print(f"    not known to be equivalent: line {line}: {edit}")
                    unexplained += 1
            total, survived = total + len(texts), survived + len(survivors)
    print(f"{total} mutants, {survived} with full marks, {unexplained} of them unexplained")
    return 1 if unexplained else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
