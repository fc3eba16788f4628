import base64
import gzip
import html
import io
import json
import re
import shutil
import subprocess
import sys
import types
import urllib.parse

import pytest

import rlcore
from rlcore.display.lines import Page
from rlcore.loading import Recipe
from rlcore.tracing import trace
from rlcore.tracing.stepping import page, showing
from rlcore.tracing.stepping.history import History
from rlcore.tracing.stepping.screen import Screen

WALK = Recipe(n=3, settings={"size": 5, "initial": 0.5})
HOSTILE = "</script><img src=x>$run\x1b"

#: Uses the page as a reader would, and notes the frame's number after each move.
READER = """<script>
(async () => {
  const the = (id) => document.getElementById(id), seen = [];
  const wait = (ms) => new Promise((done) => setTimeout(done, ms));
  const key = (key) => document.dispatchEvent(new KeyboardEvent("keydown", { key }));
  const note = () => seen.push([+the("slider").value, the("screen").textContent]);
  await playerReady;
  for (const move of [
    () => {}, () => key("n"), () => key("ArrowRight"), () => key("p"), () => the("next").click(),
    () => the("back").click(), () => key("End"), () => key("Home"), () => key("e"),
    () => { the("slider").value = 5; the("slider").dispatchEvent(new Event("input")); },
    async () => { key(" "); await wait(1100); the("play").click(); await wait(2000); },
    async () => { key("+"); key("+"); key("r"); await wait(9000); },
  ]) { await move(); note(); }
  const result = { seen, button: the("play").textContent, images: document.images.length };
  document.body.textContent = encodeURIComponent(JSON.stringify(result));
})();
</script>"""


def saved(learner, *arguments, **options):
    trace(learner, *arguments, step=True, out=(out := io.StringIO()), **options)
    return out.getvalue()


def run_in(text):
    return json.loads(gzip.decompress(base64.b64decode(re.search(r'atob\("(.*?)"', text)[1])))


def test_chromium_plays_and_steps_both_ways_through_pythons_frames(tmp_path):
    browser = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if browser is None:
        pytest.skip("Chromium is not installed")

    def learner():
        made = WALK()
        made.env.state_name = lambda state: HOSTILE if state == 3 else None
        return made

    screen, history, frames, starts = Screen(learner()), History(learner(), 3), [], []
    while history.forward():
        starts += [len(frames)] * (history.scene.place[1] == 0)
        lines = screen.lines(history, Page(), page.ROWS, scrolls=True)
        frames.append("\n".join(str(line.clip(80)) for line in lines))
    (file := tmp_path / "run.html").write_text(saved(learner(), 3) + READER, encoding="ascii")
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    command = [browser, *flags.split(), "--virtual-time-budget=60000"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'user'}"]
    dom = subprocess.run([*command, file.as_uri()], capture_output=True, text=True).stdout
    result = json.loads(urllib.parse.unquote(re.search("<body>(%7B.*?)</body>", dom)[1]))

    last = len(frames) - 1
    visited = [0, 1, 2, 1, 2, 1, last, 0, starts[1], 5, 8, last]
    assert result == {"seen": [[i, frames[i]] for i in visited], "button": "Play", "images": 0}


def test_a_page_is_small_and_asks_for_no_other_file():
    text = saved(Recipe(env="cliff", estimator="sarsa", max_steps=100)(), 1)
    assert len(run_in(text)["frames"]) == 103 and len(text) < 2_000 * 103
    assert not re.search(r"https?:|src=|href=|url\(|@import", text)


def test_a_page_has_the_episodes_chosen_or_else_the_usual_number_of_steps(monkeypatch):
    assert [e for e, _ in run_in(saved(WALK(), episode=[300, 301]))["episodes"]] == [300, 301]
    monkeypatch.setattr(page, "USUAL_STEPS", 7)
    assert len(run_in(saved(Recipe(n=1)()))["frames"]) == 7


@pytest.mark.parametrize(
    "options, message",
    [
        ({"episodes": 99, "out": "run.html"}, "at most 20 steps"),
        ({"out": "run.svg"}, "must end in .html"),
        ({"episode": [0, 5], "out": "run.html"}, "one range"),
        ({"episodes": 2, "episode": 5, "out": "run.html"}, "no episode 5"),
    ],
)
def test_what_a_page_cannot_hold_is_refused(options, message, monkeypatch, tmp_path):
    monkeypatch.setattr(page, "MOST_STEPS", 20)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(rlcore.InputError, match=message):
        trace(WALK(), step=True, **options)
    assert not list(tmp_path.glob("run*"))


def test_a_notebook_gets_the_page_in_its_cell_and_the_learner_its_training(monkeypatch):
    shown, learner, bare = [], WALK(), WALK()
    ipython = types.SimpleNamespace(display=lambda bundle, raw: shown.append(bundle["text/html"]))
    monkeypatch.setitem(sys.modules, "IPython.display", ipython)
    monkeypatch.setattr(showing, "in_notebook", lambda: True)
    trace(learner, 2, step=True)
    assert html.unescape(re.search('srcdoc="([^"]*)"></iframe>', shown[0])[1]) == saved(WALK(), 2)
    bare.train(2)
    assert learner.values == bare.values
