"""Signs of mistakes in importance ratios, trees and averaged returns.

Beside the two sums, they look at how an estimator responds when one of its inputs is nudged.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import attrs

from rlcore.grading.mistakes.catalogue import Finding
from rlcore.grading.mistakes.pairs import Sums, same, state_of
from rlcore.grading.mistakes.signs import signs
from rlcore.grading.mistakes.sums import read_off


class Response(NamedTuple):
    """What changes when each action's ratio is doubled, and when the window lies later."""

    #: The weight grows by 2 to this power: 1 for a ratio that is a factor, 0 for an unused one.
    powers: Sequence[float] = ()
    #: The positions of the ratios that move the target.
    in_target: Sequence[int] = ()
    moves_with_tau: bool = False
    is_random: bool = False

    @property
    def in_weight(self) -> list[int]:
        return [k for k, power in enumerate(self.powers) if power]

    @property
    def used(self) -> list[int]:
        return sorted({*self.in_weight, *self.in_target})


@attrs.frozen(kw_only=True, slots=False)
class Backup(Sums):
    response: Response
    due_response: Response
    #: π and b of the window's second action.
    pi: float
    b: float
    target_is_right: bool
    #: Whether the target was another when the estimator had been called before. None if it had not.
    remembers: bool | None


def ratio_missing(s: Backup) -> bool | None:
    return False if s.response.used else len(s.due_response.used) > 1 or None


def ratio_includes_first_action(s: Backup) -> bool | None:
    return (s.path[0].startswith("Q") and 0 in s.response.used) or None


def _early(s: Backup) -> int | None:
    given, due = s.response.used, s.due_response.used
    return due[-1] - given[-1] if given and due else None


def ratio_stops_early(s: Backup) -> bool | None:
    return None if (early := _early(s)) is None else early > 0


def ratio_starts_late(s: Backup) -> bool | None:
    """The ratios start too late. Every action that b chose, and that the target depends on, needs
    its ratio."""
    return s.response.used[0] > s.due_response.used[0]


def ratio_inverted(s: Backup) -> bool | None:
    """The ratio is upside down. It is pi / b, so that an action counts for more the likelier the
    target policy is to take it."""
    return max(filter(None, s.response.powers)) < 0


def ratios_not_multiplied(s: Backup) -> bool | None:
    """The weight is not a product of ratios. The chance of a run of actions is the product of
    their chances, so their ratios are multiplied, and nothing else is done to them."""
    whole = all(abs(power - round(power)) < 0.05 for power in s.response.powers)
    return (set(s.due_response.powers) - {0} == {1} and not whole) or None


def ratio_on_wrong_term(s: Backup) -> bool | None:
    given, due = s.response, s.due_response
    if not due.in_weight or due.in_target or not given.used:
        return None
    return not given.in_weight


def ratio_applied_twice(s: Backup) -> bool | None:
    given, due = s.response, s.due_response
    if due.in_weight:
        return bool(given.in_weight and given.in_target and not due.in_target)
    return s.target_is_right if given.in_weight else None


def _spine(s: Backup) -> float:
    """The share that the answer gives to the action taken, where π's share is due."""
    if s.path[0].startswith("V") or not same(s.due_rewards[1].factor, s.pi) or s.pi == 1:
        raise LookupError("This is no tree backup.")
    if 0 not in s.rewards:
        raise LookupError("The rewards are out of place.")
    return s.rewards[1].factor


def expectation_under_behavior(s: Backup) -> bool | None:
    return None if same(s.pi, s.b) or s.due_response.used else same(_spine(s), s.b)


def branch_weight_wrong(s: Backup) -> bool | None:
    """What follows the action taken does not have the right weight. It is one branch of the tree,
    and is due the chance that the target policy takes that action in that state."""
    other = not (same(_spine(s), s.pi) or same(_spine(s), s.b)) and s.rewards[1].power == 1
    return (other and same(s.rewards[0].factor, 1)) or None


def taken_action_left_in_leaves(s: Backup) -> bool | None:
    leaf = s.entries(s.given, 1).get(s.path[1])
    return _spine(s) > 0 and leaf is not None and same(leaf.factor, s.pi)


def _lacks_side_branches(s: Backup) -> bool | None:
    if not {0, 1} <= s.rewards.keys() or not s.entries(s.due, 1):
        return None
    return not s.entries(s.given, 1)


def control_variate_missing(s: Backup) -> bool | None:
    return (s.due_response.in_target and _lacks_side_branches(s)) or None


def leaves_missing(s: Backup) -> bool | None:
    """Inside the window only the action taken counts, but each of the others is a leaf of the
    tree, and counts at its estimate."""
    return _lacks_side_branches(s) if _spine(s) and not s.due_response.used else None


def leaf_weights_wrong(s: Backup) -> bool | None:
    """The actions not taken do not have the right weights. Each counts as much as the target
    policy would take it in that state."""
    given, due = s.entries(s.given, 1), s.entries(s.due, 1)
    if s.due_response.used or not same(_spine(s), s.pi) or s.rewards[1].power != 1:
        return None
    return not all(same(given[leaf].factor, due[leaf].factor) for leaf in due)


def _lost_weight(s: Backup) -> list[float]:
    """In an average of returns, how much weight the first reward and the second each lack."""
    read = [state_of(term.label) for term in s.due if term.kind == "value"]
    due = [s.due_rewards[k] for k in (0, 1)]
    if s.path[0].startswith("Q") or s.due_response.used or s.path[1] not in read:
        raise LookupError("This is no average of returns.")
    if not due[1].factor < due[0].factor == 1 or s.rewards[0].power != 0:
        raise LookupError("The first reward does not show the weights' total.")
    second = s.rewards[1].factor if 1 in s.rewards else 0
    return [1 - s.rewards[0].factor, due[1].factor - second]


def lambda_tail_weight(s: Backup) -> bool | None:
    first, second = _lost_weight(s)
    return None if same(first + 1, 1) else same(first, second)


def return_weights_wrong(s: Backup) -> bool | None:
    """The returns do not have the right weights, beginning with the shortest."""
    first, second = _lost_weight(s)
    given, due = (s.entries(terms, 1)[s.path[1]] for terms in (s.given, s.due))
    return (given.power > 0 and not same(given.factor, due.factor) and first != second) or None


def end_cuts_every_return(s: Backup) -> bool | None:
    """When the window ends in a terminal state, no state in it is bootstrapped from. Only the last
    one is terminal: those before it still have their values."""
    if s.path[0].startswith("Q") or not s.entries(s.due) or not s.rewards:
        return None
    return bool(s.entries(s.given)) != s.terminated and (s.terminated or None)


def counts_from_episode_start(s: Backup) -> bool | None:
    return (s.response.moves_with_tau and not s.due_response.moves_with_tau) or None


def next_action_redrawn(s: Backup) -> bool | None:
    return (s.response.is_random and s.path[0][0] == "Q" and len(s.entries(s.due)) == 1) or None


def remembers_last_window(s: Backup) -> bool | None:
    """The target depends on the windows that came before, so something is kept from one call to
    the next. Work out everything afresh from the window and the table."""
    return s.remembers


_SIGNS = signs(
    *(ratio_missing, ratio_includes_first_action, ratio_starts_late, ratio_inverted),
    *(ratios_not_multiplied, ratio_on_wrong_term, ratio_applied_twice, control_variate_missing),
    *(
        expectation_under_behavior,
        branch_weight_wrong,
        taken_action_left_in_leaves,
        leaves_missing,
        leaf_weights_wrong,
    ),
    *(lambda_tail_weight, return_weights_wrong, counts_from_episode_start),
    *(end_cuts_every_return, remembers_last_window, next_action_redrawn),
)


def read_backups(backups: Sequence[Backup]) -> list[Finding]:
    """The mistakes that an estimator shows on these windows."""
    found = [*read_off(s for s in backups if s.given and s.due), *_SIGNS(backups)]
    for terminated in (False, True):  # the last ratio is often lost at one kind of end alone
        alike = [s for s in backups if s.terminated == terminated]
        found += signs(ratio_stops_early)(alike)
    if {_early(s) for s in backups} - {None} == {2}:
        why = "The ratios stop two early. The target depends on the last two actions as well."
        found.append(Finding("ratio-stops-early", why))
    return list({finding.id: finding for finding in found}.values())
