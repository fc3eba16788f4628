"""Small changes to Python code: what might have been written in place of what is there.

Made to a wrong answer, one of them may mend it. Made to a solution, they test the checks.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

OPERATORS = [ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow]
COMPARISONS = [ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq, ast.NotIn]
#: Names that are easily taken for one another.
SWAPS = [
    {"min", "max", "sum"},
    {"mean", "sum", "median", "max"},
    {"zeros", "ones"},
    {"sqrt", "abs"},
    {"states", "actions", "rewards", "ratios", "behavior_probs"},
    {"terminated", "truncated"},
    {"start", "goal", "position"},
]


class Place(NamedTuple):
    """Where a node hangs in a tree: holder[key]. The holder is a list, or a node's fields."""

    holder: Any
    key: Any

    @property
    def node(self) -> Any:
        return self.holder[self.key]

    @property
    def line(self) -> int:
        return int(getattr(getattr(self.node, "iter", self.node), "lineno", 0))


class Change(NamedTuple):
    line: int
    edits: Sequence[tuple[Place, Any]]

    @contextmanager
    def made(self) -> Iterator[None]:
        """The tree has this change for as long as the block lasts."""
        before = [(place, place.node) for place, _ in self.edits]
        for (holder, key), new in self.edits:
            holder[key] = new
        try:
            yield
        finally:
            for (holder, key), old in reversed(before):
                holder[key] = old


def functions(tree: ast.AST) -> Iterator[tuple[ast.FunctionDef, list[str]]]:
    """Each function, with the names of its parameters and variables."""
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef):
            nodes = list(ast.walk(function))
            names = {n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
            yield function, sorted(names | {n.arg for n in nodes if isinstance(n, ast.arg)})


def places(parent: ast.AST) -> list[Place]:
    """The place of each node under `parent`, in the order of the text, but for annotations."""
    found: list[Place] = []

    def visit(holder: Any, key: Any) -> None:
        if isinstance(node := holder[key], ast.AST):
            found.append(Place(holder, key))
            descend(node)
        elif isinstance(node, list):
            for index in range(len(node)):
                visit(node, index)

    def descend(node: ast.AST) -> None:
        fields = vars(node)
        for field in node._fields:
            if fields.get(field) and field not in ("annotation", "returns", "ctx", "op"):
                visit(fields, field)

    descend(parent)
    return found


def altered(node: Any, **fields: Any) -> Any:
    twin = copy.copy(node)
    vars(twin).update(fields)
    return twin


def parsed(text: str, line: int) -> ast.expr:
    """An expression, as if it stood on that line."""
    tree = ast.parse(text, mode="eval").body
    for node in ast.walk(tree):
        if hasattr(node, "lineno"):
            vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    return tree


def expression(template: str, *nodes: ast.expr) -> ast.expr:
    """`template` with the nodes in place of its braces."""
    return parsed(template.format(*(f"({ast.unparse(n)})" for n in nodes)), nodes[0].lineno)


def rewritten(node: Any) -> Iterator[ast.AST]:
    """`node` with another operator, number or order, or with a part left out."""
    if isinstance(node, ast.BinOp | ast.AugAssign):
        yield from (altered(node, op=operator()) for operator in OPERATORS)
    if isinstance(node, ast.BinOp):
        yield from (node.left, node.right)
        if not isinstance(node.op, ast.Add | ast.Mult):
            yield altered(node, left=node.right, right=node.left)
    if isinstance(node, ast.AugAssign):
        yield ast.Assign([node.target], node.value, lineno=node.lineno)
    if isinstance(node, ast.Compare):
        yield from (altered(node, ops=[operator(), *node.ops[1:]]) for operator in COMPARISONS)
    if isinstance(node, ast.BoolOp):
        yield from (*node.values, altered(node, op=ast.And()), altered(node, op=ast.Or()))
    if isinstance(node, ast.UnaryOp):
        yield node.operand
    if isinstance(node, ast.If | ast.IfExp):
        tests = [ast.Constant(True), ast.Constant(False), ast.UnaryOp(ast.Not(), node.test)]
        yield from (altered(node, test=test) for test in tests)
    if isinstance(node, ast.comprehension) and node.ifs:
        yield altered(node, ifs=[])
    if isinstance(node, ast.For | ast.comprehension):
        for template in ("list({})[1:]", "list({})[:-1]", "list({})[::-1]", "list({})[:10]"):
            yield altered(node, iter=expression(template, node.iter))
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield from (ast.Constant(x) for x in (node.value + 1, node.value - 1, 0, int(node.value)))
    if isinstance(node, ast.Slice):
        yield from (altered(node, upper=upper) for upper in (None, ast.Constant(-1)))
        yield altered(node, lower=None)
    if isinstance(node, ast.Call):
        yield from (*node.args, altered(node, args=node.args[::-1]), altered(node, keywords=[]))
    if isinstance(node, ast.Continue):
        yield ast.Break()
    if isinstance(node, ast.stmt):
        yield ast.Pass()


def is_read(node: Any) -> bool:
    """Whether `node` reads a variable, an attribute or an item."""
    return isinstance(getattr(node, "ctx", None), ast.Load) and not isinstance(node, ast.Tuple)


def renamed(node: Any, names: Sequence[str]) -> Iterator[ast.AST]:
    """`node` with another of the function's `names`, or with a name that is like its own."""

    def similar(name: str) -> list[str]:
        return sorted({other for group in SWAPS if name in group for other in group})

    if isinstance(node, ast.Name) and is_read(node):
        yield from (altered(node, id=x) for x in (names if node.id in names else similar(node.id)))
    if isinstance(node, ast.Attribute):
        yield from (altered(node, attr=name) for name in similar(node.attr))
