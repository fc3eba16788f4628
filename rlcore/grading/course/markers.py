"""From a solution file to the stub that students get.

# BEGIN SOLUTION
return a + b            becomes `raise NotImplementedError(...)`
# END SOLUTION

# BEGIN SOLUTION
return a + b
# STARTER               the comments after this line become the stub's code
# return a - b
# END SOLUTION
"""

import difflib
import re
from typing import NamedTuple

from rlcore.errors import InputError

BEGIN, STARTER, END = "# BEGIN SOLUTION", "# STARTER", "# END SOLUTION"
BLANK = 'raise NotImplementedError("Replace this line with your answer.")'

#: What may come after each marker. A file starts as if after END.
_NEXT = {END: (BEGIN,), BEGIN: (END, STARTER), STARTER: (END,)}

#: The markers, and the ways in which other graders spell them.
_LOOKALIKES = {
    **dict.fromkeys(["BEGIN SOLUTION", "START SOLUTION", "SOLUTION BEGIN", "SOLUTION"], BEGIN),
    **dict.fromkeys(["BEGINSOLUTION", "SOLUTION START", "BEGIN ANSWER"], BEGIN),
    **dict.fromkeys(["END SOLUTION", "ENDSOLUTION", "SOLUTION END", "END ANSWER"], END),
    "STARTER": STARTER,
}


class Split(NamedTuple):
    #: The file with any starter code blanked out, so that it keeps its line numbers.
    solution: str
    stub: str


def split(text: str, filename: str) -> Split:
    """The solution and the stub. Anything doubtful is refused: it could leak the solution."""
    solution, stub = [], []
    last, opened, indent = END, 0, ""
    for number, line in enumerate(text.split("\n"), 1):
        where, marker = f"{filename}, line {number}", line.strip()
        solution.append("" if last == STARTER and marker != END else line)
        if marker in _NEXT:
            if marker not in _NEXT[last]:
                raise InputError(f"{where}: expected `{_NEXT[last][0]}`, but found `{marker}`.")
            if marker == BEGIN:
                opened, indent = number, line[: line.index("#")]
            elif marker == END and last == BEGIN:
                stub.append(indent + BLANK)
            last = marker
        elif meant := _misspelt(line):
            raise InputError(
                f"{where}: `{marker}` looks like a marker, but is not one. Write exactly "
                f"`{meant}` on a line of its own, or reword the comment."
            )
        elif last == END:
            stub.append(line)
        elif last == STARTER:
            if marker and not marker.startswith("#"):
                raise InputError(f"{where}: starter code must be commented out, as `# {marker}`.")
            stub.append((indent + marker[1:].removeprefix(" ")).rstrip())
    if last != END:
        raise InputError(f"{filename}, line {opened}: this `{BEGIN}` has no `{END}`.")
    if not opened:
        raise InputError(
            f"{filename} has no markers, so students would get the whole solution. "
            f"Put the answer between the lines `{BEGIN}` and `{END}`. If it is a module for "
            "students to use as it is, move it into the course's given/ folder."
        )
    return Split("\n".join(solution), "\n".join(stub))


def marked_lines(solution: str) -> set[int]:
    """The numbers of the lines between the markers, which are the student's to write."""
    marked, inside = set(), False
    for number, line in enumerate(solution.split("\n"), 1):
        if line.strip() in _NEXT:
            inside = line.strip() == BEGIN
        elif inside:
            marked.add(number)
    return marked


def _misspelt(line: str) -> str | None:
    """The marker that this line, or a comment on it, was probably meant to be."""
    if shouted := re.search(r"#\s*(BEGIN|END)\b|^\s*(BEGIN|END) SOLUTION", line):
        return END if "END" in shouted[0] else BEGIN
    if short := re.search(r"#\s*(begin|start|end)[\s_-]*(sol\w*|ans\w*)\W*$", line, re.IGNORECASE):
        return END if short[1].lower() == "end" else BEGIN
    for comment in line.split("#")[1:]:
        words = re.findall("[A-Z]+", comment.upper())
        for phrase in (" ".join(words), " ".join(words[:2])):
            cutoff = 0.85 if " " in phrase or comment.isupper() else 1.0
            near = difflib.get_close_matches(phrase, _LOOKALIKES, n=1, cutoff=cutoff)
            if near and (len(words) <= 4 or comment.isupper()):
                return _LOOKALIKES[near[0]]
    return None
