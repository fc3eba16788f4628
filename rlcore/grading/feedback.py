"""The words that a student reads. All of it is plain text, for a terminal, a page or pytest."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from importlib.util import decode_source
from itertools import islice

from rlcore.grading.mistakes.catalogue import Finding
from rlcore.grading.observations import Plain, Raised, Standard, differences, show
from rlcore.grading.process.runner import Stopped
from rlcore.support.shell import command_line

WIDTH = 78
MOST_PRINTED = 1500
_MAIN = 'or move it under `if __name__ == "__main__":`'

_CAUSES = {
    "loop": "Your code ran out of time. Look for an endless loop. If this is a long training run, "
    f"remove it, {_MAIN}.",
    "wait": "Your code ran out of time while it was waiting, as in time.sleep(). Remove the wait, "
    f"{_MAIN}.",
    "wall": "Your code ran out of time: it did not finish, and did not say where it was.",
    "memory": "Your code ran out of memory. Look for a list or an array that grows without end.",
    "flood": "Your code printed too much output. Look for a print inside an endless loop.",
    "input": f"Your code waits for input(), but nobody is there to type. Remove the call, {_MAIN}.",
    "exit": "Your code calls {}, which ends the program before it can be checked. "
    f"Remove the call, {_MAIN}.",
    "crash": "Python crashed, or was ended, while it ran your code ({}).",
    "syntax": "Python cannot read your file, because of a syntax error: {}.",
    "error": "Your file raised an exception before its answer could be checked. {}",
    "patch": "Your code patches {}. An answer may use rlcore and pytest, but may not change them.",
    "garbled": "Your code wrote into the channel that carries its results to the grader.",
}

UNSEEN = "The listed cases pass, but a new case of the same kind fails."
HIDDEN = "A hidden check fails. Reread the exercise for a situation that you have not met."
NOT_STARTED = "Not started. The file says what to write, and `rlcore hint` gives help."


def tidy(text: str) -> str:
    r"""`text` with anything that a terminal would act on spelled out.

    >>> print(tidy("\x1b[2Jγ"))
    \x1b[2Jγ
    """
    unsafe = "[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
    return re.sub(unsafe, lambda found: ascii(found[0])[1:-1], text)


def wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def section(heading: str, lines: Iterable[str]) -> str:
    return "\n".join([heading, *(f"  {line}".rstrip() for line in lines)])


def printed(pieces: Iterable[str | None]) -> str:
    text = "".join(filter(None, pieces))
    cut = "\n... (cut short)" if len(text) > MOST_PRINTED else ""
    return tidy(text[:MOST_PRINTED].rstrip() + cut)


def _quoted(source: bytes, numbers: Sequence[int]) -> list[str]:
    lines = source.splitlines()
    return [
        f"line {n}: {lines[n - 1].decode('utf-8-sig', 'replace').strip()[:200]}"
        for n in numbers
        if 0 < n <= len(lines)
    ]


def stopped(stop: Stopped, source: bytes, stem: str) -> str:
    """Why the child ended, and where."""
    if stop.cause in ("syntax", "error") and (reason := _not_text(source)):
        return wrap(reason)
    text = _CAUSES.get(stop.cause, _CAUSES["garbled"]).format(stop.detail[:1000])
    if stop.cause == "syntax" and (odd := re.search(r"U\+([0-9A-F]{4})\b", stop.detail)):
        name = unicodedata.name(chr(int(odd[1], 16)), "unnamed").lower()
        text += f" That character ({name}) usually comes from pasting. Type it again."
    if stop.detail.startswith("ModuleNotFoundError"):
        text += (
            ". An answer can import installed packages, the given files, and your own modules "
            "beside it. Hand those in too."
        )
    where = _quoted(source, stop.lines)
    return wrap(text) + (section(f"\n\nIn {stem}.py:", where) if where else "")


def stopped_unseen(stop: Stopped) -> str:
    """The same for a case that must stay secret, so with no words of the child's own."""
    text = _CAUSES[stop.cause if stop.cause in ("loop", "wait", "memory", "flood") else "crash"]
    return wrap(f"On a case that is not listed: {text.format('it did not return')}")


def _not_text(source: bytes) -> str | None:
    if b"\0" in source:
        return "Your file is saved as UTF-16, or is not text (line 1). Save it as UTF-8."
    try:
        decode_source(source)
    except (SyntaxError, UnicodeDecodeError):
        for number, line in enumerate(source.splitlines(), 1):
            if "\ufffd" in line.decode(errors="replace"):
                return (
                    f"Your file's encoding is not UTF-8, as line {number} shows. Save it as UTF-8."
                )
    return None


def outcome(standard: Standard, actual: Plain | Raised, expected: Plain, source: bytes) -> str:
    """What the answer gave beside what the check asks for, at the places where they differ."""
    if isinstance(actual, Raised):
        ((_, wanted, _),) = differences(actual, expected)
        text = actual.text[:1000].removeprefix("rlcore.errors.")
        lines = [part for line in text.splitlines() for part in textwrap.wrap(line, WIDTH - 2)]
        lines += _quoted(source, actual.lines)
        return f"Expected: {_cut(wanted)}\n" + section("But the call failed:", lines)
    if standard.at_least is not None:  # `expected` is the score to reach
        lines = [f"needed   at least {show(expected)}", f"reached  {_cut(show(actual))}"]
        return section("Score:", lines)
    found = list(islice(differences(actual, expected, tolerance=standard.tolerance or 0.0), 7))
    width = max(len(where) for where, _, _ in found)
    lines = []
    for where, wanted, given in found[:6]:
        lines += [f"{where:{width}}  expected  {_cut(wanted)}"[0 if width else 2 :]]
        lines += [f"{'':{width}}  yours     {_cut(given)}"[0 if width else 2 :]]
    lines += ["and more"] * (len(found) > 6)
    lines += ["Is a `return` missing?"] * (actual is None)
    lines += [f"Each number may be off by {standard.tolerance}."] * bool(standard.tolerance)
    return section("Result:", lines)


def _cut(text: str) -> str:
    return text if len(text) <= 400 else f"{text[:400]} ..."


def diagnosis(explanations: Sequence[Sequence[Finding]], whole: bool) -> str:
    """The mistakes by name. Several explanations are a tie. Unless `whole`, there may be more."""
    blocks = []
    for number, findings in enumerate(explanations):
        count = "Mistake" if len(findings) == 1 else f"{len(findings)} mistakes at once"
        heading = "Or, since this behaves just the same" if number else count
        lines = [f"{finding.id}\n{wrap(finding.why, '    ')}" for finding in findings]
        blocks.append(section(f"{heading}{'' if whole else ', and there may be more'}:", lines))
    return "\n".join(blocks)


def look_at(source: bytes, lines: Sequence[int], enough: bool) -> str:
    """Point at lines. They are `enough` if a small change to each passes every listed case."""
    if not (quoted := _quoted(source, lines)):
        return ""
    where = f"line{'s' * (len(lines) > 1)} {' and '.join(map(str, lines))}"
    why = f", where {'a small change mends' if len(lines) == 1 else 'small changes mend'} it"
    return section(f"Look at {where}{why * enough}:", quoted)


def replay(path: str, case: str) -> str:
    """The command that runs one case again."""
    command = command_line("rlcore", "check", path, "--case", case)
    return section("Replay this case (add --debug to stop at breakpoints):", [command])


def borrowed(built_in: str) -> str:
    return wrap(
        f"Your answer hands its work to rlcore's built-in {built_in}: when the "
        "built-in's result is changed, yours changes with it. That earns no points. Compare your "
        "result with a built-in's if you like, but work it out yourself."
    )


def hard_coded(failed: int, tried: int) -> str:
    return wrap(
        f"Your answer is right on listed cases, but wrong on {failed} of {tried} new cases of the "
        "same kind. That is how hard-coded results behave, and those earn no points. Work out the "
        "result from the arguments, so that it holds for any input."
    )
