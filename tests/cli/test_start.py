from click.testing import CliRunner

from rlcore.cli.main import cli
from rlcore.grading.course.folders import OUR_HANDOUT


def start(*arguments):
    return CliRunner().invoke(cli, ["start", *map(str, arguments)])


def test_it_lays_out_the_fifteen_exercises_and_their_checks(tmp_path):
    result = start(tmp_path / "new" / "work")
    assert result.exit_code == 0 and "Wrote 15 exercises" in result.output
    for path in [*OUR_HANDOUT.glob("*.py"), *OUR_HANDOUT.glob("checks/*.*")]:
        copy = tmp_path / "new/work" / path.relative_to(OUR_HANDOUT)
        assert copy.read_text(encoding="utf-8") == path.read_text(encoding="utf-8")


def test_it_never_overwrites_work_and_restores_what_is_missing(tmp_path):
    start(tmp_path, "--only", "ex01_n_step_return,3")
    (tmp_path / "ex01_n_step_return.py").write_bytes(b"mine")
    (tmp_path / "ex03_n_step_td.py").unlink()
    result = start(tmp_path, "--only", "1, 3")
    assert "Wrote 1 exercise " in result.output and "left 1" in result.output
    assert (tmp_path / "ex01_n_step_return.py").read_bytes() == b"mine"
    assert len(list(tmp_path.glob("ex*.py"))) == 2


def test_bad_input_gets_a_message(tmp_path):
    result = start(tmp_path / "work", "--only", "ex03_nstep_td")
    assert result.exit_code == 2 and "Did you mean 'ex03_n_step_td'" in result.output
    assert not (tmp_path / "work").exists()
    (tmp_path / "file").touch()
    result = start(tmp_path / "file")
    assert result.exit_code == 2 and "Cannot make the folder" in result.output
