"""The process in which a student's code runs. It observes and reports, and judges nothing.

Requests arrive pickled on standard input. Replies leave as lines of JSON, which the parent does
not trust. Both are moved to other descriptors before the student's code can disturb them.
"""

from __future__ import annotations

import marshal
import os
import pickle
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from rlcore.grading.checks import Case, Check, checks_in
from rlcore.grading.mistakes.repair import repair
from rlcore.grading.observations import NotPlain, Plain, plain
from rlcore.grading.process.borrowing import Spies
from rlcore.grading.process.guards import Guards
from rlcore.grading.process.seeding import seeded
from rlcore.grading.process.tampering import MAY_PATCH, planted
from rlcore.grading.supplied import Files, lay_out


class Child:
    def __init__(self, confine: Callable[[Path], None] | None) -> None:
        self._confine = confine
        self._guards = Guards()
        self._spies = Spies().__enter__()
        self._checks: dict[str, Check] = {}
        #: The processor time that each check has used.
        self._spent: defaultdict[str, float] = defaultdict(float)

    def run(self, scratch: Path) -> NoReturn:
        """Answer requests until the parent has no more."""
        requests = os.fdopen(os.dup(0), "rb")
        guards = self._guards
        guards.connect(os.dup(1))
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nothing, descriptor)
        try:
            os.chdir(scratch)
            guards.set_limits()
            if self._confine:
                os.environ.update(HOME=str(scratch), TMPDIR=str(scratch))
                self._confine(scratch)
            guards.watch()
        except Exception as error:
            guards.stop("unconfined", f"{type(error).__name__}: {error}")
        guards.send(value=None)
        while requests.peek(1):
            name, *arguments = pickle.load(requests)
            try:
                with guards.running():
                    getattr(self, name)(*arguments)
            except BaseException as error:
                guards.stop_for(error)
        guards.stop("exit", "")

    def _reply(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> None:
        """Report what a call returns, or the ordinary exception that it raises."""
        try:
            self._guards.send(value=plain(function(*arguments, **keywords)))
        except MemoryError:
            raise
        except Exception as error:
            lines = self._guards.lines(error)
            text = self._guards.describe(error)
            if not lines and isinstance(error, AssertionError | NotPlain) and str(error):
                text = str(error)  # the check's own words
            self._guards.send(raised=text[:1000], lines=lines)

    # The requests. Each sends one reply, or one for each case.

    def place(self, files: Files) -> None:
        lay_out(files, Path())
        sys.path.insert(0, os.getcwd())
        self._guards.send(value=None)

    def define(self, code: bytes) -> None:
        self._checks = checks_in(marshal.loads(code))
        self._spent.clear()
        self._guards.send(value=None)

    def load(self, stem: str, source: bytes) -> None:
        self._guards.filename = filename = f"{stem}.py"
        Path(filename).write_bytes(source)
        self._may_patch = MAY_PATCH.search(source)
        self._answer = sys.modules[stem] = ModuleType(stem)
        self._answer.__file__ = os.path.abspath(filename)
        with seeded(stem):
            exec(compile(source, filename, "exec", dont_inherit=True), vars(self._answer))
        self._guards.send(value=None)

    def observe(self, cases: Sequence[tuple[str, Case]]) -> None:
        for name, case in cases:
            check, start = self._checks[name], time.process_time()
            self._guards.allow(check.seconds, self._spent[name])
            with seeded((case, None)):
                self._reply(check.observe, self._answer, **case)
            self._spent[name] += time.process_time() - start

    def explain(self, cases: Sequence[tuple[str, Case]]) -> None:
        for name, case in cases:
            with seeded((case, None)):
                self._reply(self._checks[name].working, self._answer, case)

    def repair(
        self, source: bytes, samples: Sequence[tuple[str, Case, Plain]], thorough: bool
    ) -> None:
        self._guards.send(
            value=plain(repair(source, self._answer, self._checks, samples, thorough))
        )

    def call(self, name: str, keywords: dict[str, Any]) -> None:
        self._reply(getattr(self._answer, name), **keywords)

    def inspect(self) -> None:
        if self._may_patch and (patch := planted(self._answer, self._guards.filename)):
            self._guards.stop("patch", *patch)
        self._guards.send(value=None)

    def called(self, *_: object) -> None:
        self._guards.send(value=self._spies.called)

    def hurry(self) -> None:
        self._guards.hurried = True
        self._guards.send(value=None)

    def skew(self, built_ins: list[str]) -> None:
        self._spies.skewed = built_ins
        self._guards.send(value=None)
