import io
import json
import math
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from rich.cells import cell_len

import rlcore
from rlcore import InputError
from rlcore.loading import ESTIMATORS, Recipe
from rlcore.tracing import following, trace


def walk(**changes):
    settings = {"size": 5, "initial": 0.5}
    return Recipe(**{"n": 2, "alpha": 0.5, "gamma": 0.5, "settings": settings, **changes})()


def traced(learner, *args, **kwargs):
    out = io.StringIO()
    trace(learner, *args, out=out, **kwargs)
    return out.getvalue()


def updates(learner, *args, **kwargs):
    events = map(json.loads, traced(learner, *args, format="jsonl", **kwargs).splitlines())
    return [event for event in events if event["event"] == "update"]


def test_a_whiteboard_episode_reads_as_worked_by_hand():
    page = traced(walk(), actions="right,right,right")
    expected = """\
t = 0    In C, takes right, gets R₁ = 0 and reaches D.
         S₀   R₁   S₁
         C ── 0 ─→ D
         τ=t ━━━━━━━┄┄┄ filling
         No update yet: V(C) needs 2 rewards, and has 1.

t = 1    In D, takes right, gets R₂ = 0 and reaches E.
         S₀   R₁   S₁   R₂   S₂
         C ── 0 ─→ D ── 0 ─→ E
         τ ━━━━━━━ t ━━━━━━━━┛ window
τ = 0         G = R₁ + γ·R₂  + γ²·V(E)
                = 0  + 0.5·0 + 0.25·0.5 = 0.125
          error = G − V(C) = 0.125 − 0.5 = −0.375
           V(C) : 0.5 → 0.3125   by α·error = 0.5·(−0.375)
"""
    assert expected in page
    before, flush = page.split("── Flush: 1 visit left")
    assert "G = R₂ + γ·R₃\n" in before and "G = R₃ = 1\n" in flush
    rows = [line.split() for line in flush.splitlines()[-3:]]
    assert rows[:2] == [["was", "0.5", "0.5"], ["V", "0.5", "0.5", "0.3125", "0.5", "0.75"]]


@pytest.mark.parametrize("name", ESTIMATORS)
def test_tracing_changes_no_value_and_no_draw(name):
    off_policy = not ESTIMATORS[name].off_policy_version
    target = "greedy" if ESTIMATORS[name].learns == "Q" else "uniform"
    recipe = {"estimator": name, "n": 3, "target_policy": target if off_policy else None}
    watched, alone = walk(**recipe), walk(**recipe)
    estimator = watched.estimator
    for update in updates(watched, 3):
        if name != "q-learning":  # whose max is no weighted sum
            total = sum(term["coefficient"] * term["value"] for term in update["terms"])
            assert total == pytest.approx(update["target"], rel=1e-12)
    alone.train(3)
    assert watched.estimator is estimator and watched.train(2) == alone.train(2)
    assert dict(watched.values.items()) == dict(alone.values.items())


def test_a_target_may_be_a_numpy_array_and_the_estimator_may_name_its_learner():
    class Mine(rlcore.NStepTD):
        def estimate(self, window, values):
            tail = learner.gamma * values[window.states[-1]]
            return np.where(window.terminated, window.rewards[0], window.rewards[0] + tail)

    learner = walk(n=1)
    learner.estimator = Mine()
    found = updates(learner, actions="rrr")
    assert [[term["coefficient"] for term in u["terms"]] for u in found] == [
        [1, 0.5],
        [1, 0.5],
        [1],
    ]


def test_a_policy_that_counts_its_calls_is_not_asked_by_probes():
    class Counting(rlcore.Policy):
        calls = 0

        def probabilities(self, state):
            self.calls += 1
            return {"left": 0.5, "right": 0.5}

    watched, alone = walk(estimator="tree-backup"), walk(estimator="tree-backup")
    watched.policy, alone.policy = Counting(), Counting()
    assert all(update["terms"] for update in updates(watched))
    alone.train(1)
    assert watched.policy.calls == alone.policy.calls


def test_the_learner_is_as_it_was_after_an_exception():
    class Broken(rlcore.NStepTD):
        def estimate(self, window, values):
            raise KeyError("mine")

    learner = walk()
    learner.estimator = estimator = Broken()
    policy = learner.policy
    with pytest.raises(KeyError):
        traced(learner, actions="rrr")
    assert (learner.estimator, learner.policy, learner.max_steps) == (estimator, policy, None)


def test_aggregation_is_explained_and_its_whole_group_shows_as_changed():
    learner = walk(values="aggregation", settings={"size": 9, "groups": 3, "initial": 1}, n=1)
    page = traced(learner, actions="right")
    assert "G = R₁ + γ·V(6)" in page and "3 values changed" in page


@pytest.mark.parametrize("actions", ["right,left", "R L", "RL", "Right; le", ["right", "left"]])
def test_a_script_that_runs_out_is_a_time_limit(actions):
    found = updates(walk(), actions=actions)
    assert [(u["key"], u["target"], u["flush"]) for u in found] == [
        (3, 0.125, False),
        (4, 0.5 * 0.3125, True),
    ]


@pytest.mark.parametrize(
    "actions, message",
    [("right,up", "Action 2 .*'up'.* state D"), ("rrrrr", "2 would be left over"), (" ", "empty")],
)
def test_a_script_that_does_not_fit_gets_a_message(actions, message):
    with pytest.raises(InputError, match=message):
        traced(walk(), actions=actions)


def test_filters_show_the_same_updates_as_the_whole_trace():
    def run(**filters):
        return updates(walk(settings={"size": 5}), 4, **filters)

    whole = run()
    assert run(episode=[1, 3]) == [u for u in whole if u["episode"] in (1, 3)]
    assert run(state=2) == [u for u in whole if u["key"] == 2] != []
    assert run(changed=True) == [u for u in whole if u["new"] != u["old"]] != whole
    assert len(traced(walk(settings={"size": 5}), 4, brief=True).splitlines()) == len(whole) + 4


def test_only_the_updates_that_are_shown_are_explained(monkeypatch):
    explained, explain = [], following.explain_call
    monkeypatch.setattr(
        following, "explain_call", lambda *a, **k: explained.append(1) or explain(*a, **k)
    )
    assert len(updates(walk(), 20, episode=19, state=3)) == len(explained) > 0


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"state": 6}, "never updated"),
        ({"episode": 1, "episodes": 1}, "would not be run"),
        ({"format": "htm"}, "html"),
    ],
)
def test_a_filter_or_format_that_cannot_work_gets_a_message(arguments, message):
    with pytest.raises(InputError, match=message):
        traced(walk(), **arguments)


@pytest.mark.parametrize("columns, encoding", [(80, "utf-8"), (80, "cp1252"), (120, "utf-8")])
@pytest.mark.parametrize(
    "env, estimator, n",
    [("random-walk", "td", 1), ("random-walk", "lambda", 64), ("cliff", "off-policy-sarsa", 4),
     ("windy", "q-sigma", math.inf)],
)  # fmt: skip
def test_no_line_is_wider_than_the_page(columns, encoding, env, estimator, n):
    target = "uniform" if env != "random-walk" else None
    learner = Recipe(
        env=env,
        estimator=estimator,
        n=n,
        target_policy=target,
        gamma=0.9,
        max_steps=70 if n == 64 else 16,
    )()
    out = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    trace(learner, out=out, width=columns)
    page = out.buffer.getvalue().decode(encoding)
    assert max(map(cell_len, page.splitlines())) == columns
    assert page.isascii() == (encoding == "cp1252") and "\\u" not in page


def test_the_gathered_middle_of_a_long_sum_has_its_subtotal():
    page = traced(Recipe(env="cliff", n=20, max_steps=20)(), actions="u" * 20)
    symbols, numbers = page[page.index("τ = 0") :].splitlines()[:2]
    assert " ".join(symbols.split()).endswith("γ²·R₃ + [16 terms] + γ¹⁹·R₂₀ + γ²⁰·V(0,0)")
    assert numbers[symbols.index("[") :].startswith("(−16)")


def test_an_off_policy_update_shows_each_ratio_and_their_product():
    learner = walk(estimator="off-policy-td")
    learner.target_policy = rlcore.FixedPolicy({s: {"left": 0.25, "right": 0.75} for s in range(7)})
    page = traced(learner, actions="right,left,left")
    assert "ρ₀ = 0.75/0.5 = 1.5, ρ₁ = 0.25/0.5 = 0.5" in page
    assert "weight = ρ₀·ρ₁ = 1.5·0.5 = 0.75" in page


@pytest.mark.parametrize(
    "env, settings", [("random-walk", {"size": 1001}), ("gym:Taxi-v4", {}), ("map", {})]
)
def test_a_large_table_does_not_flood_the_page(env, settings, tmp_path):
    if env == "map":
        env = str(tmp_path / "big.txt")
        with open(env, "w", encoding="utf-8") as file:
            file.write("S" + "\n".join(["." * 100] * 100)[1:-1] + "G")
    page = traced(Recipe(env=env, estimator="sarsa", settings=settings, max_steps=40)())
    assert len(page.split("After episode")[1].splitlines()) < 30


NASTY = ["[red]", "<b>&", "\x1b[2J\x07\n", "漢字"]


def nasty_learner():
    env = rlcore.TableEnvironment(
        [(state, "[/]", after, 1) for state, after in zip(NASTY, [*NASTY[1:], "end"], strict=True)]
    )
    values = rlcore.ActionValues(env)
    return rlcore.NStepLearner(env, rlcore.UniformPolicy(env), values, rlcore.NStepSarsa(), n=2)


def test_labels_stay_text_in_every_format():
    text, html, svg = (traced(nasty_learner(), format=f) for f in ("text", "html", "svg"))
    assert "Q([red], [/])" in text and "\\x1b[2J\\x07\\n" in text and "\x1b" not in text
    assert "<b>" not in html and "&lt;b&gt;&amp;" in html
    drawn = "".join(ElementTree.fromstring(svg).itertext()).replace("\xa0", " ")
    assert "Q(<b>&, [/])" in drawn and "漢字" in drawn
    assert "http" not in html + svg.replace('xmlns="http://www.w3.org/2000/svg"', "")
    assert [update["key"][0] for update in updates(nasty_learner())] == NASTY


def test_a_files_suffix_names_its_format_and_a_failed_run_leaves_it_alone(tmp_path):
    file = tmp_path / "slide.SVG"
    trace(walk(), out=file)
    saved = file.read_text(encoding="utf-8")
    assert saved.startswith("<svg")
    with pytest.raises(InputError):
        trace(walk(), actions="right,up", out=file)
    assert file.read_text(encoding="utf-8") == saved
