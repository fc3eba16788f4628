"""The exact values of a policy, and the optimal ones.

Each function gives a dict in the order of `env.states()`, without the terminal states. At γ = 1 a
value needs episodes that end. If they may not end from a state that the policy reaches, that is
NeverEnds. Other such states, like a loop that the policy never enters, are left out.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

from rlcore.environment import Action, Environment, State
from rlcore.errors import ContractError, InputError
from rlcore.exact.model import Model, Move
from rlcore.policy import Policy, distribution
from rlcore.support import validation


class NeverEnds(InputError):
    """At γ = 1, an episode that may go on for ever has no return."""


def true_values(env: Environment, policy: Policy, gamma: float = 1.0) -> dict[State, float]:
    """v_π(s), the solution of v(s) = Σₐ π(a|s) Σ p(s′, r|s, a) (r + γ v(s′))    (3.14)

    >>> from rlcore import RandomWalk, UniformPolicy
    >>> env = RandomWalk(3)
    >>> true_values(env, UniformPolicy(env), gamma=1.0)
    {1: -0.5, 2: 0.0, 3: 0.5}
    """
    model = Model(env)
    return _by_state(model, _policy_values(model, policy, gamma))


def true_action_values(
    env: Environment, policy: Policy, gamma: float = 1.0
) -> dict[tuple[State, Action], float]:
    """q_π(s, a) = Σ p(s′, r|s, a) (r + γ v_π(s′)), keyed by (state, action)."""
    model = Model(env)
    return _by_action(model, _policy_values(model, policy, gamma), gamma)


def optimal_values(env: Environment, gamma: float = 1.0) -> dict[State, float]:
    """v*(s), the most that any policy can expect. At γ = 1, any policy whose episodes end.

    >>> from rlcore import CliffWalking
    >>> optimal_values(CliffWalking())[3, 0]
    -13.0
    """
    model = Model(env)
    return _by_state(model, _best_values(model, gamma))


def optimal_action_values(
    env: Environment, gamma: float = 1.0
) -> dict[tuple[State, Action], float]:
    """q*(s, a) = Σ p(s′, r|s, a) (r + γ v*(s′)), keyed by (state, action)."""
    model = Model(env)
    return _by_action(model, _best_values(model, gamma), gamma)


def expected_return(env: Environment | Model, policy: Policy, gamma: float = 1.0) -> float:
    """What an episode under `policy` is worth on average: v_π over the start states.

    To score many policies in one world, read its `Model` once and pass that.

    >>> from rlcore import RandomWalk, UniformPolicy
    >>> env = RandomWalk(3, left_reward=0)
    >>> expected_return(env, UniformPolicy(env))
    0.5
    """
    model = env if isinstance(env, Model) else Model(env)
    return _from_the_start(model, _policy_values(model, policy, gamma, only_visited=True))


def optimal_return(env: Environment, gamma: float = 1.0) -> float:
    """The most that an episode can be worth on average: v* over the start states."""
    model = Model(env)
    return _from_the_start(model, _best_values(model, gamma))


def reachable_states(env: Environment) -> list[State]:
    """The non-terminal states that an episode can visit, under some policy."""
    return Model(env, reachable_only=True).in_order()


def _from_the_start(model: Model, v: Mapping[int, float]) -> float:
    if not model.starts:
        raise InputError(
            f"{type(model.env).__name__} starts at random, so an exact return needs the chance of "
            "each start. Give it the method starts()."
        )
    return math.fsum(p * v[model.numbers[state]] for state, p in model.starts.items())


def _by_state(model: Model, v: Mapping[int, float]) -> dict[State, float]:
    return {s: v[model.numbers[s]] for s in model.in_order() if model.numbers[s] in v}


def _by_action(
    model: Model, v: Mapping[int, float], gamma: float
) -> dict[tuple[State, Action], float]:
    return {
        (state, action): _look_ahead(move, v, gamma)
        for state in model.in_order()
        for action, move in model.moves[model.numbers[state]].items()
        if move.onward.keys() <= v.keys()
    }


def _look_ahead(move: Move, v: Mapping[int, float], gamma: float) -> float:
    """r + γ Σ p v(s′). Terms that cancel give exactly 0, and not what rounding left over."""
    terms = [move.reward, *[gamma * p * v[t] for t, p in move.onward.items()]]
    total = sum(terms)
    return total if abs(total) > 1e-13 * max(map(abs, terms)) else 0.0


def _policy_values(
    model: Model, policy: Policy, gamma: float, only_visited: bool = False
) -> dict[int, float]:
    chain, queue = {}, list(model.start_numbers)
    for s in queue:  # the states that episodes under the policy can visit
        if s not in chain:
            chain[s] = _mix(model, policy, s)
            queue += chain[s].onward
    visited = sorted(chain)
    states = visited if only_visited else range(len(model.states))
    chain = {s: chain.get(s) or _mix(model, policy, s) for s in states}
    if validation.discount(gamma) == 1:
        options = {s: [move] for s, move in chain.items()}
        chain = _sure_to_end(model, options, visited, f"Under {type(policy).__name__}")
    return _solve(chain, gamma)


def _mix(model: Model, policy: Policy, s: int) -> Move:
    """The average over π of the moves in state number `s`."""
    state, moves = model.states[s], model.moves[s]
    reward = end = 0.0
    onward: dict[int, float] = {}
    for action, pi in distribution(policy, state).choices:
        if action not in moves:
            raise ContractError(
                f"{type(policy).__name__} takes action {action!r} in state {state!r}, but the "
                f"actions there are {', '.join(map(repr, moves))}."
            )
        reward += pi * moves[action].reward
        end += pi * moves[action].end
        for t, p in moves[action].onward.items():
            onward[t] = onward.get(t, 0.0) + pi * p
    return Move(reward, end, onward)


def _solve(chain: Mapping[int, Move], gamma: float) -> dict[int, float]:
    from rlcore.exact.elimination import solve  # it imports numpy, which `import rlcore` must not

    try:
        values = solve(chain, gamma)
        if all(map(math.isfinite, values.values())):
            return {s: _look_ahead(move, values, gamma) for s, move in chain.items()}
    except ZeroDivisionError:
        pass
    raise InputError(
        "The exact values are beyond what a float can hold: episodes are too long, or rewards too "
        "large. Use a smaller gamma."
    )


def _toward_the_end(options: Mapping[int, Iterable[Move]]) -> dict[int, Move]:
    """For each state from which the episode can end, a move that may bring the end nearer."""
    chosen: dict[int, Move] = {}
    entries: dict[int, list[tuple[int, Move]]] = {}
    for s, moves in options.items():
        for move in moves:
            if move.end:
                chosen.setdefault(s, move)
            for t in move.onward:
                entries.setdefault(t, []).append((s, move))
    queue = list(chosen)
    for t in queue:
        for s, move in entries.get(t, ()):
            if s not in chosen:
                chosen[s] = move
                queue.append(s)
    return chosen


def _sure_to_end(
    model: Model, options: Mapping[int, list[Move]], needed: Iterable[int], whose: str
) -> dict[int, Move]:
    """A move for each state, such that episodes end. Only states not `needed` may have none."""
    while len(chosen := _toward_the_end(options)) < len(options):
        for s in needed:
            if s not in chosen:
                raise NeverEnds(
                    f"{whose}, an episode in state {model.states[s]!r} never terminates, so at "
                    "gamma = 1 it has no value. Use a gamma below 1, or make sure that a terminal "
                    "state can be reached from there."
                )
        options = {s: [m for m in options[s] if m.onward.keys() <= chosen.keys()] for s in chosen}
    return chosen


def _best_values(model: Model, gamma: float) -> dict[int, float]:
    """Policy iteration (section 4.3), from a policy whose episodes end."""
    options = {s: list(moves.values()) for s, moves in enumerate(model.moves)}
    if validation.discount(gamma) == 1:
        chain = _sure_to_end(model, options, range(model.reachable), "Under every policy")
        options = {s: [m for m in options[s] if m.onward.keys() <= chain.keys()] for s in chain}
    else:
        chain = {s: moves[0] for s, moves in options.items()} | _toward_the_end(options)
    from rlcore.exact.improvement import Improver

    improve = Improver(options, gamma)
    while True:
        values = _solve(chain, gamma)
        better = improve(chain, values)
        if better is None:
            return values
        chain = better
        if gamma == 1 and (
            endless := chain.keys() - _toward_the_end({s: [m] for s, m in chain.items()}).keys()
        ):
            raise InputError(
                f"From state {model.states[min(endless)]!r} a policy can go on collecting reward "
                "for ever, so at gamma = 1 the optimal value is infinite. Use a gamma below 1."
            )
