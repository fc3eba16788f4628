from click.testing import CliRunner

from rlcore.cli.main import cli


def rlcore(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)))


def test_each_new_course_has_its_own_secret_seed(tmp_path):
    for name in "ab":
        assert rlcore("new", tmp_path / name).exit_code == 0
    first, second = (path.read_bytes() for path in tmp_path.glob("*/private/seed.txt"))
    assert first != second and len(first) > 30


def test_a_folder_with_work_in_it_is_left_alone(tmp_path):
    (tmp_path / "README.md").write_bytes(b"mine")
    result = rlcore("new", tmp_path)
    assert result.exit_code == 2 and "not empty" in result.output
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"mine"]
