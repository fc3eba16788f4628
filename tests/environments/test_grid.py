import copy
import pickle
from collections import Counter

import pytest
from numpy.random import default_rng

from rlcore import (
    CliffWalking,
    ContractError,
    GridWorld,
    InputError,
    Maze,
    Outcome,
    RunError,
    UniformPolicy,
    WindyGridWorld,
    optimal_values,
    true_values,
)
from rlcore.environments.grid import MAZE


def only(env, state, action):
    ((probability, outcome),) = env.transitions(state, action)
    assert probability == 1
    return outcome


def cells(env, kind):
    return {cell for cell, tile in env.tiles.items() if tile.kind == kind}


@pytest.mark.parametrize(
    "env, shape, start, goal",
    [
        (GridWorld(), (8, 10), (4, 1), (4, 6)),
        (CliffWalking(), (4, 12), (3, 0), (3, 11)),
        (WindyGridWorld(), (7, 10), (3, 0), (3, 7)),
        (Maze(), (6, 9), (2, 0), (0, 8)),
    ],
)
def test_the_books_worlds_have_the_books_layouts(env, shape, start, goal):
    assert ((env.height, env.width), env.start, cells(env, "goal")) == (shape, start, {goal})
    assert env.actions(start) == ("up", "down", "left", "right")
    assert not env.uses_rng


def test_a_fall_pays_minus_100_and_the_episode_goes_on_from_the_start():
    assert only(CliffWalking(), (3, 0), "right") == Outcome((3, 0), -100)
    assert only(CliffWalking(), (2, 7), "down") == Outcome((3, 0), -100)


def test_the_cliffs_top_row_path_pays_minus_17():
    env, rng = CliffWalking(), default_rng(0)
    env.reset(rng)
    outcomes = [env.step(a, rng) for a in ["up"] * 3 + ["right"] * 11 + ["down"] * 3]
    assert sum(outcome.reward for outcome in outcomes) == -17
    assert [outcome.terminated for outcome in outcomes] == [False] * 16 + [True]


def test_wind_is_added_to_the_move_and_blows_from_the_column_being_left():
    env, wind = WindyGridWorld(), [0, 0, 0, 1, 1, 1, 2, 2, 1, 0]
    moves = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
    for row, column in env.states():
        for action, (down, right) in moves.items():
            cell = min(max(row + down - wind[column], 0), 6), min(max(column + right, 0), 9)
            assert only(env, (row, column), action) == Outcome(cell, -1, terminated=cell == (3, 7))


def test_wind_does_not_blow_through_a_wall():
    env = GridWorld("..\n#.\n..\nSG\nwind = 3 0")
    assert only(env, (3, 0), "up").state == (2, 0)


def test_the_shortest_paths_are_13_15_and_14_steps():
    assert optimal_values(CliffWalking())[3, 0] == -13
    assert optimal_values(WindyGridWorld())[3, 0] == -15
    assert optimal_values(Maze(), gamma=0.5)[2, 0] == 0.5**13


def test_a_uniform_walk_through_the_maze_takes_868_7_steps():
    assert cells(Maze(), "wall") == {(1, 2), (2, 2), (3, 2), (4, 5), (0, 7), (1, 7), (2, 7)}
    env = GridWorld(MAZE + "step = 1")
    assert true_values(env, UniformPolicy(env))[2, 0] == pytest.approx(868.7, abs=0.05)


def test_a_move_into_a_wall_or_the_edge_stays_put_and_pays_for_that_tile():
    env = GridWorld("SM#\n..G\nstep = -1\nM = floor -5")
    assert only(env, (0, 1), "right") == Outcome((0, 1), -5)
    assert only(env, (0, 0), "up") == Outcome((0, 0), -1)


def test_slip_veers_equally_to_each_side():
    env, rng = GridWorld("...\n.S.\n..G", slip=0.2), default_rng(0)
    assert env.uses_rng
    arrivals = Counter()
    for _ in range(4000):
        env.reset(rng)
        arrivals[env.step("up", rng).state] += 1 / 4000
    assert arrivals == pytest.approx({(0, 1): 0.8, (1, 0): 0.1, (1, 2): 0.1}, abs=0.02)


def test_the_slip_argument_overrides_the_maps_and_is_checked():
    assert GridWorld("SG\nslip = 0.5", slip=0).transitions((0, 0), "right")[0][0] == 1
    with pytest.raises(InputError, match="slip must be a number from 0 to 1"):
        CliffWalking(slip=2)


def test_the_picture_shows_the_agent():
    assert GridWorld("S.#\nP.G").picture((1, 1)) == "S . #\nP @ G"


def test_a_bad_action_and_a_step_after_the_end_are_refused():
    env, rng = GridWorld("SG"), default_rng(0)
    env.reset(rng)
    with pytest.raises(ContractError, match="no action 'north'"):
        env.step("north", rng)
    env.step("right", rng)
    with pytest.raises(RunError, match="Call reset"):
        env.step("left", rng)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_moves_on_its_own(duplicate):
    env, rng = Maze(), default_rng(0)
    env.reset(rng)
    twin = duplicate(env)
    assert twin.step("up", rng).state == (1, 0)
    assert env.step("down", rng).state == (3, 0)
