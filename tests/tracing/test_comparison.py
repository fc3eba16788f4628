import io
import math

import pytest

import rlcore
from rlcore import InputError, NStepTD, ReturnEstimator
from rlcore.loading import ESTIMATORS, Recipe
from rlcore.tracing import compare
from rlcore.tracing.lookaheads import compare_n


def compared(*args, **kwargs):
    out = io.StringIO()
    return compare(*args, out=out, **kwargs), out.getvalue()


def with_tail(tail):
    class Mine(ReturnEstimator):
        learns = "V"

        def estimate(self, w, V):
            return sum(w.gamma**k * r for k, r in enumerate(w.rewards)) + tail(w, V)

    return Mine()


def right(w, V):
    return 0 if w.terminated else w.gamma ** len(w.rewards) * V[w.states[-1]]


def once(w, V):
    return 0 if w.terminated else w.gamma * V[w.states[-1]]


@pytest.mark.parametrize(
    "tail",
    [
        once,
        lambda w, V: w.gamma ** len(w.rewards) * V[w.states[-1]],  # from a terminal state too
        lambda w, V: 0 if w.terminated else w.gamma**3 * V[w.states[-1]],  # n is always 3
        lambda w, V: 0 if w.terminated else 0.9 ** len(w.rewards) * V[w.states[-1]],
        lambda w, V: right(w, V) if len(w.rewards) < 10 else 0,
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_the_default_experience_exposes_what_the_lessons_walk_hides(tail, seed):
    assert not compared(with_tail(tail), NStepTD(), seed=seed)[0].agree


def test_the_lessons_walk_hides_a_wrong_discount_and_that_is_said():
    result, page = compared(with_tail(once), NStepTD(), Recipe()(), episodes=2)
    assert result.agree and "Not tried: γ < 1" in page


def test_the_differing_term_is_marked():
    lines = compared(with_tail(once), NStepTD())[1].splitlines()
    row = next(i for i, line in enumerate(lines) if "^" in line)
    start, stop = lines[row].index("^"), len(lines[row])
    assert lines[row - 2][start:stop].startswith("γ·V(")
    assert lines[row - 1][start:stop].startswith("γ³·V(")


def test_it_stops_at_the_first_update_that_differs():
    learner = Recipe(n=2, settings={"size": 5, "initial": 8}, gamma=0.5)()
    mine = with_tail(lambda w, V: w.gamma ** len(w.rewards) * V[w.states[-1]])
    result, _ = compared(mine, NStepTD(), learner, actions="rlrrr", episodes=1)
    assert (result.agreed, result.update.tau) == (3, 3)
    assert [found.target for found in result.explanations] == [2.5, 0.5]
    assert learner.episodes_begun == 0 and learner.values[3] == 8


def test_a_right_answer_agrees_on_every_update():
    result, page = compared(with_tail(right), NStepTD())
    assert result.agree and f"They agree on all {result.agreed} updates." in page
    assert "a time limit, a short episode" in page.split("Not tried")[0]


def test_a_missing_ratio_shows_once_the_experience_is_off_policy():
    class Early(rlcore.OffPolicySarsa):
        def weight(self, window):
            return math.prod(window.ratios[1 : len(window.rewards)])

    result, page = compared(Early(), rlcore.OffPolicySarsa())
    assert result.agreed > 100
    assert "weight = ρ₁·ρ₂ =" in page and "weight = ρ₁·ρ₂·ρ₃ =" in page


def test_a_ratio_that_is_folded_into_the_target_makes_the_same_updates():
    class Folded(NStepTD):
        def estimate(self, w, V):
            old = V[w.states[0]]
            return old + math.prod(w.ratios[: len(w.rewards)]) * (super().estimate(w, V) - old)

    assert compared(Folded(), rlcore.OffPolicyTD())[0].agree


@pytest.mark.parametrize("cls", ESTIMATORS.values())
def test_an_estimator_agrees_with_itself(cls):
    assert compared(cls(), cls(), episodes=2)[0].agree


def test_estimators_that_cannot_be_compared_get_a_message():
    with pytest.raises(InputError, match="learns V, but NStepSarsa learns Q"):
        compared(NStepTD(), rlcore.NStepSarsa())
    with pytest.raises(rlcore.ContractError, match="Mine.*nan"):
        compared(with_tail(lambda w, V: math.nan), NStepTD())


def test_figure_7_4_one_step_sarsa_raises_one_value_and_ten_step_ten():
    out, learners = (
        io.StringIO(),
        [Recipe(env="gridworld", estimator="sarsa", n=n)() for n in (1, 10)],
    )
    compare_n(learners, actions="RRURUURRRDDRDDLLU", out=out)
    assert [sum(x > 0 for _, x in learner.values.items()) for learner in learners] == [1, 10]
    assert "1 value changed" in out.getvalue() and "10 values changed" in out.getvalue()


def test_each_n_learns_what_it_would_alone_in_a_slippery_world():
    def learner(n):
        return Recipe(env="cliff", n=n, settings={"slip": 0.3}, max_steps=30)()

    together, alone = [learner(1), learner(4)], learner(4)
    compare_n(together, 3, out=io.StringIO())
    alone.train(3)
    assert dict(together[1].values.items()) == dict(alone.values.items())
