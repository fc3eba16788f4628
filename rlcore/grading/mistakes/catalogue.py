"""Mistakes that can be named, and the sentence that goes with each of the common ones."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import attrs

from rlcore.errors import InputError, suggest
from rlcore.grading.mistakes.unrolled import Distortion

CATALOGUE = {
    # The return
    "bootstrap-discounted-once": "The bootstrap is discounted by gamma just once, but it lies n "
    "steps ahead, so it is due gamma**n.",
    "bootstrap-discount-off-by-one": "The bootstrap's power of gamma is off by one. After n "
    "rewards it is due gamma**n, one power more than the last reward.",
    "bootstrap-undiscounted": "The bootstrap is added at full value, but it stands for rewards "
    "that are n or more steps away, so it is due gamma**n.",
    "no-bootstrap": "The bootstrap is left out, which treats all that follows the window as "
    "worth 0. That is right only at a terminal state.",
    "full-discount-on-short-window": "A window that was cut to k < n steps still discounts its "
    "bootstrap by gamma**n, though the state is only k steps ahead.",
    "rewards-undiscounted": "The rewards are simply summed, but each should count gamma times as "
    "much as the one before it.",
    "first-reward-discounted": "The powers of gamma start at 1, but the first reward is "
    "immediate and counts in full, as gamma**0.",
    "reversed-discount": "The oldest reward is discounted most. It is the nearest to the state "
    "being updated, so it should be discounted least.",
    "reward-index-shift": "The rewards sit one step early or late. The first one in the return "
    "is the reward for leaving the state being updated.",
    "counts-from-episode-start": "The result depends on how far into the episode the window lies. "
    "Steps are counted from the window's own start, so its first reward always has the power 0.",
    "first-reward-dropped": "The sum starts at the second reward. The first is the reward for "
    "leaving the state being updated, and counts in full.",
    "last-reward-dropped": "The sum stops one reward short. An n-step return holds n rewards, and "
    "the last is often the only one that pays.",
    "bootstrap-from-terminal": "The terminal state's entry in the table is added, but nothing "
    "follows a terminal state, so it is worth 0 whatever the table holds.",
    "bootstrap-from-wrong-state": "The bootstrap is read at the wrong state. It stands for what "
    "comes after the last reward, so it belongs to the state that this reward led to.",
    "n-off-by-one": "The method looks one step further, or one step less far, than n. With n = 1 "
    "a visit is updated after one reward, as in TD(0).",
    "max-instead-of-sample": "The bootstrap takes the best action's value, as Q-learning does. "
    "That learns about the greedy policy, not about the policy in question.",
    "expectation-under-behavior": "The branch that was followed is weighted by the behavior "
    "policy b. The values being learned are the target policy's, so it is due pi.",
    "taken-action-left-in-leaves": "The action that was taken is counted twice: by the return "
    "that followed it, and again by its estimate among the actions not taken.",
    "lambda-tail-weight": "The longest return has the wrong weight, so the weights do not total "
    "1. It must take all the weight that the shorter returns leave over.",
    "reward-powers-too-low": "Every reward's power of gamma is one too low, so the first reward "
    "counts for more than it pays. It is immediate, and is due gamma**0.",
    "only-last-reward": "Only the last reward counts, but the return adds up every reward in the "
    "window.",
    "only-first-reward": "Only the first reward counts, but the return adds up every reward in "
    "the window.",
    "bootstrap-from-wrong-action": "The bootstrap is read at the right state, but not at the "
    "action that was drawn there.",
    "sample-instead-of-max": "The bootstrap is the value of the action that was taken, as in "
    "SARSA. Q-learning takes the best action's value, whichever is taken.",
    # The lag and the flush
    "last-visit-skipped": "The episode's last visit is never updated, though it is the one that "
    "earns the final reward.",
    "first-visit-skipped": "Time 0 is never updated. Its update is due after n steps, when tau is"
    " exactly 0.",
    "updates-in-reverse": "The visits are updated from the last to the first, so each target "
    "reads values that should not have moved yet.",
    "no-flush": "Updating stops when the episode does, so its last n - 1 visits, the ones "
    "nearest the final reward, are never updated.",
    "short-episode-lost": "An episode shorter than n teaches nothing. None of its updates falls "
    "due while it runs, so all of them belong to the flush.",
    "negative-tau": "Updates are made for times before 0, when there is no visit yet. Python "
    "reads a negative index from the end of the list, so this often goes unnoticed.",
    "ring-of-n": "Only n states are kept, but an n-step window spans n + 1. The state to update "
    "has been pushed out, and a later one is updated in its place.",
    "window-crosses-episodes": "The next episode's rewards enter this one's targets. A return "
    "ends with its episode, so nothing may be carried over.",
    "next-action-redrawn": "The action in the target is drawn apart from the action that is then "
    "taken. SARSA draws once, and uses that one action for both.",
    "time-limit-as-terminal": "A time limit and a real end are confused. After a time limit the "
    "last state still has a value to bootstrap from; a terminal state never has, even if time "
    "ran out on the same step.",
    "wrong-visit-updated": "The entry that is updated belongs to the latest state. The return is "
    "that of the visit at time tau, where its rewards begin.",
    "wrong-update-rule": "The target is right, but the step toward it is not. The entry moves by "
    "alpha times the error: new = old + alpha * (G - old).",
    # Epsilon-greedy
    "first-index-ties": "Equal values always resolve to the first action, as with np.argmax. On "
    "a fresh table all values are equal, so the agent keeps walking the same way.",
    "exploration-excludes-greedy": "Epsilon is shared among the other actions only, but an "
    "exploring move picks from all the actions, the best included.",
    "epsilon-inverted": "Epsilon is used as the chance of exploiting. It is the chance of "
    "exploring, so epsilon = 0 is greedy.",
    # The table
    "stale-table": "The update reads a copy of the table from the episode's start. Each update "
    "must read the table as the ones before it have left it.",
    "integer-table": "The table holds integers, so the fractional part of every update is lost. "
    "A numpy array takes its type from the value that it is first filled with.",
    "aliased-table": "Two tables, or two rows, share their storage, so writing to one changes "
    "the other. Each needs storage of its own.",
    # Importance ratios
    "ratio-stops-early": "The last action's ratio is left out, as in the book's 2018 printing. "
    "The target depends on that action, and b chose it, so it needs its ratio too.",
    "ratio-includes-first-action": "The first action's ratio is included, but Q(s, a) takes that "
    "action as given: how likely it was does not matter.",
    "ratio-missing": "There is no importance-sampling correction, so what is learned is the "
    "value of the behavior policy, not of the target policy.",
    "ratio-on-wrong-term": "The ratio scales the rewards or the target, but it should scale the "
    "whole error, target - old: a ratio of 0 means no update, not a target of 0.",
    "behavior-probability-recomputed": "The behavior probability is read at the update, after Q "
    "has moved. The ratio needs the chance that the action had when it was drawn.",
    "ratio-applied-twice": "The target already corrects for the behavior policy, and the error "
    "is weighted by the ratios as well, so the correction is made twice.",
    "control-variate-missing": "The later return is scaled down, but the estimates that should "
    "stand in for the share that was removed are left out.",
    # The experiment
    "wrong-rms": "The error is not the root of the mean square over the non-terminal states. "
    "Often the terminal states are counted, or the root or the mean is missing.",
    "wrong-episodes-scored": "The wrong tables are scored. The error is taken after each "
    "episode: not only after the last, and not before the first.",
    "walks-not-shared": "Each setting sees different walks, so their luck is mixed up with the "
    "difference between the settings.",
}

#: Three mistakes at once are looked for only where there are at most this many such sets.
MOST_TRIPLES = 200


def sentence_for(name: str) -> str:
    if name not in CATALOGUE:
        raise InputError(
            f"The mistake {name!r} needs a sentence on why it is wrong, as the second argument of "
            f"Mistake or a sign's docstring, unless it is one of rlcore's. "
            f"{suggest(name, CATALOGUE)}"
        )
    return CATALOGUE[name]


@attrs.frozen
class Finding:
    """A mistake that was recognised in an answer."""

    id: str
    why: str = attrs.field(default=attrs.Factory(lambda self: sentence_for(self.id), True))
    #: The lines of the answer that cause it, where those are known.
    lines: tuple[int, ...] = attrs.field(default=(), converter=tuple[int, ...])


@attrs.frozen
class Mistake:
    """One form of a mistake: what must change in the solution for it to make that mistake.

    `edits` maps text that occurs once in the solution to its wrong replacement. `why` may be
    left out for the ids in CATALOGUE. Several forms may share an id.
    """

    id: str
    why: str = attrs.field()
    edits: Mapping[str, str] = attrs.field(factory=dict, kw_only=True)
    #: In place of edits: a change to what any estimator is shown. See `estimator_mistakes`.
    distortion: Distortion | None = attrs.field(default=None, kw_only=True)
    #: Words for the parts of the formula that it changes. Two mistakes in one part do not combine.
    parts: str = attrs.field(default="", kw_only=True)

    @why.default
    def _from_the_catalogue(self) -> str:
        return sentence_for(self.id)


def edited(solution: str, mistakes: Sequence[Mistake]) -> str | None:
    """The solution with these mistakes in it, or None if two of their edits overlap."""
    spans = []
    for mistake in mistakes:
        for old, new in mistake.edits.items():
            if solution.count(old) != 1:
                raise InputError(
                    f"Mistake({mistake.id!r}) replaces {old!r}, which must occur once in the "
                    f"solution, but occurs {solution.count(old)} times."
                )
            spans.append((solution.index(old), old, new))
    text, done = "", 0
    for start, old, new in sorted(spans):
        if start < done:
            return None
        text += solution[done:start] + new
        done = start + len(old)
    return text + solution[done:]


def sets_of(mistakes: Sequence[Mistake]) -> Iterator[tuple[Mistake, ...]]:
    """The mistakes that one answer can hold together, the smallest sets first."""
    for size in (1, 2, 3):
        if size == 3 and len(list(combinations(mistakes, 3))) > MOST_TRIPLES:
            return
        for chosen in combinations(mistakes, size):
            parts = [part for mistake in chosen for part in (mistake.id, *mistake.parts.split())]
            if len(parts) == len(set(parts)):
                yield chosen
