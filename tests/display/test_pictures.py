import io

import pytest
from rich.cells import cell_len
from rich.console import Console

import rlcore
from rlcore.display import export, text
from rlcore.display.console import Output
from rlcore.display.lines import Line, Page, grid
from rlcore.display.theme import bold
from rlcore.loading import Recipe
from rlcore.tracing import compare


def things():
    learner = Recipe(n=2, alpha=0.5, settings={"size": 5, "initial": 1}, seed=2)()
    update = next(e for e in learner.events() if isinstance(e, rlcore.Update))
    window = rlcore.Window(states=["[b]", "<i>"], rewards=[7], gamma=0.5)
    return [
        (update, f"V(C) : 1 → {update.new:g}"),
        (window, "[b] ── 7 ─→ <i>"),
        (learner.values, "state        A        B"),
        (rlcore.ActionValues(rlcore.CliffWalking()), "░░░░"),
        (compare(rlcore.LambdaReturn(), rlcore.NStepTD(), out=io.StringIO()), "They differ"),
    ]


def test_a_users_own_console_and_a_notebook_draw_the_same_picture():
    for thing, expected in things():
        out, bundle = io.StringIO(), thing._repr_mimebundle_(include=None, exclude=None)
        Console(file=out, width=80).print(thing)
        assert expected in out.getvalue() and expected in bundle["text/plain"]
        assert bundle["text/html"].startswith("<pre") and "<i>" not in bundle["text/html"]


@pytest.mark.parametrize("size, folds", [(60, False), (61, True)])
def test_a_long_picture_folds_in_a_notebook_and_loses_nothing(size, folds):
    html = export.for_notebook(*[f"line {k}" for k in range(size)])["text/html"]
    assert ("<details>" in html, html.count("line "), "line 39\n" in html) == (folds, size, True)


@pytest.mark.parametrize(
    "variables, coloured",
    [({}, False), ({"FORCE_COLOR": "1"}, True), ({"FORCE_COLOR": "1", "NO_COLOR": "1"}, False)],
)
def test_a_pipe_has_colour_only_if_it_is_forced(variables, coloured, monkeypatch):
    for name in ("FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {"TERM": "xterm-256color", **variables}.items():
        monkeypatch.setenv(name, value)
    out = io.StringIO()
    Output(out).write([bold("G") + " [red]\x1b[2J"])
    G = "\x1b[1mG\x1b[0m" if coloured else "G"
    assert out.getvalue() == G + " [red]\\x1b[2J\n"


def test_columns_stay_aligned_with_wide_characters_and_in_ascii():
    table = grid([["γ²", "1"], ["x", "2"]], "<")
    assert Page(encoding="ascii").plain(table) == "gamma^2  1\nx        2"
    assert str(Line("漢字").pad(6, ">")) == "  漢字" and Line("漢字漢").clip(4).width == 4


def test_each_of_our_symbols_is_one_column_wide_and_has_an_ascii_spelling():
    assert cell_len(text._SYMBOLS) == len(text._SYMBOLS)
    assert "\\u" not in text.spell(text._SYMBOLS, "ascii")
