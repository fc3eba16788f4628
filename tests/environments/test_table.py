import pytest
from numpy.random import default_rng

import rlcore
from rlcore import (
    InputError,
    ModelEnvironment,
    Outcome,
    TableEnvironment,
    UniformPolicy,
    true_values,
)


def test_values_match_hand_arithmetic():
    env = TableEnvironment(
        [
            ("A", "go", "B", 1),
            ("B", "go", "A", 0, 0.5),
            ("B", "go", "won", 8, 0.25),
            ("B", "go", "lost", -4, 0.25),
        ],
        terminal=["won", "lost"],
    )
    # v(A) = 1 + v(B) and v(B) = v(A) / 2 + 1
    assert true_values(env, UniformPolicy(env)) == {"A": 4, "B": 3}
    assert env.uses_rng


def test_the_start_and_a_tuple_for_the_terminal_state_can_be_named():
    env = TableEnvironment([(1, "go", 0, 0), (0, "go", (9, 9), 2)], start=0, terminal=(9, 9))
    rng = default_rng(0)
    assert env.reset(rng) == 0
    assert env.step("go", rng) == Outcome((9, 9), 2, terminated=True)
    assert not env.uses_rng


@pytest.mark.parametrize(
    "rows, settings, message",
    [
        ([], {}, "no rows"),
        ([("A", "go", "end")], {}, r"Row 1 .* a row is \(state, action"),
        ({"A": {"go": "end"}}, {}, r"Row 1 .* a row is \(state, action"),
        ([("A", "go", 1, "end")], {}, "Row 1 .* the reward must be a finite number"),
        ([("A", "go", "end", 0.5, 5)], {}, "Row 1 .* the probability must be"),
        ([(["A"], "go", "end", 0)], {}, "Row 1 .* must be hashable"),
        ([("A", "go", "end", 0), ("end", "go", "A", 0)], {}, "Row 2 .* 'end' is terminal"),
        ([("A", "go", "end", 0), ("A", "go", "A", 0)], {}, "'go' in state 'A' .* total 2"),
        ([("A", "go", "edn", 0)], {}, "lead to 'edn', which has no rows"),
        ([("A", "go", "end", 0)], {"start": "B"}, "The start 'B' has no rows"),
    ],
)
def test_a_faulty_table_gets_its_cause(rows, settings, message):
    with pytest.raises(InputError, match=message):
        TableEnvironment(rows, **settings)


def test_a_model_environment_needs_no_call_to_its_parents_constructor():
    class Countdown(ModelEnvironment):
        def __init__(self, start):
            self.start = start

        def states(self):
            return range(1, self.start + 1)

        def actions(self, state):
            return ["tick"]

        def transitions(self, state, action):
            return [(1, Outcome(state - 1, 2, terminated=state == 1))]

    env, rng = Countdown(3), default_rng(0)
    assert true_values(env, UniformPolicy(env)) == {1: 2, 2: 4, 3: 6}
    assert (env.reset(rng), env.step("tick", rng)) == (3, Outcome(2, 2))


class RareStart(rlcore.RandomWalk):
    uses_rng = True

    def starts(self):
        return {1: 0.25, 2: 0.75 - 3e-5, 3: 3e-5}


def test_a_model_that_lists_its_starts_is_reset_from_them():
    env, rng = RareStart(3), default_rng(0)
    assert [env.reset(rng) for _ in range(50)] == [
        1 + (u >= 0.25) for u in default_rng(0).random(50)
    ]


def test_starts_are_claimed_only_where_reset_is_known_to_follow_them():
    class Anywhere(rlcore.RandomWalk):
        def reset(self, rng):
            self.start = int(rng.integers(1, 4))
            return super().reset(rng)

    assert rlcore.RandomWalk(5).starts() == {3: 1.0}
    assert rlcore.CliffWalking().starts() == {(3, 0): 1.0}
    assert not Anywhere(3).starts()


def test_only_the_five_state_walk_has_the_books_letters():
    assert [rlcore.RandomWalk(5).state_name(s) for s in range(1, 6)] == list("ABCDE")
    assert rlcore.RandomWalk(19).state_name(3) is None
