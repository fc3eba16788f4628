"""All that is needed to grade one exercise: what its solution did, and none of its code."""

from __future__ import annotations

import ast
import hashlib
import json
from types import CodeType
from typing import Any

import attrs

from rlcore.errors import InputError
from rlcore.grading.checks import Case, Check, checks_code, checks_in
from rlcore.grading.observations import Plain, Standard
from rlcore.grading.results import total
from rlcore.grading.supplied import Files, importable

FORMAT = 2


@attrs.frozen
class Sample:
    """A case, and what was observed of the solution on it, or else the score to reach."""

    case: Case
    expected: Plain
    working: Plain = None


@attrs.frozen(kw_only=True)
class RecordedCheck(Standard):
    name: str
    title: str
    points: float
    hidden: bool
    samples: tuple[Sample, ...]
    #: Cases drawn from a secret seed.
    fresh: tuple[Sample, ...] = ()
    #: Where there are none: pool[size - 1][seed] is the fingerprint of the solution's result on
    #: `drawn(seed, size)`, or None if that is a listed case. A few are tried on each answer.
    pool: list[list[float | None]] = attrs.field(factory=list)
    seconds: float | None = None
    #: By id, and for each form of that mistake: the fingerprint of these samples alone, or None if
    #: that form passes this check.
    variants: dict[str, list[float | None]] = attrs.field(factory=dict)

    def labelled(self) -> dict[str, Sample]:
        """The samples, by labels such as "lag:2"."""
        name = self.name.removeprefix("test_")
        return {f"{name}:{place}": sample for place, sample in enumerate(self.samples, 1)}


@attrs.frozen(kw_only=True)
class Exercise:
    stem: str
    title: str
    hints: list[str]
    #: The `digest` of the untouched stub.
    stub: str
    #: The text of the files of checks.
    visible_code: str
    hidden_code: str = ""
    checks: tuple[RecordedCheck, ...]
    #: The points of the hidden checks, whether or not they are in `checks`.
    hidden_points: float = 0
    #: Why each mistake is wrong, by its id.
    reasons: dict[str, str]
    #: Fingerprints of the solution with mistakes in it, over all the samples, by "id" or "id id".
    variants: dict[str, list[float]]
    #: The ids of the mistakes that only a hidden check exposes. Students are not told of them.
    undisclosed: list[str] = attrs.field(factory=list)
    #: The built-ins that the solution itself calls, and so an answer may.
    allowed: list[str]
    #: Decides, with the answer, which cases of the pool are tried.
    salt: str = ""
    #: The course's given files. They are no part of the JSON, being the same for each exercise.
    given: Files = attrs.field(factory=dict)

    @property
    def points(self) -> float:
        return total(check.points for check in self.checks)

    @property
    def extra_seconds(self) -> float:
        """The processor time that the checks with `seconds` allow, over all their cases."""
        return sum(
            (check.seconds or 0) * (len(check.samples) + len(check.fresh) + len(check.pool))
            for check in self.checks
        )

    def samples(self, hidden: bool) -> dict[str, tuple[RecordedCheck, Sample]]:
        """The samples of the hidden checks, or of the visible ones, by labels such as "lag:2"."""
        return {
            label: (check, sample)
            for check in self.checks
            if check.hidden == hidden
            for label, sample in check.labelled().items()
        }

    def code(self, hidden: bool) -> CodeType:
        """The compiled file of hidden checks, or of visible ones."""
        return checks_code(self.hidden_code if hidden else self.visible_code, self.stem, hidden)

    def definitions(self) -> list[tuple[RecordedCheck, Check]]:
        """Each check beside its definition, which is run afresh, with whatever can be imported."""
        files = {hidden: checks_in(self.code(hidden)) for hidden in (False, True)}
        return [(check, files[check.hidden][check.name]) for check in self.checks]

    def definition(self, check: RecordedCheck) -> Check:
        """The check that this was recorded from."""
        if (text := self.hidden_code if check.hidden else self.visible_code) not in _DEFINED:
            with importable(self.given):
                _DEFINED[text] = checks_in(self.code(check.hidden))
        return _DEFINED[text][check.name]

    def to_json(self) -> str:
        data = {"format": FORMAT, **attrs.asdict(self, recurse=False)}
        del data["given"]
        data["checks"] = [
            attrs.asdict(check, recurse=False, filter=lambda _, value: value is not None)
            for check in self.checks
        ]
        for check in data["checks"]:
            for name in ("samples", "fresh"):  # a case is Python text, which has tuples
                check[name] = [[repr(s.case), s.expected, s.working] for s in check[name]]
        lines = [f'"{key}":{json.dumps(x, separators=(",", ":"))}' for key, x in data.items()]
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @classmethod
    def from_json(cls, text: str) -> Exercise:
        try:
            data = json.loads(text)
            if (version := data.pop("format")) > FORMAT:
                raise InputError(f"it has format {version}, which needs a newer rlcore")
            for check in data["checks"]:
                for name in ("samples", "fresh"):
                    check[name] = tuple(Sample(literal(c), *rest) for c, *rest in check[name])
            checks = tuple(RecordedCheck(**check) for check in data.pop("checks"))
            return cls(checks=checks, **data)
        except (ValueError, TypeError, KeyError, AttributeError, SyntaxError) as error:
            raise InputError(f"The record of an exercise cannot be read: {error}.") from None


_DEFINED: dict[str, dict[str, Check]] = {}


def literal(text: str) -> Any:
    """The value whose repr is `text`. `inf` is allowed, since n can be infinite."""
    tree = ast.parse(text, mode="eval")
    return ast.literal_eval(_Infinity().visit(tree) if "inf" in text else tree)


class _Infinity(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(float("inf")) if node.id == "inf" else node


def digest(source: bytes) -> str:
    """Stands for a file, whatever its line endings and blank space."""
    return hashlib.sha256(b"".join(source.removeprefix(b"\xef\xbb\xbf").split())).hexdigest()[:16]
