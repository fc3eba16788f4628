import io

from rich.console import Console

import rlcore
from rlcore.display.lines import Page
from rlcore.display.tables import TablePicture
from rlcore.display.theme import ELIGIBLE, NEGATIVE


def words(picture):
    return [line.split() for line in Page().plain(picture).splitlines()]


def test_a_grid_has_an_arrow_only_where_one_action_is_best():
    env = rlcore.GridWorld("S.G")
    values = rlcore.ActionValues(env, initial=-9)
    values[(0, 0), "right"] = values[(0, 1), "right"] = values[(0, 1), "up"] = -7.7
    assert words(TablePicture(env=env, values=values))[1] == ["0", "−7.7→", "−7.7", "G"]


def test_any_console_draws_it_and_a_states_markup_stays_text():
    console = Console(file=io.StringIO())
    console.print(TablePicture(env=None, values={("[red]\x1b", "go"): 1.5}, holds="Q"))
    assert console.file.getvalue().split() == ["state", r"[red]\x1b", "Q", "go", "1.5"]


def test_states_have_their_names_and_traces_their_row():
    env = rlcore.RandomWalk(5)
    picture = TablePicture(env=env, values=rlcore.StateValues(env), eligibility={3: 0.5, 4: 1})
    assert words(picture)[::2] == [["state", *"ABCDE"], ["z", "0", "0", "0.5", "1", "0"]]


def test_a_cell_is_shaded_by_its_largest_trace():
    env = rlcore.GridWorld("S..G")
    z = {((0, 0), "up"): 0.1, ((0, 1), "up"): 0.9, ((0, 1), "down"): 0.1}
    row = TablePicture(env=env, values=rlcore.ActionValues(env), eligibility=z).lines(Page())[1]
    shades = [s.style.bgcolor for s in row.segments if s.style and s.style.bgcolor]
    assert shades == [ELIGIBLE[0].style.bgcolor, ELIGIBLE[2].style.bgcolor]


def test_one_outlier_does_not_leave_the_other_cells_alike():
    values = {(0, 0): -1, (0, 1): 0, (0, 2): -2, (0, 3): -100}
    row = TablePicture(env=rlcore.GridWorld("S...G"), values=values, holds="V").lines(Page())[1]
    shades = [s.style.bgcolor for s in row.segments if s.style and s.style.bgcolor]
    assert shades == [ink.style.bgcolor for ink in NEGATIVE]
