"""Find a branch between a solution's markers that no check takes.

An answer could leave such a branch out and still earn full marks. The solution is run with a note
taken at each fork, and a fork that was reached but only ever went one way is reported.
"""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from typing import Any

from rlcore.grading.course import markers

NOT_NEEDED = "# pragma: no cover"
_PRAGMA = re.compile(r"#\s*pragma:\s*no (cover|branch)")
_NOTE = "_rlcore_fork"


class Forks:
    """Run `tree` with `names` as its globals, then ask for the `untaken` branches."""

    def __init__(self, solution: str) -> None:
        self._lines = solution.split("\n")
        self._marked = markers.marked_lines(solution)
        #: For each fork: its line, and what to say if it is never false, or never true.
        self._forks: list[tuple[int, str, str]] = []
        self._seen: defaultdict[int, set[bool]] = defaultdict(set)
        self._tested: set[str] = set()
        self.names = {_NOTE: self._note}
        self.tree = ast.parse(solution)
        nodes = list(ast.walk(self.tree))
        for node in nodes:
            self._watch_conditions(node)
        for node in nodes:
            self._watch_body(node)
        ast.fix_missing_locations(self.tree)

    def untaken(self) -> list[tuple[int, str]]:
        """The line of each fork that went only one way, and what never happened there."""
        found = [(self._forks[fork], seen) for fork, seen in self._seen.items() if len(seen) == 1]
        told = [(line, true if False in seen else false) for (line, false, true), seen in found]
        return sorted((line, what) for line, what in told if what)

    def _note(self, fork: int, value: Any) -> Any:
        self._seen[fork].add(bool(value))
        return value

    def _noting(self, line: int, value: ast.expr, never_false: str, never_true: str) -> ast.expr:
        self._forks.append((line, never_false, never_true))
        fork = ast.Constant(len(self._forks) - 1)
        return ast.Call(ast.Name(_NOTE, ast.Load()), [fork, value], [])

    def _is_excused(self, first: int, last: int) -> bool:
        return any(map(_PRAGMA.search, self._lines[first - 1 : last]))

    def _watch_conditions(self, node: ast.AST) -> None:
        if isinstance(node, ast.If | ast.While):
            branches = [part[0].lineno for part in (node.body, node.orelse) if part]
            excused = self._is_excused(node.lineno, branches[0]) or (
                self._lines[branches[-1] - 2].lstrip().startswith("else")
                and self._is_excused(branches[-1] - 1, branches[-1])
            )
            node.test = self._condition(node.test, excused)
        elif isinstance(node, ast.IfExp):
            excused = self._is_excused(node.lineno, node.end_lineno or node.lineno)
            node.test = self._condition(node.test, excused)
        elif isinstance(node, ast.comprehension):
            node.ifs = [self._condition(test) for test in node.ifs]
        elif isinstance(node, ast.Assert):
            self._condition(node.test, excused=True)
        elif isinstance(node, ast.BoolOp) and not hasattr(node, "watched"):  # as in `clip or 1`
            node.values[:-1] = map(self._condition, node.values[:-1])

    def _condition(self, test: ast.expr, excused: bool = False) -> ast.expr:
        """`test`, with a note taken of each of its parts."""
        if isinstance(test, ast.BoolOp):
            vars(test)["watched"] = True
            test.values = [self._condition(part, excused) for part in test.values]
            return test
        text = ast.unparse(test)
        if test.lineno not in self._marked or isinstance(test, ast.Constant) or "__name__" in text:
            return test
        self._tested.update(re.findall(r"\w+", text))
        if excused or self._is_excused(test.lineno, test.end_lineno or test.lineno):
            return test
        never = f"no check makes `{text}` "
        return self._noting(test.lineno, test, never + "false", never + "true")

    def _watch_body(self, node: ast.AST) -> None:
        if isinstance(node, ast.For):
            self._watch_block(node, node.lineno, "no check enters this loop")
        elif isinstance(node, ast.ExceptHandler):
            self._watch_block(node, node.lineno, "no check raises what this catches")
        elif isinstance(node, ast.match_case):
            self._watch_block(node, node.pattern.lineno, "no check matches this case")
        elif isinstance(node, ast.FunctionDef):
            self._watch_block(node, node.lineno, f"no check calls {node.name}")
            self._watch_options(node)

    def _watch_block(self, node: Any, line: int, never: str) -> None:
        own = [x.lineno for x in node.body if getattr(x, "lineno", 0) in self._marked]
        if own and not self._is_excused(line, own[0]):
            node.body.insert(0, ast.Expr(self._noting(line, ast.Constant(True), "", never)))
            self._note(len(self._forks) - 1, False)

    def _watch_options(self, function: ast.FunctionDef) -> None:
        """An option such as `mode="sarsa"` can choose a way without any `if`."""
        signature = function.args
        pairs = [
            *zip((signature.posonlyargs + signature.args)[::-1], signature.defaults[::-1]),  # noqa: B905
            *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
        ]
        used = set(re.findall(r"\w+", " ".join(self._lines[n - 1] for n in self._marked)))
        for option, default in pairs:
            name, line = option.arg, option.lineno
            is_option = isinstance(default, ast.Constant) and isinstance(default.value, str | None)
            if is_option and name in used - self._tested and not self._is_excused(line, line):
                assert default is not None
                other = ast.parse(f"repr({name}) != repr({ast.unparse(default)})", mode="eval").body
                never = f"no check gives `{name}` any value but its default"
                function.body.insert(0, ast.Expr(self._noting(line, other, "", never)))
