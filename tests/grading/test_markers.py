import pytest

from rlcore.errors import InputError
from rlcore.grading.course.markers import BLANK, split

FILE = "def f():\n    {}\n    return 1\n    {}\n"
BEGIN, END = "# BEGIN SOLUTION", "# END SOLUTION"


def test_a_block_becomes_one_line_at_its_own_indent():
    assert split(FILE.format(BEGIN, END + "  "), "f.py").stub == f"def f():\n    {BLANK}\n"


def test_starter_code_goes_to_the_stub_alone():
    solution, stub = split(FILE.format(BEGIN, f"# STARTER\n# if 1:\n#     return 2\n{END}"), "f.py")
    assert stub == "def f():\n    if 1:\n        return 2\n"
    assert "return 2" not in solution and solution.count("\n") == 7


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (BEGIN, "", "line 2: this .* has no"),
        ("", END, "line 4: expected `# BEGIN"),
        (BEGIN, BEGIN, "line 4: expected `# END"),
        ("# STARTER", END, "line 2: expected"),
        (BEGIN, f"# STARTER\nx = 1\n{END}", "line 5: starter code must be commented out"),
        ("", "", "no markers"),
    ],
)
def test_unbalanced_markers_are_refused(first, second, message):
    with pytest.raises(InputError, match=message):
        split(FILE.format(first, second), "f.py")


@pytest.mark.parametrize(
    "line",
    [
        *("#BEGIN SOLUTION", "### BEGIN SOLUTION", "# begin solution", "# BEGIN  SOLUTION"),
        *("# BEGIN_SOLUTION", "# BEGIN SOLUTOIN", "# BEIGN SOLUTION", "# BEGINSOLUTION"),
        *("# BEGIN SOLUTION NO PROMPT", "# START SOLUTION", "# SOLUTION BEGIN", "# BEGIN SOLN"),
        *("x = 1  # SOLUTION", "x = 1  # SOLUTION NO PROMPT", "x = 1  # BEGIN SOLUTION"),
        *("# begin soln", "# end sol", "# Start answer:"),
        *("BEGIN SOLUTION", "# END SOLUTIONS", "# End solution.", "# starter", "# BEGIN"),
        *(
            "# BEGIN HIDDEN TESTS",
            "# BEGIN\u00a0SOLUTION",
            "#BEGIN SOLUTION: the second part of it",
        ),
    ],
)
def test_a_near_miss_is_refused_even_beside_good_markers(line):
    with pytest.raises(InputError, match="line 5: .* looks like a marker"):
        split(FILE.format(BEGIN, END) + line, "f.py")


@pytest.mark.parametrize(
    "line",
    ["# The solution is short.", "solution = begin", "# Begin with the end.", "x = 1  # end"],
)
def test_ordinary_words_are_no_marker(line):
    assert split(FILE.format(BEGIN, END) + line, "f.py").stub.endswith(line)
