"""The release's work folder, course and handout open whole."""

import json
import shutil
from pathlib import Path

from click.testing import CliRunner

from rlcore.cli.main import cli


def rlcore(*arguments):
    return CliRunner().invoke(cli, arguments)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_the_work_folder_keeps_its_marks_its_hint_and_its_files(released):
    before = contents("work")
    tests = json.loads(rlcore("check", "work", "--format", "json").stdout)["tests"]
    assert sum(test["max_score"] for test in tests) == 150
    assert {test["tags"][0] for test in tests if test["score"]} == {"ex01_n_step_return"}
    assert "left 15" in rlcore("start", "work").output and contents("work") == before
    ((stem, given),) = json.loads(before[Path("work/.rlcore-hints.json")])["given"].items()
    assert f"Hint {given + 1} of 3" in rlcore("hint", f"work/{stem}.py").output


def test_its_records_still_pass_right_answers(released):
    for path in Path(__file__).parents[2].glob("solutions/ex*.py"):
        shutil.copy(path, "work")
    assert json.loads(rlcore("check", "work", "--format", "json").stdout)["score"] == 150


def test_the_handout_grades_and_names_a_mistake(released):
    shutil.copy("course/ex1_averaged_return.py", "handout")
    wrong = Path("course/ex2_softmax.py").read_bytes().replace(b"best) / t", b"best) * t")
    Path("handout/ex2_softmax.py").write_bytes(wrong)
    results = json.loads(rlcore("check", "handout", "--format", "json").stdout)
    assert results["score"] == 12
    assert results["tests"][-1]["extra_data"]["mistakes"] == ["temperature-multiplies"]


def test_the_course_is_handed_out_again_over_its_old_handout(released):
    course, stubs = contents("course"), {p: p.read_bytes() for p in Path("handout").glob("ex*.py")}
    result = rlcore("handout", "--course", "course")
    assert result.exit_code == 0, result.output
    assert contents("course") == course and stubs.items() <= contents("handout").items()
    assert len(list(Path("handout").glob("*.whl"))) == 1
