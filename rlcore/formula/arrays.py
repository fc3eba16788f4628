"""numpy on `Number`s: arrays of objects, whose arithmetic goes on the tape one item at a time."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import accumulate
from typing import Any

import numpy as np

from rlcore.formula.tape import SUBSTITUTES, Number, Tape, real

#: The functions that only move items about, or reach their arithmetic through `Numbers`.
FOLLOWED = frozenset(
    """
    array asarray arange zeros ones empty full zeros_like ones_like fromiter append concatenate
    flip where sum prod mean max min amax amin clip cumsum cumprod argmax argmin dot
    """.split()  # noqa: SIM905
)
_BLANKS = ("zeros", "ones", "empty", "full", "zeros_like", "ones_like")

_ITEMWISE: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "absolute": abs,
    "square": lambda x: x * x,
    "maximum": SUBSTITUTES[max],
    "minimum": SUBSTITUTES[min],
    "clip": lambda x, low, high: SUBSTITUTES[min](SUBSTITUTES[max](x, low), high),
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": operator.eq,
    "not_equal": operator.ne,
}
_WHOLE = {"power": "np.pow", "exp": "np.exp", "log": "np.log", "tanh": "np.tanh", "sqrt": "sqrt"}


class Numbers(np.ndarray[Any, Any]):
    """Stands for an array of float64."""

    def __getitem__(self, where: Any) -> Any:
        return _double(super().__getitem__(where))

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return _ufunc(ufunc, method, *inputs, **options)

    def dot(self, other: Any) -> Any:  # type: ignore[override]
        return _dot(self, other)

    def mean(self, *args: Any, **options: Any) -> Any:
        total = self.sum(*args, **options)
        return total / (self.size // (total.size if type(total) is Numbers else 1))

    def astype(self, dtype: Any, **_: Any) -> Any:  # type: ignore[override]
        return self.copy() if _is_double(dtype) else _without_numbers(self).astype(dtype)

    def tolist(self) -> Any:
        return [SUBSTITUTES[float](x) if np.ndim(x) == 0 else x.tolist() for x in self]


def _double(x: Any) -> Any:
    """An item as it comes out of an array of float64."""
    return SUBSTITUTES[np.float64](x) if type(x) in (Number, float, int) else x


def _is_double(dtype: Any) -> bool:
    return dtype is None or getattr(dtype, "__name__", str(dtype)) in ("float", "float64")


def _objects(x: Any) -> Any:
    return np.asarray(x, dtype=object)


def _tape_in(*things: Any) -> Tape | None:
    for thing in things:
        if type(thing) is Number:
            return thing.tape
        items = thing.flat if type(thing) in (Numbers, np.ndarray) else thing
        if type(thing) in (list, tuple, Numbers, np.ndarray) and (tape := _tape_in(*items)):
            return tape
    return None


def _without_numbers(x: Any, take: Callable[[Any], Any] = lambda item: item) -> Any:
    """`x` as a real array. Numbers are pinned, unless `take` gets their values in another way."""
    if type(x) is not Numbers and not _tape_in(x):
        return x
    return np.array([float(take(item)) for item in _objects(x).flat]).reshape(np.shape(x))


def _gathered(items: list[Any], shape: tuple[int, ...]) -> Any:
    if all(type(item) in (bool, np.bool_) for item in items) and items:
        return np.array(items).reshape(shape)[()]
    return _objects(items).reshape(shape).view(Numbers)[()]


def _ufunc(ufunc: Any, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
    name, tape = ufunc.__name__, _tape_in(*inputs)
    plain = _is_double(options.get("dtype")) and options.get("where", True) is True
    plain = plain and not options.get("keepdims") and "initial" not in options
    if tape and any(
        getattr(x, "dtype", None) == np.float32 for x in inputs if type(x) is not Number
    ):
        plain = False
    if tape and plain and name == "matmul":
        result = _dot(*inputs)
    elif tape and plain and method == "__call__" and (name in _ITEMWISE or name in _WHOLE):
        rows = np.broadcast(*map(_objects, inputs))
        if name in _ITEMWISE:
            items = [_ITEMWISE[name](*map(_double, row)) for row in rows]
        else:  # numpy may round an array otherwise than a lone number, so it is given the array
            results = np.ravel(ufunc(*(_without_numbers(x, real) for x in inputs)))
            ops = [(_WHOLE[name], *map(tape.index, row)) for row in rows]
            items = list(map(tape.number, ops, results))
        result = _gathered(items, rows.shape)
    elif tape and plain and name in _ITEMWISE and np.ndim(inputs[0]) == 1 and method in _FOLDS:
        result = _FOLDS[method](tape, name, list(_objects(inputs[0]).view(Numbers)))
    else:
        result = getattr(ufunc, method)(*map(_without_numbers, inputs), **options)
    if out is None:
        return result
    if type(out[0]) is Numbers or not _tape_in(result):
        out[0][...] = result
        return out[0]
    return result  # `array *= gamma`, where the array has no room for Numbers


def _reduced(tape: Tape, name: str, items: list[Any]) -> Any:
    if name in ("maximum", "minimum"):
        return _ITEMWISE[name](items)
    return tape.apply("np.sum", *items) if name == "add" else reduce(_ITEMWISE[name], items)


_FOLDS: dict[str, Callable[[Tape, str, list[Any]], Any]] = {
    "reduce": _reduced,
    "accumulate": lambda _, name, xs: _gathered([*accumulate(xs, _ITEMWISE[name])], (len(xs),)),
}


def _dot(a: Any, b: Any) -> Any:
    tape = _tape_in(a, b)
    if tape and np.ndim(a) == np.ndim(b) == 1 and len(a) == len(b):
        return tape.apply("np.dot", *map(_double, a), *map(_double, b))
    return np.dot(_without_numbers(a), _without_numbers(b))


def substitute(function: Any) -> Callable[..., Any]:
    """One of numpy's functions, made to take Numbers, and lists of them, and to give `Numbers`."""
    name = function.__name__

    def call(*args: Any, **options: Any) -> Any:
        args = tuple(float if x is SUBSTITUTES[float] else x for x in args)
        if options.get("dtype") is SUBSTITUTES[float]:
            options["dtype"] = float
        double = _is_double(options.get("dtype"))
        if name == "fromiter" and all(map(_is_double, args[1:2])) and double:
            return substitute(np.array)(list(args[0]), dtype=float)
        if name in ("dot", "inner") and len(args) == 2:
            return _dot(*args)
        if double and _tape_in(*args):
            options.pop("dtype", None)
            args = tuple(x for x in args if x is not float)
            if name != "concatenate":
                args = tuple(map(_as_numbers, args))
        result = function(*args, **options)
        if type(result) not in (np.ndarray, Numbers):
            return _double(result) if type(result) is Number else result
        if name in _BLANKS and result.dtype == float:  # it may be filled with Numbers later
            return result.astype(object).view(Numbers)
        return result.view(Numbers)[()] if _tape_in(result) else result

    for method in ("reduce", "accumulate") if isinstance(function, np.ufunc) else ():
        setattr(call, method, substitute(getattr(function, method)))
    return call


def _as_numbers(x: Any) -> Any:
    return _objects(x).view(Numbers) if type(x) is not Numbers and _tape_in(x) else x


def _operator(name: str) -> Callable[..., Any]:
    """numpy would ask a lone Number for its type, which would look like the estimator's doing."""
    return lambda self, other: getattr(np.ndarray, name)(self, _as_numbers(other))


for _name in ("add", "sub", "mul", "truediv", "pow", "lt", "le", "gt", "ge", "eq", "ne"):
    for _method in {f"__{way}{_name}__" for way in ("", "r", "i")} & {*vars(np.ndarray)}:
        setattr(Numbers, _method, _operator(_method))
Number.__array_ufunc__ = Numbers.__array_ufunc__  # type: ignore[attr-defined]
