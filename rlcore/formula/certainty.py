"""A formula that may be run in place of the estimator's code, or the reason why there is none."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any, TypeVar

import attrs

from rlcore.environment import Environment, State
from rlcore.formula.formula import Formula
from rlcore.formula.quiet import Quiet, Unrepeatable
from rlcore.formula.recording import PlainStage, Snapshot, Stage, is_numpy_function
from rlcore.formula.twins import Twins
from rlcore.policy import Policy
from rlcore.return_estimator import ReturnEstimator
from rlcore.window import Window

Result = TypeVar("Result")
_ERROR = -1  # in a path, where an exception was raised


def certify(estimator: ReturnEstimator, window: Window, values: Any) -> Formula:
    """Record a call, and change nothing. The formula has a `doubt` unless it is certain.

    It is certain if the code used nothing that the recording cannot account for, and if on real
    numbers it takes the same path, instruction by instruction, to the same results.

    >>> from rlcore import NStepTD
    >>> certify(NStepTD(), Window(states="AB", rewards=[1.0], gamma=0.5), {"B": 8.0}).doubt
    ''
    """
    before = Snapshot(estimator, values)
    stage, plain = Stage(before, window, values), PlainStage(before, window, values)
    try:
        formula, path = _traced(stage.record, stage.twins)
        if formula.doubt or formula.target is None or formula.weight is None:
            return formula
        results, real_path = _traced(plain.rehearse, plain.twins)
    except Unrepeatable as deed:
        return Formula([], [], None, None, f"the estimator {deed}")
    except Exception as error:
        return Formula([], [], None, None, f"the estimator raises {type(error).__name__}")
    if _ERROR in path or _ERROR in real_path:
        return attrs.evolve(formula, doubt="the estimator catches an error")
    recorded = formula.values[formula.target], formula.values[formula.weight]
    if (path, recorded) != (real_path, results):
        return attrs.evolve(
            formula, doubt="the estimator treats real numbers in a way of their own"
        )
    return formula


def doubt_about(policy: Policy, states: Iterable[State]) -> str:
    """What a user's policy does that might change its answers: "draws random numbers", or ""."""
    deeds: list[str] = []

    def shared(thing: Any) -> Any:
        return thing if isinstance(thing, Environment) or is_numpy_function(thing) else None

    try:
        with Quiet() as quiet:
            twins = Twins(shared, deeds.append, quiet)
            twin = twins.of(policy)
            for state in states:
                twin.probabilities(state)
            twins.check_unchanged()
    except Unrepeatable as deed:
        return str(deed)
    return deeds[0] if deeds else ""


def _traced(call: Callable[[], Result], twins: Twins) -> tuple[Result, list[Any]]:
    """What `call` gives, and the place of each instruction that a twin's code ran on the way."""
    path: list[Any] = []

    def on_call(frame: FrameType, event: str, _: Any) -> Any:
        if not twins.runs(frame):
            return None
        frame.f_trace = on_instruction
        frame.f_trace_lines, frame.f_trace_opcodes = False, True
        path.append(id(frame.f_code))
        return on_instruction

    def on_instruction(frame: FrameType, event: str, detail: Any) -> Any:
        failed = event == "exception" and detail[0] not in (StopIteration, GeneratorExit)
        path.append(_ERROR if failed else frame.f_lasti)
        return on_instruction

    debugger = sys.gettrace()
    sys._getframe().f_trace_opcodes = True  # Python 3.12 reports none, unless some frame asks first
    sys.settrace(on_call)
    try:
        return call(), path
    finally:
        sys.settrace(debugger)
