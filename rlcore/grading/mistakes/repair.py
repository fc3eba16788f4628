"""Search for small changes that make an answer pass. This runs in the student's process.

Only the lines are reported, never the changes. It is given only the listed cases, which are public.
"""

from __future__ import annotations

import ast
import functools
import io
import operator
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, redirect_stdout, suppress
from importlib.util import decode_source
from time import process_time
from types import CodeType, FrameType, ModuleType
from typing import Any

from rlcore.grading.course.source import observe
from rlcore.grading.mistakes import changes
from rlcore.grading.mistakes.changes import Change, expression, parsed
from rlcore.grading.mistakes.slips import LOOPS, SLIPS, moved_in, moved_out
from rlcore.grading.observations import Plain, Raised

#: Processor time for mending slips, and for the search after that.
SLIP_SECONDS, SEARCH_SECONDS = 0.3, 0.7
MOST_CHANGES = 3
#: A changed answer that runs more lines than this on one case is taken to loop for ever.
MOST_LINES, MOST_LINES_AT_FIRST = 200_000, 5_000

#: How an answer does on one case. Better is greater.
FAILS, WRONG, RIGHT = range(3)
_FILENAME = "<changed answer>"


def repair(
    source: bytes,
    answer: ModuleType,
    checks: Mapping[str, Any],
    samples: Sequence[tuple[Any, ...]],
    thorough: bool,
) -> Plain:
    """Mend the slips in `answer`, and if `thorough`, look for changes that mend the rest.

    `samples` has (a check's name, a case, what is expected, the answer's `mark_of`), the smallest
    first. The result has each slip's id and line, and the lines of the other changes, or None if
    some case still fails.
    """
    search = _Search(decode_source(source), answer, checks, samples)
    with ExitStack() as kept, redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        marks, slips, deadline = [sample[-1] for sample in samples], [], _in(SLIP_SECONDS)
        while min(marks) < RIGHT and (found := search.slip(marks, deadline)):
            name, change, marks = found
            kept.enter_context(change.made())
            slips.append([name, change.line])
        if slips:
            exec(search.code(), vars(answer))
        lines: list[int] | None = [] if min(marks) == RIGHT else None
        if thorough and lines is None:
            search.marks([FAILS] * len(marks))  # to see which lines run
            lines = search.lines(marks, _in(SEARCH_SECONDS), MOST_CHANGES) or None
    return {"slips": slips, "lines": lines}


def mark_of(actual: Plain | Raised, right: bool) -> int:
    return RIGHT if right else FAILS if isinstance(actual, Raised | None) else WRONG


def _in(seconds: float) -> float:
    return process_time() + seconds


class _Endless(BaseException):
    """Not an Exception, so that the answer is unlikely to catch it."""


class _Search:
    def __init__(
        self, text: str, answer: ModuleType, checks: Mapping[str, Any], samples: Sequence[Any]
    ) -> None:
        # Only definitions are run again. Whatever else the file does has been done once.
        self.tree = ast.Module([node for node in ast.parse(text).body if _defines(node)], [])
        self.text, self.names = text, dict(vars(answer))
        self.samples = [(checks[name], case, due) for name, case, due, _ in samples]
        #: The lines that have run.
        self.reached: set[int] = set()

    def code(self) -> CodeType:
        return compile(self.tree, _FILENAME, "exec", dont_inherit=True)

    def marks(self, before: Sequence[int], first: Sequence[int] = ()) -> list[int] | None:
        """How the tree now does on each case, unless that is worse than `before` on any, or no
        better on any of the `first`."""
        answer = ModuleType(self.names["__name__"])
        vars(answer).update(self.names)
        try:
            exec(self.code(), vars(answer))
        except Exception:
            return None
        if first and all(self._mark(answer, i, MOST_LINES_AT_FIRST) <= before[i] for i in first):
            return None
        marks = []
        for i, old in enumerate(before):
            marks.append(self._mark(answer, i, MOST_LINES))
            if marks[-1] < old:
                return None
        return marks

    def _mark(self, answer: ModuleType, index: int, room: int) -> int:
        def count(frame: FrameType, event: str, _: Any) -> Any:
            nonlocal room
            if frame.f_code.co_filename != _FILENAME:
                return None
            self.reached.add(frame.f_lineno)
            if (room := room - 1) < 0:
                raise _Endless
            return count

        check, case, expected = self.samples[index]
        tracer = sys.gettrace()
        with suppress(Exception, _Endless, SystemExit):
            try:
                sys.settrace(count)
                actual = observe(check, answer, case)
            finally:
                sys.settrace(tracer)
            return mark_of(actual, check.accepts(actual, expected, case))
        return FAILS

    def _better(
        self, candidates: Iterable[Change], marks: Sequence[int], deadline: float, probes: int
    ) -> Iterator[tuple[Change, list[int]]]:
        """The changes that do worse on no case, and better on the smallest failing case of some
        check, or on one of the `probes` smallest of all."""
        failing = [i for i, mark in enumerate(marks) if mark < RIGHT]
        smallest = {id(self.samples[i][0]): i for i in reversed(failing)}  # of each check
        first = sorted({*smallest.values(), *failing[:probes]})
        for change in candidates:
            if process_time() > deadline:
                return
            with change.made():
                _locate(change)
                after = self.marks(marks, first)
            if after:
                yield change, after

    def slip(self, marks: Sequence[int], deadline: float) -> tuple[str, Change, list[int]] | None:
        """The slip whose repair gains most. One case alone could be luck."""
        found = [
            (name, change, after)
            for name, slip in SLIPS.items()
            for change, after in self._better(list(slip(self.tree, self.text)), marks, deadline, 4)
            if min(after) == RIGHT or sum(map(operator.gt, after, marks)) > 1
        ]
        return max(found, key=lambda each: sum(each[2]), default=None)

    def lines(self, marks: Sequence[int], deadline: float, most: int) -> list[int]:
        """The lines of up to `most` changes that together pass every case, or none."""
        for kind in (self._moves, self._off_by_one, self._other_names, self._insertions):
            partial = []
            for change, after in self._better(kind(), marks, deadline, 0):
                if min(after) == RIGHT:
                    return [change.line]
                if after.count(RIGHT) > marks.count(RIGHT):
                    partial.append((change, after))
            if partial and most > 1:
                change, after = max(partial, key=lambda each: each[1].count(RIGHT))
                with change.made():
                    if rest := self.lines(after, _in((deadline - process_time()) / 2), most - 1):
                        return sorted({change.line, *rest})
        return []

    # The kinds of change, the likeliest first.

    def _each(self, others: Callable[[Any, list[str]], Iterable[ast.AST]]) -> Iterator[Change]:
        """Each of the `others` of each node that has run: there, and wherever it is repeated."""
        # A constructor comes last, since a change there can make up for a mistake elsewhere.
        functions = sorted(changes.functions(self.tree), key=lambda f: f[0].name == "__init__")
        nodes = [
            (place, names, ast.dump(place.node) if isinstance(place.node, ast.BinOp) else None)
            for function, names in functions
            for place in changes.places(function)
            if place.line in self.reached
        ]
        for place, names, text in nodes:
            copies = [other for other, _, words in nodes if text and words == text]
            for new in others(place.node, names):
                yield Change(place.line, [(place, new)])
                if len(copies) > 1 and place is copies[0]:
                    yield Change(place.line, [(copy, new) for copy in copies])

    def _moves(self) -> Iterator[Change]:
        blocks = (*LOOPS, ast.If)
        yield from [change for slip in SLIPS.values() for change in slip(self.tree, self.text)]
        yield from [*moved_out(blocks, self.tree), *moved_in(ast.If, self.tree)]
        yield from self._each(lambda node, _: changes.rewritten(node))

    def _off_by_one(self) -> Iterator[Change]:
        return self._each(lambda node, names: _wrapped(node, names, ["{} + 1", "{} - 1"]))

    def _other_names(self) -> Iterator[Change]:
        def indexed(node: Any, names: list[str]) -> Iterator[ast.AST]:
            if isinstance(node, ast.Subscript):
                yield from (changes.altered(node, slice=parsed(x, node.lineno)) for x in names)

        yield from self._each(changes.renamed)
        yield from self._each(indexed)

    def _insertions(self) -> Iterator[Change]:
        def combined(sign: str, node: Any, names: list[str]) -> Iterator[ast.expr]:
            return _wrapped(node, names, [f"{{}} {sign} {name}" for name in names])

        forms = ["1 - {}", "-{}", "max({}, 0)", "len({})", "{}[1:]", "{}[:-1]", "{}[1:-1]"]
        yield from self._each(lambda node, names: _wrapped(node, names, forms))
        for sign in ("**", "*", "-", "/", "+"):
            yield from self._each(functools.partial(combined, sign))


def _wrapped(node: Any, names: Sequence[str], templates: Iterable[str]) -> Iterator[ast.expr]:
    """`node` inside each template, if it could be a number or a list."""
    if isinstance(node, ast.Name) and (node.id not in names or node.id in ("self", "window")):
        return
    if changes.is_read(node) or isinstance(node, ast.Call | ast.BinOp):
        yield from (expression(template, node) for template in templates)


def _defines(node: ast.stmt) -> bool:
    match node:
        case ast.FunctionDef() | ast.ClassDef() | ast.ImportFrom("__future__"):
            return True
    return isinstance(node, ast.Assign) and isinstance(node.value, ast.Name)


def _locate(change: Change) -> None:
    """Give the new nodes the change's line, since `compile` needs one."""
    for _, new in change.edits:
        for root in new if isinstance(new, list) else [new]:
            for node in ast.walk(root):
                if "lineno" in node._attributes and not hasattr(node, "col_offset"):
                    line = change.line
                    vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
