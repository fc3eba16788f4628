"""Slips in Python rather than in the subject: where code may hold one, and what would mend it.

Each of SLIPS is named for its slip, explains it in its docstring, and yields candidate repairs. A
slip is reported only if one of those makes the answer better.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import Any

from rlcore.grading.mistakes.changes import Change, Place, altered, expression, parsed, places

LOOPS = (ast.For, ast.While)


def _of(kind: Any, tree: ast.AST) -> list[Place]:
    return [place for place in places(tree) if isinstance(place.node, kind)]


def _without(block: list[ast.stmt], statement: ast.stmt) -> list[ast.stmt]:
    return [other for other in block if other is not statement] or [ast.Pass()]


def _body(node: ast.AST, field: str = "body") -> Place:
    return Place(vars(node), field)


def _block(place: Place) -> Place:
    """The whole list of statements that `place` is in."""
    return Place(place.holder, slice(None))


def caret_for_power(tree: ast.AST, text: str) -> Iterator[Change]:
    """In Python `^` is the exclusive or of two whole numbers. A power is written `**`."""
    carets = [place for place in _of(ast.BinOp, tree) if isinstance(place.node.op, ast.BitXor)]
    # The two bind differently, so the text is read again.
    texts = [f"({ast.get_source_segment(text, p.node)})".replace("^", "**") for p in carets]
    if carets:
        powers = [parsed(each, place.line) for each, place in zip(texts, carets, strict=True)]
        yield Change(carets[0].line, list(zip(carets, powers, strict=True)))


def nested_index(tree: ast.AST, text: str) -> Iterator[Change]:
    """This table has no rows. It takes a state and an action together, in one pair of brackets:
    `values[s, a]`, not `values[s][a]`."""
    tables: dict[str, list[tuple[Place, Any]]] = {}
    for place in _of(ast.Subscript, tree):
        if isinstance(row := place.node.value, ast.Subscript):
            key = ast.Tuple([row.slice, place.node.slice], ast.Load())
            new = altered(place.node, value=row.value, slice=key)
            tables.setdefault(ast.unparse(row.value), []).append((place, new))
    yield from (Change(edits[0][0].line, edits) for edits in tables.values())


def total_overwritten(tree: ast.AST, text: str) -> Iterator[Change]:
    """`=` throws away what had been gathered so far, so only the last part counts. So does `=+`,
    which Python reads as `=` and a plus sign."""
    for place in _of(ast.Assign, tree):
        if isinstance(target := place.node.targets[0], ast.Name | ast.Subscript | ast.Attribute):
            for operator in (ast.Add(), ast.Mult()):
                new = ast.AugAssign(target, operator, place.node.value)
                yield Change(place.line, [(place, new)])


def moved_out(kind: Any, tree: ast.AST, statement: Any = ast.stmt) -> Iterator[Change]:
    """The last statement of each block of that kind, indented one level less."""
    for place in _of(kind, tree):
        for field in ("body", "orelse"):
            block = getattr(place.node, field)
            if block and isinstance(last := block[-1], statement):
                outer = list(place.holder)
                outer.insert(place.key + 1, last)
                edits = [(_body(place.node, field), _without(block, last)), (_block(place), outer)]
                yield Change(last.lineno, edits)


def moved_in(kind: Any, tree: ast.AST) -> Iterator[Change]:
    """The first one, two or three statements after each block of that kind, indented into it."""
    for place in _of(kind, tree):
        before, after = place.holder[: place.key + 1], place.holder[place.key + 1 :]
        for count in range(1, min(len(after), 3) + 1):
            if not isinstance(after[count - 1], ast.Return):
                inside = (_body(place.node), place.node.body + after[:count])
                yield Change(after[0].lineno, [inside, (_block(place), before + after[count:])])


def return_inside_loop(tree: ast.AST, text: str) -> Iterator[Change]:
    """`return` ends the function at once. Inside a loop, it does so on the first pass."""
    return moved_out(LOOPS, tree, ast.Return)


def missing_return(tree: ast.AST, text: str) -> Iterator[Change]:
    """The function can reach its end without a `return`, and then it gives None."""
    for place in _of(ast.FunctionDef, tree):
        body = place.node.body
        if not isinstance(body[-1], ast.Return):
            stored = (p.node.id for p in _of(ast.Name, place.node) if type(p.node.ctx) is ast.Store)
            for name in dict.fromkeys(stored):
                new = [*body, ast.Return(ast.Name(name, ast.Load()))]
                yield Change(body[-1].end_lineno, [(_body(place.node), new)])


def outside_loop(tree: ast.AST, text: str) -> Iterator[Change]:
    """A statement that is not indented under its loop runs only once, after the last pass."""
    return moved_in(LOOPS, tree)


def _is_start(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Constant)


def total_not_reset(tree: ast.AST, text: str) -> Iterator[Change]:
    """A total that is started before a loop carries over from each pass into the next."""
    for place in _of(LOOPS, tree):
        for start in filter(_is_start, place.holder[: place.key]):
            yield Change(start.lineno, [(_body(place.node), [start, *place.node.body])])


def total_reset_in_loop(tree: ast.AST, text: str) -> Iterator[Change]:
    """A total that is started inside its loop starts again on every pass."""
    for place in _of(LOOPS, tree):
        for start in filter(_is_start, place.node.body):
            outer = list(place.holder)
            outer.insert(place.key, start)
            inside = (_body(place.node), _without(place.node.body, start))
            yield Change(start.lineno, [inside, (_block(place), outer)])


def shared_list(tree: ast.AST, text: str) -> Iterator[Change]:
    """`[[]] * n` does not make n lists. It holds one list n times, so what is put into one shows
    in all of them."""
    for place in _of(ast.BinOp, tree):
        for items, times in (
            (place.node.left, place.node.right),
            (place.node.right, place.node.left),
        ):
            if isinstance(items, ast.List) and len(items.elts) == 1:
                new = expression("[{} for _ in range({})]", items.elts[0], times)
                yield Change(place.line, [(place, new)])


def copied_table(tree: ast.AST, text: str) -> Iterator[Change]:
    """A copy does not follow its original. What is written to the copy never reaches the table,
    and what is read from it goes stale when the table changes."""
    for place in _of(ast.Assign, tree):
        match place.node.value:
            case (
                ast.Call(ast.Attribute(original, "copy"), [])
                | ast.Call(ast.Name("dict" | "list" | "copy" | "deepcopy"), [original])
                | ast.Call(ast.Attribute(_, "copy" | "deepcopy" | "array"), [original])
                | ast.Dict([None], [original])
            ) if isinstance(original, ast.Name | ast.Attribute):
                yield Change(place.line, [(_body(place.node, "value"), original)])


def division_not_whole(tree: ast.AST, text: str) -> Iterator[Change]:
    """`/` always gives a float, fraction and all. Division of whole numbers is written `//`."""
    divisions = [place for place in _of(ast.BinOp, tree) if isinstance(place.node.op, ast.Div)]
    if divisions:
        yield Change(divisions[0].line, [(_body(p.node, "op"), ast.FloorDiv()) for p in divisions])


SLIPS: dict[str, Callable[[ast.AST, str], Iterator[Change]]] = {
    slip.__name__.replace("_", "-"): slip
    for slip in (
        *(caret_for_power, nested_index, return_inside_loop, missing_return, shared_list),
        *(copied_table, total_overwritten, total_not_reset, total_reset_in_loop, outside_loop),
        division_not_whole,
    )
}
