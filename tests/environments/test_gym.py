import copy
import sys

import pytest
from numpy.random import default_rng

import rlcore
from rlcore import GridWorld, GymEnvironment, InputError, RunError, UniformPolicy
from rlcore.loading import Recipe, check_settings, load
from rlcore.testing import check

gymnasium = pytest.importorskip("gymnasium")

TAXI = max(name for name in gymnasium.registry if name.startswith("Taxi-"))
CLIFF = max(name for name in gymnasium.registry if name.startswith("CliffWalking-"))
IDS = ["FrozenLake-v1", CLIFF, TAXI, "Blackjack-v1"]


def make(name, **settings):
    return GymEnvironment(gymnasium.make(name, **settings))


@pytest.mark.parametrize("name", IDS)
def test_the_toy_text_environments_keep_the_contract(name):
    check(make(name))


@pytest.mark.parametrize("name", IDS)
def test_a_seed_fixes_the_run_and_another_changes_it(name):
    def events(seed):
        learner = Recipe(env=f"gym:{name}", estimator="sarsa", max_steps=20, seed=seed)()
        return [event for event in learner.events(5) if isinstance(event, rlcore.Step)]

    assert events(0) == events(0) != events(1)


def test_frozen_lake_has_its_published_values():
    env = make("FrozenLake-v1")
    v = rlcore.true_values(env, UniformPolicy(env), 1.0)
    assert (round(v[0], 6), round(v[14], 6)) == (0.013940, 0.439291)
    assert list(v) == list(env.states()) == [0, 1, 2, 3, 4, 6, 8, 9, 10, 13, 14]
    assert rlcore.optimal_values(env)[0] == pytest.approx(14 / 17)


@pytest.mark.parametrize(
    "name, ours",
    [
        ("FrozenLake-v1", GridWorld("SFFF\nFHFH\nFFFH\nHFFG\nslip = 2/3")),
        (CLIFF, rlcore.CliffWalking()),
    ],
)
def test_our_grids_have_the_same_values_as_gymnasiums(name, ours):
    theirs = make(name)
    for solve in (rlcore.optimal_values, lambda e, g: rlcore.true_values(e, UniformPolicy(e), g)):
        expected = solve(theirs, 0.9)
        found = {row * ours.width + column: v for (row, column), v in solve(ours, 0.9).items()}
        assert found == pytest.approx({s: expected[s] for s in rlcore.reachable_states(theirs)})


def test_taxi_is_solved_and_400_of_its_states_can_be_visited():
    env = make(TAXI)
    encode, best = env.gymnasium_env.unwrapped.encode, rlcore.optimal_values(env)
    assert best[encode(0, 0, 0, 2)] == 15  # pick up, drive 4 squares south, and drop off for 20
    assert len(rlcore.reachable_states(env)) == 400


def test_a_time_limit_is_bootstrapped():
    env = make(TAXI, max_episode_steps=3)
    values = rlcore.StateValues(env, initial=50.0)
    learner = rlcore.NStepLearner(env, UniformPolicy(env), values, rlcore.NStepTD(), n=3)
    update = next(event for event in learner.events() if isinstance(event, rlcore.Update))
    assert not update.window.terminated
    assert update.target == sum(update.window.rewards) + 50


def test_reaching_the_goal_just_at_the_time_limit_terminates():
    env, rng = (
        make("FrozenLake-v1", desc=["SG"], is_slippery=False, max_episode_steps=1),
        default_rng(0),
    )
    env.reset(rng)
    assert env.step(2, rng) == rlcore.Outcome(1, 1.0, terminated=True)
    with pytest.raises(RunError, match="Call reset"):
        env.step(2, rng)


def test_blackjack_has_tuples_of_plain_integers_and_no_model():
    env = make("Blackjack-v1")
    assert [type(part) for part in env.reset(default_rng(0))] == [int, int, int]
    with pytest.raises(InputError, match="no model"):
        rlcore.true_values(env, UniformPolicy(env))


def test_a_model_that_the_environment_does_not_follow_is_not_trusted():
    doubled = gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), lambda r: 2 * r)
    assert not GymEnvironment(doubled).has_model
    assert not make(TAXI, fickle_passenger=True).has_model


def test_a_copy_plays_on_its_own():
    env, rng = make(CLIFF), default_rng(0)
    env.reset(rng)
    assert copy.deepcopy(env).step(0, rng).state == env.step(0, rng).state == 24


def test_an_environments_own_parameters_can_be_set():
    recipe = Recipe(env="gym:FrozenLake-v1", settings={"is_slippery": False})
    check_settings([recipe])
    assert len(recipe().env.transitions(0, 1)) == 1
    with pytest.raises(InputError, match="Did you mean 'is_slippery'"):
        check_settings([Recipe(env="gym:FrozenLake-v1", settings={"slippery": False})])
    with pytest.raises(InputError, match="cannot make 'FrozenLake-v1' with map_name='9x9'"):
        load("environment", "gym:FrozenLake-v1", map_name="9x9")


def test_a_misspelt_id_gets_advice():
    with pytest.raises(InputError, match="Did you mean.*FrozenLake"):
        load("environment", "gym:FrozenLak-v1")


def test_continuous_actions_are_refused():
    env = gymnasium.make("FrozenLake-v1")
    env.action_space = gymnasium.spaces.Box(0, 1)
    with pytest.raises(InputError, match="Discrete space of actions"):
        GymEnvironment(env)


def test_without_gymnasium_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(InputError, match="pip install gymnasium"):
        load("environment", "gym:Anything-v0")
