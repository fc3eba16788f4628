"""A question that a person marks. It is a file questions/STEM.md, which students get as it is:

# Why does n = 4 learn faster than n = 1?

Points: 3
Hand in: why.md

The rest is the question.
"""

from __future__ import annotations

import re

import attrs

from rlcore.errors import InputError

FOLDER = "questions"
#: What a notebook's cell for a typed answer holds at first.
PLACEHOLDER = "Write your answer here."


@attrs.frozen(kw_only=True)
class Question:
    stem: str
    title: str
    points: float
    #: The name of the file that holds a student's answer. Several questions may share one.
    file: str
    text: str

    @property
    def path(self) -> str:
        """Where the question is, in a course and in its handout."""
        return f"{FOLDER}/{self.stem}.md"

    @property
    def is_typed(self) -> bool:
        """Whether the answer is plain text, which a page or a notebook's cell can hold."""
        return self.file.lower().endswith((".md", ".txt"))

    @classmethod
    def from_text(cls, stem: str, text: str) -> Question:
        spaced = re.sub(r"[^\S\n]", " ", text)

        def line(name: str, value: str, example: str) -> str:
            found = re.findall(rf"(?im)^{name}: *`?({value})`? *$", spaced)
            if len(found) != 1:
                raise InputError(f"{FOLDER}/{stem}.md needs one line such as `{name}: {example}`.")
            return str(found[0])

        if re.search(r"(BEGIN|END) +SOLUTION", text, re.IGNORECASE):
            raise InputError(
                f"{FOLDER}/{stem}.md has a solution's marker, but students get the file as it is. "
                "Keep a model answer in private/."
            )
        points = float(line("Points", r"(?=.*[1-9])\d{1,6}(?:\.\d+)?", "3"))
        file = line("Hand in", r"\w[\w .-]*\.\w+", "report.pdf")
        heading = re.search(r"^#+ +(.+)", spaced, re.MULTILINE)
        title = heading[1].strip() if heading else stem
        return cls(stem=stem, title=title, points=points, file=file, text=text)
