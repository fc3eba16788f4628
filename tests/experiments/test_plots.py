import io
import math
from functools import partial

import numpy as np
import pytest
from rich.console import Console

from rlcore import InputError
from rlcore.experiments import Sweep, dial, plots, slides, sweep, train
from rlcore.experiments.slides import check_path
from rlcore.loading import Recipe

pytest.importorskip("matplotlib")


def by_title(figure):
    return {axes.get_title(): axes for axes in figure.axes}


def sweep_of(mean, name="td", alpha=(0.3, 0.1, 0.2)):
    mean = np.array(mean)
    return Sweep(name, "rms", (1, math.inf), alpha, mean, mean / 100)


def test_a_sweep_has_a_line_for_each_n_in_the_order_of_alpha(tmp_path):
    figure = plots.plot_sweeps([sweep_of([[3, 1, 2], [6, 5, 4.0]])], tmp_path / "a.PNG")
    lines = {line.get_label(): line.get_xydata().tolist() for line in figure.axes[0].lines}
    assert lines["n = ∞"] == [[0.1, 5], [0.2, 4], [0.3, 6]]
    assert [[0.2, 4]] in lines.values()  # the dot on the best α
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")


def test_divergence_flattens_nothing_and_a_users_label_stays_text(tmp_path):
    sweeps = [sweep_of([[1e200, 1, 2], [np.nan] * 3], name=r"$\oops$ <b>")]
    figure = plots.plot_sweeps(sweeps, tmp_path / "a.svg")
    assert 2 < figure.axes[0].get_ylim()[1] < 10
    assert "<b>" not in (tmp_path / "a.svg").read_text(encoding="utf-8")


def test_with_one_alpha_a_sweep_is_drawn_over_n(tmp_path):
    (axes,) = plots.plot_sweeps([sweep_of([[3.0], [4]], alpha=(0.5,))], tmp_path / "a.svg").axes
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["1", "∞"]


def test_curves_are_the_means_over_runs_and_the_walk_has_its_true_line(tmp_path):
    results = [train(n=n, runs=3, episodes=5) for n in (1, 4)]
    panels = by_title(plots.plot_curves(results, tmp_path / "a.svg"))
    assert panels["RMS error"].lines[1].get_ydata() == pytest.approx(results[1].errors.mean(axis=0))
    true = panels["Final values of run 0"].lines[-1].get_ydata()
    assert true == pytest.approx(np.arange(-9, 10) / 10)
    with pytest.raises(InputError, match="2 results need as many names"):
        plots.plot_curves(results, tmp_path / "a.svg", names=["one"])


def test_figure_7_4_has_the_path_one_arrow_and_ten(tmp_path):
    recipe, path = Recipe(env="gridworld", estimator="sarsa"), "RRURUURRRDDRDDLLU"
    results = [train(recipe, n=n, runs=1, episodes=1, actions=path) for n in (1, 10)]
    panels = by_title(plots.plot_curves(results, tmp_path / "a.svg"))
    assert [len(panels[title].patches) for title in ("Path taken", "n = 1", "n = 10")] == [0, 1, 10]
    tip = panels["n = 1"].patches[0].get_xy()[0]
    assert tip == pytest.approx([6, 5 - 0.34])  # in cell (5, 6), pointing up


def test_control_on_a_grid_shows_return_steps_and_the_table(tmp_path):
    result = train(Recipe(env="windy", estimator="sarsa", alpha=0.5), runs=1, episodes=120)
    titles = by_title(plots.plot_curves([result], tmp_path / "a.pdf"))
    assert {"Return per episode (log scale)", "SARSA, n = 4"} <= set(titles)


def test_the_dials_bars_are_bias_squared_and_variance(tmp_path):
    result = dial(n=[1, 4], episodes=30)
    bars = plots.plot_dial(result, tmp_path / "a.svg").axes[1].patches
    assert [bar.get_height() for bar in bars] == pytest.approx([*result.bias**2, *result.variance])


def test_a_path_that_cannot_be_used_is_refused(tmp_path, monkeypatch):
    (tmp_path / "folder.png").mkdir()
    for name, message in [
        ("a.jpg", "must end in"),
        ("no/a.png", "a folder that exists"),
        ("folder.png", "Cannot write"),
    ]:
        with pytest.raises(InputError, match=message):
            check_path(tmp_path / name)
    monkeypatch.setattr(slides, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install matplotlib"):
        check_path(tmp_path / "a.png")


def test_settings_share_one_pair_of_axes_under_the_title_given():
    recipe, grid = Recipe(values="traces"), {"n": 1, "alpha": [0.1, 0.2], "runs": 1, "episodes": 1}
    sweeps = [sweep(recipe, settings={"lam": lam}, **grid) for lam in (0, 0.5)]
    figure = plots.plot_sweeps(sweeps, title="Mine")
    (axes,) = figure.axes
    assert axes.get_legend_handles_labels()[1] == ["λ = 0", "λ = 0.5"]
    assert figure.texts[0].get_text() == "Mine"
    assert figure._repr_png_().startswith(b"\x89PNG")  # what a notebook shows


def test_smoothing_is_a_moving_average():
    result = train(runs=2, episodes=5)
    line = by_title(plots.plot_curves(result, smooth=3))["RMS error"].lines[0]
    assert line.get_xdata().tolist() == [1, 2, 3]
    assert line.get_ydata() == pytest.approx(
        np.convolve(result.errors.mean(0), [1 / 3] * 3, "valid")
    )


def test_a_plot_does_not_replace_a_persons_file(tmp_path):
    (tmp_path / "photo.png").write_text("mine")
    with pytest.raises(InputError):
        plots.plot_curves(train(runs=1, episodes=1), tmp_path / "photo.png")
    assert (tmp_path / "photo.png").read_text() == "mine"


@pytest.mark.parametrize(
    ("experiment", "heading"),
    [(partial(sweep, runs=1), "best alpha"), (partial(train, runs=1), "RMS error"), (dial, "bias")],
)
def test_a_result_draws_itself_for_rich_and_for_a_notebook(experiment, heading):
    result, console = experiment(episodes=5), Console(record=True, file=io.StringIO())
    console.print(result)
    assert heading in console.export_text()
    assert heading in result._repr_mimebundle_()["text/html"]
