"""Worlds as people write them for Gymnasium."""

import inspect
import pickle

import numpy as np
import pytest
from numpy.random import default_rng

import rlcore
from rlcore import ContractError, GymEnvironment, InputError
from rlcore.environments.gym_loading import is_gymnasium, maker
from rlcore.environments.gym_spaces import StateReader

gymnasium = pytest.importorskip("gymnasium")
spaces = gymnasium.spaces
TAXI = max(name for name in gymnasium.registry if name.startswith("Taxi-"))


class Corridor(gymnasium.Env):
    """Observed as a Dict of integer Boxes, as in Gymnasium's tutorial."""

    def __init__(self, size=3):
        box = spaces.Box(0, size - 1, shape=(2,), dtype=int)
        self.observation_space = spaces.Dict({"agent": box, "target": box})
        self.action_space = spaces.Discrete(2)
        self.target = np.array([0, size - 1])

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.agent = np.array([0, 0])
        return {"target": self.target, "agent": self.agent}, {}

    def step(self, action):
        self.agent = self.agent + [0, action]
        done = np.array_equal(self.agent, self.target)
        return {"target": self.target, "agent": self.agent}, int(done), done, False, {}


def test_a_plain_class_takes_its_own_parameters_and_a_time_limit():
    assert is_gymnasium(Corridor) and is_gymnasium(Corridor()) and not is_gymnasium(list[int])
    env, rng = maker(Corridor)(size=4, max_episode_steps=2), default_rng(0)
    assert env.reset(rng) == ((0, 0), (0, 3)) and not env.continuous
    env.step(1, rng)
    twin = pickle.loads(pickle.dumps(env))
    assert twin.step(1, rng) == rlcore.Outcome(((0, 2), (0, 3)), 0, truncated=True)


@pytest.mark.parametrize(
    "space",
    [
        spaces.Box(0, 1, shape=(2, 2), dtype=bool),
        spaces.Box(0, 5, shape=(), dtype=np.uint8),
        spaces.Dict(a=spaces.Tuple([spaces.Discrete(2), spaces.MultiBinary(2)]), b=spaces.Text(2)),
        spaces.OneOf([spaces.Discrete(2), spaces.MultiDiscrete([2, 2])]),
        spaces.Sequence(spaces.Discrete(2)),
        spaces.Sequence(spaces.Discrete(2), stack=True),
    ],
)
def test_every_discrete_space_gives_plain_states_that_tell_observations_apart(space):
    space.seed(0)
    read, seen = StateReader(space), [space.sample() for _ in range(30)]
    assert not read.continuous
    assert len(set(map(read, seen))) == len(set(map(repr, seen))) > 1
    assert "np." not in repr(list(map(read, seen)))


def test_continuous_states_are_tuples_of_floats():
    env, theirs = maker("MountainCar-v0")(), gymnasium.make("MountainCar-v0")
    expected, _ = theirs.reset(seed=int(default_rng(0).integers(2**63)))
    state = env.reset(default_rng(0))
    assert env.continuous and state == tuple(expected) and type(state[0]) is float


@pytest.mark.parametrize("name", ["CartPole-v1", "MountainCar-v0"])
def test_rounding_lets_a_plain_table_meet_states_again(name):
    env = maker(name)(decimals=1)
    values = rlcore.StateValues(env)
    learner = rlcore.NStepLearner(env, rlcore.UniformPolicy(env), values, rlcore.NStepTD(), n=1)
    steps = sum(end.length for end in learner.train(3))
    assert 1 < len(values) < steps


def test_a_random_lake_comes_from_the_seed():
    def lake(seed, **more):
        env = maker("FrozenLake-v1")(map_name=None, world_seed=seed, **more)
        return env.picture(0)

    assert lake(0) == lake(0, is_slippery=False) != lake(1)
    assert lake(0, desc=["SG"]) == "@G"


def test_the_signature_has_the_defaults_that_make_would_use():
    found = inspect.signature(maker("FrozenLake8x8-v1")).parameters
    names = "is_slippery", "map_name", "max_episode_steps"
    assert [found[name].default for name in names] == [True, "8x8", 200]


class BareReset(Corridor):
    def reset(self, seed=None, options=None):
        return (3, 0)


class Unseeded(Corridor):
    def reset(self):
        return 0


class FourValues(Corridor):
    def step(self, action):
        return {"target": self.target, "agent": self.agent}, 0, False, {}


@pytest.mark.parametrize("limit", [None, 5])
@pytest.mark.parametrize("old", [BareReset, Unseeded, FourValues])
def test_the_old_api_is_named(old, limit):
    env, rng = maker(old)(max_episode_steps=limit), default_rng(0)
    with pytest.raises(ContractError, match=f"{old.__name__} is written for the old Gym API"):
        env.reset(rng)
        env.step(0, rng)


def test_taxis_mask_is_the_one_that_its_steps_report():
    env, theirs = maker(TAXI)(action_mask=True), gymnasium.make(TAXI)
    for seed in range(20):
        state, info = theirs.reset(seed=seed)
        assert env.actions(state) == tuple(np.flatnonzero(info["action_mask"]))
    assert rlcore.optimal_values(env)[theirs.unwrapped.encode(0, 0, 0, 2)] == 15
    with pytest.raises(InputError, match="no method action_mask"):
        maker("FrozenLake-v1")(action_mask=True)


def test_toy_text_worlds_know_their_starts_however_rare():
    assert len(maker(TAXI)().starts()) == 300
    lake = gymnasium.make("FrozenLake-v1", desc=["SGS"])
    lake.unwrapped.initial_state_distrib[:] = 1 - 3e-5, 0, 3e-5
    assert GymEnvironment(lake).starts() == {0: 1 - 3e-5, 2: 3e-5}
    assert not maker("Blackjack-v1")().starts()


def test_taxi_is_drawn_in_plain_text_without_being_moved():
    env = maker(TAXI)()
    start = env.reset(default_rng(0))
    lines = env.picture(221).splitlines()
    assert lines[1:4] == ["|R: | : :G|", "| : | : : |", "| :@: : : |"]
    assert lines[-2:] == ["passenger at R", "bound for G"]
    assert env.gymnasium_env.unwrapped.s == start
    assert env.action_name(3) == "west"


@pytest.mark.parametrize("name, width", [("FrozenLake-v1", 4), ("CliffWalking-v1", 12)])
def test_an_actions_name_is_the_way_that_it_moves(name, width):
    env, state = maker(name)(is_slippery=False), width + 2
    moves = {env.action_name(a): env.transitions(state, a)[0][1].state - state for a in range(4)}
    assert moves == {"left": -1, "right": 1, "up": -width, "down": width}


def test_a_wrapper_that_may_change_their_meaning_hides_names_and_pictures():
    lake = gymnasium.make("FrozenLake-v1")
    env = GymEnvironment(gymnasium.wrappers.TransformAction(lake, lambda a: 3 - a, None))
    assert env.action_name(0) is None and env.picture(0) is None
