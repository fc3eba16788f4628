"""Mistakes read off the difference between two sums: the target that was due, and the one given.

Each sign looks at one aspect of the sum, so a second mistake elsewhere does not hide it. It gives
True if a pair of sums shows the mistake, False if the pair rules it out, and otherwise None.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from rlcore.formula.terms import Term
from rlcore.grading.mistakes.catalogue import Finding
from rlcore.grading.mistakes.pairs import Sums, same, state_of
from rlcore.grading.mistakes.signs import signs

__all__ = ["Sums", "read_off"]

# The rewards


def _steps_between(s: Sums) -> set[int]:
    powers = s.reward_powers()
    return {b - a for a, b in zip(powers, powers[1:], strict=False)}


def rewards_undiscounted(s: Sums) -> bool | None:
    return set(s.reward_powers()) == {0} if _steps_between(s) else None


def rewards_discounted_alike(s: Sums) -> bool | None:
    """The later rewards all get the same power of gamma, but each should count gamma times as
    much as the one before it."""
    later = s.reward_powers()[1:]
    return len(set(later)) == 1 and later[0] != 0 if len(later) > 1 else None


def reversed_discount(s: Sums) -> bool | None:
    return _steps_between(s) == {-1} if _steps_between(s) else None


def _lowest_power(s: Sums, power: int) -> bool | None:
    steps = _steps_between(s)
    return steps in ({1}, {-1}) and min(s.reward_powers()) == power if steps else None


def first_reward_discounted(s: Sums) -> bool | None:
    return _lowest_power(s, 1)


def reward_powers_too_low(s: Sums) -> bool | None:
    return _lowest_power(s, -1)


def counts_from_episode_start(s: Sums) -> bool | None:
    return _lowest_power(s, s.tau) if s.tau > 1 else None


def last_reward_dropped(s: Sums) -> bool | None:
    last = s.steps - 1
    if last not in s.due_rewards or not s.rewards:
        return None
    if last in s.rewards or -1 in s.rewards:
        return False
    if last - 1 not in s.rewards:  # more is missing, or else too small to see in a long window
        return None if s.steps > 4 else False
    return same(s.rewards[0].factor, s.due_rewards[0].factor)


def reward_index_shift(s: Sums) -> bool | None:
    rewards, last = s.rewards, s.steps - 1
    if -1 in rewards:
        return last not in rewards
    if 0 not in rewards and rewards:
        return 1 in rewards and (last + 1 in rewards or rewards[1].power == 0)
    powers, usual = s.reward_powers(), list(range(s.steps))
    if s.steps < 3 or len(powers) < s.steps:
        return None
    return powers in ([last, *usual[:-1]], [*usual[1:], 0])  # an index that wraps round


def _rewards_are(s: Sums, kept: Iterable[int]) -> bool | None:
    return set(s.rewards) == set(kept) if len(s.due_rewards) == s.steps > 2 else None


def first_reward_dropped(s: Sums) -> bool | None:
    return _rewards_are(s, range(1, s.steps)) and [s.rewards[k].power for k in (1, 2)] == [1, 2]


def only_last_reward(s: Sums) -> bool | None:
    return _rewards_are(s, [s.steps - 1])


def only_first_reward(s: Sums) -> bool | None:
    return _rewards_are(s, [0])


def no_rewards(s: Sums) -> bool | None:
    """No reward counts at all, but the return adds up every reward in the window."""
    if s.rewards:
        return False
    return bool(s.entries(s.given)) and s.steps > 1 or None


def final_rewards_lost(s: Sums) -> bool | None:
    """When the window ends in a terminal state, its rewards are lost. That state is worth 0, but
    the rewards on the way to it still count."""
    return bool(s.rewards) != s.terminated and (s.terminated or None)


# The bootstrap


def _tail_is(s: Sums, power: Callable[[int], int]) -> bool | None:
    """Whether the entries have power(k) where k is due. None if that would be right anyway."""
    pairs = s.tail_powers()
    if any(given != power(due) for given, due in pairs):
        return False
    return any(given != due for given, due in pairs) or None


def bootstrap_discounted_once(s: Sums) -> bool | None:
    return _tail_is(s, lambda k: 1)


def bootstrap_undiscounted(s: Sums) -> bool | None:
    return _tail_is(s, lambda k: 0)


def bootstrap_discount_off_by_one(s: Sums) -> bool | None:
    found = _tail_is(s, lambda k: k + 1) or _tail_is(s, lambda k: k - 1)
    return None if found and max(s.tail_powers())[0] < 2 else found  # which the two above explain


def full_discount_on_short_window(s: Sums) -> bool | None:
    return _tail_is(s, lambda k: s.n or k)


def no_bootstrap(s: Sums) -> bool | None:
    given, due = s.entries(s.given), s.entries(s.due)
    if s.entries(s.given, -1) or given.keys() - due.keys():
        return False if s.entries(s.due, -1) else None
    # In an average of returns, a first reward that lacks weight means that a whole return is lost.
    return same(s.rewards[min(s.rewards)].factor, 1) if s.entries(s.due, -1) else None


def bootstrap_from_terminal(s: Sums) -> bool | None:
    read = {state_of(t.label) for t in s.given if t.kind == "value" and not same(t.factor, 0)}
    return (s.terminated and state_of(s.path[-1]) in read) or None


def _has_inner_entries(s: Sums) -> bool:
    """Then the method has no one bootstrap, though for some of its settings it may seem to."""
    return s.entries(s.due) != s.entries(s.due, -1)


def _states_read(s: Sums) -> set[str]:
    return set(map(state_of, s.entries(s.given))) if s.has_one_bootstrap else set()


def bootstrap_from_wrong_state(s: Sums) -> bool | None:
    read, path = _states_read(s), list(map(state_of, s.path))
    if _has_inner_entries(s):
        return False
    if not read or not s.rewards or (s.steps == 1 and path[-1] in read):
        return None
    return len(read) == 1 and path[-1] not in read and (s.n is not None or read < {*path})


def entry_of_no_state(s: Sums) -> bool | None:
    """The table is read at something that is not one of the window's states. Its keys are the
    states themselves, not their positions in the window."""
    read = set(map(state_of, s.entries(s.given)))
    return (s.n is None and not read <= set(map(state_of, s.path))) or None


def bootstrap_at_every_step(s: Sums) -> bool | None:
    """The bootstrap is added at every step. It stands for all that follows the last reward, so it
    is added once."""
    if _has_inner_entries(s):
        return False
    if s.steps == 1 or not (read := _states_read(s)):
        return None
    terms = s.entries(s.given).values()
    weight, powers = sum(term.coefficient for term in terms), range(s.steps)
    sums = [s.steps * s.gamma**s.steps, *(sum(s.gamma ** (k + j) for k in powers) for j in (0, 1))]
    return len(read) in (1, s.steps) and any(same(weight, total) for total in sums)


def error_for_target(s: Sums) -> bool | None:
    """The entry that is being updated is taken off, which gives the error. The target is G alone:
    the update subtracts the old value."""
    old = s.entries(s.given, 0).get(s.path[0])
    return old is not None and same(old.coefficient, -1)


def _actions(s: Sums) -> tuple[dict[str, Term], dict[str, Term]]:
    """The last state's entries, as given and as due."""
    given, due = s.entries(s.given, -1), s.entries(s.due, -1)
    if not (given and due and s.path[0].startswith("Q(")):
        raise LookupError("There are no actions to compare.")
    return given, due


def max_instead_of_sample(s: Sums) -> bool | None:
    given, due = map(list, _actions(s))
    return None if s.best is None or given == due == [s.best] else given == [s.best]


def bootstrap_from_wrong_action(s: Sums) -> bool | None:
    given, due = _actions(s)
    other = len(given) == len(due) == 1 and given.keys() != due.keys()
    return (other and s.best not in (None, *given)) or None


def sample_instead_of_expectation(s: Sums) -> bool | None:
    """The bootstrap is the value of the one action that was drawn, but every action of the last
    state should count, as much as the policy would take it."""
    given, due = _actions(s)
    return list(given) == [s.path[-1]] if len(due) > 1 else None


def expectation_instead_of_sample(s: Sums) -> bool | None:
    """The bootstrap mixes all the last state's actions, but this method takes a single one."""
    given, due = _actions(s)
    return len(given) > 1 if len(due) == 1 and s.has_one_bootstrap else None


def expectation_weights_wrong(s: Sums) -> bool | None:
    """The last state's actions do not have the right weights. Each counts as much as the target
    policy would take it in that state."""
    if _has_inner_entries(s):
        return False
    given, due = _actions(s)
    if len(due) < 2 or given.keys() != due.keys():
        return None
    if bootstrap_at_every_step(s) or any(term.power == 0 for term in given.values()):
        return None  # then the factors may hold powers of γ too
    return not all(same(given[label].factor, due[label].factor) for label in due) or None


def n_off_by_one(s: Sums) -> bool | None:
    length, entries = len(s.rewards), [t for t in s.given if t.kind == "value" and t.factor]
    if s.n is None or set(s.rewards) != set(range(length)) or length == s.steps:
        return None
    shorter = [state_of(term.label) for term in entries] == [state_of(s.path[-2])]
    return length == s.n + 1 or (length == s.n - 1 and shorter) or None


_SIGNS = signs(
    *(rewards_undiscounted, rewards_discounted_alike, reversed_discount, first_reward_discounted),
    *(reward_powers_too_low, counts_from_episode_start, last_reward_dropped, reward_index_shift),
    *(first_reward_dropped, only_last_reward, only_first_reward, no_rewards),
    *(bootstrap_discounted_once, bootstrap_undiscounted, bootstrap_discount_off_by_one),
    *(full_discount_on_short_window, no_bootstrap, bootstrap_from_terminal, error_for_target),
    *(bootstrap_from_wrong_state, entry_of_no_state, bootstrap_at_every_step),
    *(max_instead_of_sample, bootstrap_from_wrong_action, sample_instead_of_expectation),
    *(expectation_instead_of_sample, expectation_weights_wrong, final_rewards_lost),
)


def read_off(pairs: Iterable[Sums]) -> list[Finding]:
    """The mistakes that some of the pairs show and none rules out. Pass the right pairs too."""
    pairs = list(pairs)
    if any(map(n_off_by_one, pairs)):  # then it is another window, and its terms do not compare
        return [Finding("n-off-by-one")]
    found = []
    bootstraps = {
        (s.timed_out, any(t.kind == "value" and t.factor for t in s.given)) for s in pairs
    }
    if {(True, False), (False, True)} <= bootstraps and (True, True) not in bootstraps:
        found, pairs = [Finding("time-limit-as-terminal")], [s for s in pairs if not s.timed_out]
    # A sum that stops at T − 1 loses only the reward that ends the episode.
    at_the_end = signs(last_reward_dropped)([s for s in pairs if s.terminated])
    return list(dict.fromkeys([*_SIGNS(pairs), *at_the_end, *found]))
