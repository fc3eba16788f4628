import gc
import random
import threading
import weakref

import pytest

import rlcore
from rlcore.display.lines import Page
from rlcore.loading import Recipe
from rlcore.tables.frozen import FrozenTable
from rlcore.tracing.stepping.history import History, OutOfReach
from rlcore.tracing.stepping.screen import Screen

WALK = rlcore.RandomWalk(7)


class Line(rlcore.ValueTable):
    """V(s) = w₀ + w₁·s/8, so that every update moves every entry."""

    holds = "V"

    def __init__(self):
        self.w = [0.25, 0.5]

    def __getitem__(self, state):
        return self.w[0] + self.w[1] * state / 8

    def __setitem__(self, state, value):
        raise AssertionError("Nothing may write to this table.")

    def learn(self, key, target, alpha, weight, window):
        step = alpha * (target - self[key])
        self.w = [self.w[0] + step, self.w[1] + step * key / 8]


class Fading(Line):
    def begin_episode(self):
        self.w = [w / 2 for w in self.w]


def on_walk(values, n=3, env=WALK):
    return rlcore.NStepLearner(env, rlcore.UniformPolicy(env), values, rlcore.NStepTD(), n=n)


LEARNERS = {
    "plain": lambda: on_walk(rlcore.StateValues(WALK, 0.5)),
    "aggregation": lambda: on_walk(rlcore.StateAggregation(WALK, 3, 0.5)),
    "features": lambda: on_walk(Line()),
    "fading": lambda: on_walk(Fading()),
    "traces": lambda: on_walk(rlcore.EligibilityTraces(WALK, rlcore.NStepTD(), initial=0.5), n=1),
}


@pytest.mark.parametrize("room", [1e9, 60])
@pytest.mark.parametrize("kind", LEARNERS)
def test_both_directions_show_the_table_that_the_bare_loop_had(kind, room):
    bare, expected = LEARNERS[kind](), []
    for event in bare.events(4):
        if isinstance(event, rlcore.Update) or getattr(event, "t", bare.n) < bare.n - 1:
            expected.append([bare.values[state] for state in WALK.states()])
    history = History(LEARNERS[kind](), 4, room=room)

    def tables(move):
        while move():
            yield [history[state] for state in WALK.states()]

    assert list(tables(history.forward)) == expected
    assert list(tables(history.back)) == expected[-2::-1]
    assert list(tables(history.forward)) == expected[1:]
    assert not history.differed


def test_a_jump_in_either_direction_shows_what_stepping_there_does():
    recipe = Recipe(env="cliff", estimator="tree-backup", target_policy="greedy", max_steps=15)
    screen, stepped, jumped = Screen(recipe()), History(recipe(), 9), History(recipe(), 9)
    while stepped.forward():
        pass
    for place in [(6, 0), (8, 7), (2, 5), (2, 0), (5, 9)]:
        stepped.go_to(place), jumped.go_to(place)
        assert jumped.scene.place == place
        first, second = (screen.lines(h, Page(), 40) for h in (stepped, jumped))
        assert [line.segments for line in first] == [line.segments for line in second]


def test_old_moments_are_let_go():
    history = History(LEARNERS["plain"](), 1000, room=100)
    history.forward()
    first = weakref.ref(history.scene.moment)
    for _ in range(30):
        history.forward()
    gc.collect()
    assert first() is None


def test_a_second_run_that_differs_is_noticed():
    class Noisy(rlcore.RandomWalk):
        def step(self, action, rng):
            outcome = super().step(action, rng)
            return rlcore.Outcome(outcome.state, random.random(), terminated=outcome.terminated)

    history = History(on_walk(rlcore.StateValues(WALK), env=Noisy(7)), 9)
    history.go_to((5, 0))
    assert not history.differed
    history.go_to((2, 0))
    assert history.differed


def test_a_learner_that_cannot_be_copied_goes_back_as_far_as_is_kept():
    learner = LEARNERS["plain"]()
    learner.estimator.lock = threading.Lock()
    history = History(learner, 9)
    history.go_to((5, 1))
    assert history.back()
    with pytest.raises(OutOfReach, match="cannot be copied"):
        history.back()
    assert history.scene.place == (5, 0) and history.forward()


@pytest.mark.parametrize(
    "parts",
    [
        {"n": 32},
        {"env": "gridworld", "estimator": "sarsa"},
        {"env": "windy", "estimator": "sarsa", "values": "traces", "n": 1},
        {"env": "cliff", "estimator": "q-sigma", "target_policy": "greedy", "n": 32},
        {"env": "windy", "estimator": "q-learning", "n": 3},
        {"env": "gym:Blackjack-v1", "n": 2},
        {"env": "gym:Taxi-v4", "estimator": "off-policy-sarsa", "target_policy": "greedy"},
    ],
)
def test_everything_fits_80_by_24(parts):
    learner = Recipe(gamma=0.9, max_steps=36, **parts)()
    screen, history = Screen(learner), History(learner, 99)
    for _ in range(10):
        assert all(history.forward() for _ in range(4))
        lines = screen.lines(history, Page(80), 23)
        assert len(lines) <= 23 and all(line.width <= 80 for line in lines[1:])
        shown = "\n".join(map(str, lines))
        assert ("\npending" if learner.n > 1 else "z = ") in shown
        assert "●" in shown or "ends in" in shown


def test_each_grid_comes_after_its_heading_and_numbers_say_what_they_are():
    learner = Recipe(env="cliff", estimator="sarsa", n=3, alpha=0.5)()
    history = History(learner, 1, actions="up,right,right,right")
    history.go_to((0, 2))
    lines = [" ".join(str(line).split()) for line in Screen(learner).lines(history, Page(), 40)]
    assert lines[2] == "The learned max Q and greedy action"
    assert lines[6].startswith("2 ○0 ○0 ●0 0") and lines[7].startswith("3 *0 ░")
    assert lines[8].startswith("Q in (3,0): up = −1.5, down = 0")
    assert lines[9] == "optimal Q((3,0), up) = −13"
    assert lines[10] == "The optimal max Q and greedy action" and "−13↑" in lines[15]
    assert "pending 2 updates, of Q((2,0), right), Q((2,1), right)" in lines


@pytest.mark.parametrize("estimator, name", [("q-learning", "optimal"), ("sarsa", "true")])
def test_the_exact_values_are_those_that_the_estimator_aims_at(estimator, name):
    screen = Screen(Recipe(estimator=estimator, policy="uniform", settings={"size": 3})())
    assert (screen.truth_name, screen.truth[1, "right"]) == (name, 1 if name == "optimal" else 0)


def test_drawing_does_not_disturb_a_table_that_draws_at_first_read():
    class Lazy(rlcore.ValueTable):
        holds = "V"

        def __init__(self):
            self.entries, self.rng = {}, random.Random(0)

        def __getitem__(self, state):
            if state not in self.entries:
                self.entries[state] = self.rng.random()
            return self.entries[state]

        def __setitem__(self, state, value):
            self.entries[state] = value

    bare, watched = on_walk(Lazy()), on_walk(Lazy())
    screen, history = Screen(watched), History(watched, 2)
    while history.forward():
        screen.lines(history, Page(), 23)
    bare.train(2)
    assert watched.values.entries == bare.values.entries


def test_a_frozen_table_is_not_set_beside_values_that_it_may_never_have_aimed_at():
    learner = on_walk(FrozenTable(rlcore.StateValues(WALK)))
    history = History(learner, 1)
    history.forward()
    shown = "\n".join(map(str, Screen(learner).lines(history, Page(), 23)))
    assert "In 4, takes" in shown and "true" not in shown and "pending" not in shown
