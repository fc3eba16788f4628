"""Pointing at the line where a small change mends an answer."""

from rlcore.grading.results import Result, gradescope

RETURN = """\
def n_step_return(rewards, gamma, bootstrap):
    G, k = 0, 0
    while k < len(rewards):
        G += gamma**k * rewards[k]
        k += 1
    return G + gamma**k * bootstrap
"""


def test_the_line_is_given_and_the_change_is_not(graded):
    result = graded(1, RETURN.replace("return G +", "return G -"), locate=True)
    assert result.lines == (6,) and "Look at line 6" in result.feedback
    assert "return G +" not in result.feedback
    tests = gradescope([Result.from_json(result.to_json())])["tests"]
    assert [test["extra_data"]["lines"] for test in tests] == [[], [6], [6]]


def test_two_mistakes_give_two_lines_though_other_changes_loop_for_ever(graded):
    code = RETURN.replace("return G +", "return G -").replace("G += ", "G += 2 * ")
    assert graded(1, code, locate=True).lines == (4, 6)


def test_the_search_is_made_only_when_it_is_asked_for_and_changes_no_mark(graded):
    code = RETURN.replace("return G +", "return G -")
    quick, thorough = graded(1, code), graded(1, code, locate=True)
    assert quick.lines == () and quick.score == thorough.score == 4


def test_no_line_is_given_where_no_small_change_is_enough(graded):
    result = graded(1, "def n_step_return(r, g, v):\n    return r[0] + v", locate=True)
    assert result.lines == () and "Look at" not in result.feedback


def test_a_search_that_ends_the_child_costs_only_the_lines(graded):
    code = RETURN.replace("return G +", "return G -").replace(
        "    while", "    if G: input()\n    while"
    )
    result = graded(1, code, locate=True)
    assert (result.status, result.score, result.lines) == ("failed", 4, ())


def test_a_line_that_cannot_be_read_or_run_is_pointed_at(graded):
    assert graded(1, RETURN.replace("k += 1", "k +=")).lines == (5,)
    assert graded(1, RETURN.replace("rewards[k]", "rewards.at(k)")).lines == (4,)
