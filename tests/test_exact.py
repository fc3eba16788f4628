import itertools
import subprocess
import sys

import numpy as np
import pytest

import rlcore
from rlcore import (
    ActionValues,
    CliffWalking,
    ContractError,
    Environment,
    FixedPolicy,
    Greedy,
    GridWorld,
    InputError,
    Outcome,
    RandomWalk,
    TableEnvironment,
    UniformPolicy,
    optimal_action_values,
    optimal_values,
    reachable_states,
    true_action_values,
    true_values,
)


def random_mdp(seed, size, fan):
    """An environment, and its P[s, a, s'] and r[s, a] as arrays. State `size` is terminal."""
    rng = np.random.default_rng(seed)
    P, r, rows = np.zeros((size, 2, size + 1)), np.zeros((size, 2)), []
    for s, a in itertools.product(range(size), range(2)):
        arrivals = [s + 1, *rng.integers(size + 1, size=fan).tolist()]
        for t, p in zip(arrivals, rng.dirichlet(np.ones(fan + 1)), strict=True):
            rows.append((s, a, t, reward := rng.normal(), p))
            P[s, a, t] += p
            r[s, a] += p * reward
    return TableEnvironment(rows, terminal=size), P[:, :, :size], r


def dense_values(P, r, pi, gamma):
    return np.linalg.solve(np.eye(len(P)) - gamma * np.einsum("sa,sat->st", pi, P), (pi * r).sum(1))


@pytest.mark.parametrize("gamma", [0.0, 0.9, 1.0])
@pytest.mark.parametrize("size, fan", [(1, 1), (6, 1), (150, 1), (60, 12), (400, 3)])
def test_values_match_a_dense_solver_on_random_mdps(size, fan, gamma):
    env, P, r = random_mdp(size, size, fan)
    pi = np.random.default_rng(1).dirichlet([1, 1], size)
    policy = FixedPolicy({s: dict(enumerate(row)) for s, row in enumerate(pi)})
    v = dense_values(P, r, pi, gamma)
    assert true_values(env, policy, gamma) == pytest.approx(dict(enumerate(v)), rel=1e-9)
    q = dict(np.ndenumerate(r + gamma * P @ v))
    assert true_action_values(env, policy, gamma) == pytest.approx(q, rel=1e-9)


@pytest.mark.parametrize("gamma", [0.9, 1.0])
@pytest.mark.parametrize("seed", range(8))
def test_optimal_values_are_the_best_of_every_deterministic_policy(seed, gamma):
    env, P, r = random_mdp(seed, 6, 1)
    policies = itertools.product(range(2), repeat=6)
    best = np.max([dense_values(P, r, np.eye(2)[list(pi)], gamma) for pi in policies], axis=0)
    assert optimal_values(env, gamma) == pytest.approx(dict(enumerate(best)), rel=1e-9)
    q = dict(np.ndenumerate(r + gamma * P @ best))
    assert optimal_action_values(env, gamma) == pytest.approx(q, rel=1e-9)


@pytest.mark.parametrize("size", [19, 1001])
def test_the_walks_values_lie_on_a_line(size):
    env = RandomWalk(size)
    line = {s: 2 * s / (size + 1) - 1 for s in range(1, size + 1)}
    assert true_values(env, UniformPolicy(env), 1.0) == pytest.approx(line, abs=1e-12)


def test_a_100_by_100_map_between_a_pit_and_a_goal_is_a_line_too():
    rows = ["P" + ("S" if row == 0 else ".") + "." * 97 + "G" for row in range(100)]
    env = GridWorld("\n".join(rows))
    line = {(row, column): 2 * column / 99 - 1 for row, column in env.states()}
    assert true_values(env, UniformPolicy(env), 1.0) == pytest.approx(line, abs=1e-10)


def test_values_stay_accurate_when_episodes_are_astronomically_long():
    env = GridWorld("S" + "." * 39 + "G")
    away = FixedPolicy(dict.fromkeys(env.states(), {"left": 0.9, "right": 0.1}))
    assert true_values(env, away, 1.0) == pytest.approx(dict.fromkeys(env.states(), 1.0))


def test_values_beyond_a_float_get_a_message():
    env = GridWorld("S" + "." * 400 + "G\nstep = -1")
    away = FixedPolicy(dict.fromkeys(env.states(), {"left": 0.9, "right": 0.1}))
    with pytest.raises(InputError, match="beyond what a float can hold"):
        true_values(env, away, 1.0)


def test_a_policy_that_never_terminates_has_values_only_when_discounted():
    env = CliffWalking()
    up = FixedPolicy(dict.fromkeys(env.states(), {"up": 1.0}))
    assert true_values(env, up, 0.5)[3, 0] == -2
    with pytest.raises(InputError, match=r"state \(3, 0\) never terminates.*gamma below 1"):
        true_values(env, up, 1.0)


def test_a_policy_that_only_sometimes_terminates_is_refused_too():
    env = TableEnvironment(
        [("A", "go", "end", 1, 0.5), ("A", "go", "B", 0, 0.5), ("B", "go", "B", 1)]
    )
    with pytest.raises(InputError, match="state 'B' never terminates"):
        true_values(env, UniformPolicy(env), 1.0)
    with pytest.raises(InputError, match="every policy.* never terminates"):
        optimal_values(env, 1.0)


def test_a_walled_in_cell_is_left_out_and_is_no_obstacle():
    env = GridWorld("SG#.")
    assert reachable_states(env) == [(0, 0)]
    assert true_values(env, UniformPolicy(env), 1.0) == optimal_values(env, 1.0) == {(0, 0): 1}
    assert true_values(env, UniformPolicy(env), 0.5)[0, 3] == 0


def test_endless_reward_has_no_optimal_value():
    with pytest.raises(InputError, match="collecting reward for ever"):
        optimal_values(GridWorld("SXG\nX = floor 1"), 1.0)


def test_at_gamma_1_the_optimum_is_over_policies_that_end():
    env = GridWorld("S.G\nG = -1")
    assert optimal_values(env, 1.0)[0, 0] == -1
    assert optimal_values(env, 0.9)[0, 0] == 0


def test_the_greedy_policy_of_the_optimal_action_values_is_optimal():
    env = GridWorld("...G\n.#.P\nS...\nstep = -0.04\nslip = 0.2")
    values = ActionValues(env)
    for key, q in optimal_action_values(env).items():
        values[key] = q
    assert true_values(env, Greedy(env, values)) == pytest.approx(optimal_values(env))


class Ring(Environment):
    """From 0 or, rarely, 5, step up by one. Leaving 2 ends at 0, and leaving 5 ends at 6."""

    def actions(self, state):
        return ["go"]

    def reset(self, rng):
        self.state = 5 if rng.random() < 0.02 else 0
        return self.state

    def step(self, action, rng):
        raise NotImplementedError

    def states(self):
        return range(7)

    def transitions(self, state, action):
        assert state != 6, "a terminal state was asked for its transitions"
        return [(1, Outcome(0 if state == 2 else state + 1, 1, terminated=state in (2, 5)))]


def test_the_terminated_flag_is_trusted_over_the_list_of_states():
    env = Ring()
    assert true_values(env, UniformPolicy(env)) == {0: 3, 1: 2, 2: 1, 3: 3, 4: 2, 5: 1}
    assert reachable_states(env) == [0, 1, 2, 5]
    assert not hasattr(env, "state")


@pytest.mark.parametrize(
    "method, replacement, error, message",
    [
        ("transitions", Environment.transitions, InputError, "no model"),
        ("states", lambda self: [0, 1], ContractError, "2 is missing"),
        ("actions", lambda self, s: [], ContractError, "no actions in state 0"),
        ("transitions", lambda *_: [(0.5, Outcome(0, 0))], ContractError, "total 1"),
        ("transitions", lambda *_: [(Outcome(0, 0), 1)], ContractError, r"\(probability, Outcome"),
    ],
)
def test_a_faulty_model_gets_its_cause(method, replacement, error, message):
    env = type("Faulty", (Ring,), {method: replacement})()
    with pytest.raises(error, match=message):
        true_values(env, UniformPolicy(env))


def test_a_policy_with_an_unknown_action_is_named():
    with pytest.raises(ContractError, match="takes action 'up' in state 1"):
        true_values(RandomWalk(1), FixedPolicy({1: {"up": 1}}))


def test_importing_rlcore_loads_neither_numpy_nor_gymnasium():
    code = "import sys, rlcore; assert not {'numpy', 'gymnasium'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


class RareStart(rlcore.Environment):
    def actions(self, state):
        return ["go"]

    def states(self):
        return ["usual", "rare", "never"]

    def reset(self, rng):
        return "rare" if rng.random() < 3e-5 else "usual"

    def step(self, action, rng):
        return rlcore.Outcome("end", 1, terminated=True)

    def transitions(self, state, action):
        return [(1, rlcore.Outcome("end", 1 + 99 * (state == "rare"), terminated=True))]


def test_a_rare_start_can_be_reached():
    assert rlcore.reachable_states(RareStart()) == ["usual", "rare"]


def test_an_exact_return_needs_the_chance_of_each_start():
    class Declared(RareStart):
        def starts(self):
            return {"usual": 1 - 3e-5, "rare": 3e-5}

    with pytest.raises(rlcore.InputError, match=r"starts\(\)"):
        rlcore.optimal_return(RareStart())
    assert rlcore.optimal_return(Declared()) == pytest.approx(1 + 99 * 3e-5, rel=1e-12)


def test_a_loop_that_the_policy_never_enters_does_not_cost_the_other_states_their_values():
    env = rlcore.RandomWalk(5)
    moves = {1: "right", 2: "left", 3: "right", 4: "right", 5: "right"}
    policy = rlcore.FixedPolicy({state: {action: 1} for state, action in moves.items()})
    assert rlcore.true_values(env, policy) == {3: 1, 4: 1, 5: 1}
    assert rlcore.expected_return(env, policy, gamma=0.5) == 0.25
    stuck = rlcore.FixedPolicy({s: {"right" if s == 1 else "left": 1} for s in moves})
    with pytest.raises(rlcore.exact.NeverEnds):
        rlcore.expected_return(env, stuck)


def test_the_optimal_values_of_a_corridor_that_is_longer_than_the_sweeps_reach():
    size, gamma = 4001, 0.9995
    best = {s: max(0.5 * gamma ** (s - 1), gamma ** (size - s)) for s in range(1, size + 1)}
    env = rlcore.RandomWalk(size, left_reward=0.5)
    assert rlcore.optimal_values(env, gamma) == pytest.approx(best, rel=1e-9)
