import pytest

from rlcore.loading import Recipe
from rlcore.quiz.questions import questions
from rlcore.quiz.replies import Reply


@pytest.mark.parametrize(
    "typed",
    ["-0.25", "−.25", "- 1/4", "-0,25", "-2.5e-1", "-0.5/2", "1-1.25", "-(0.1+0.4)²", "-00.25"],
)
def test_a_number_may_be_typed_in_many_ways(typed):
    assert Reply.read(typed).value == -0.25


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "x",
        "1/0",
        "nan",
        "inf",
        "1e999",
        "1 2",
        "1.2.3",
        "9" * 500,
        "9^9^9^9",
        "(-1)^.5",
        "exit()",
        "1j",
        "True",
        "-" * 199 + "x",
    ],
)
def test_other_text_is_no_number(typed):
    assert Reply.read(typed) is None


@pytest.mark.parametrize(
    "typed, accepted",
    [("0.3645", True), ("0.365", True), ("0.36", True), ("0.37", False), ("0.4", False),
     ("0.3646", False), ("0.3600", False), ("4/11", False)],
)  # fmt: skip
def test_an_answer_may_be_rounded_to_two_decimals_but_not_be_merely_near(typed, accepted):
    question = next(questions(Recipe(n=3, gamma=0.9, settings={"initial": 0.5})(), 1))
    answer = Reply.read(typed)
    assert (abs(answer.value - 0.3645) <= question.tolerance(answer)) == accepted


def test_a_question_keeps_the_table_as_it_was_before_its_update():
    asked = list(questions(Recipe(estimator="sarsa", settings={"size": 3, "initial": 1})(), 3))
    assert [q.values[q.update.key] for q in asked] == [q.update.old for q in asked]
    assert len({q.update.old for q in asked}) > 1
