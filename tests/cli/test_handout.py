import base64
import errno
import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from rlcore.classroom.handout.installation import package_files
from rlcore.cli.main import cli
from rlcore.grading.course.folders import load_course


def rlcore(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)))


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def contents(data):
    """`data`, and all that is inside it if it is a zip or a notebook that carries one."""
    yield data
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist():
                yield name.encode()
                yield from contents(archive.read(name))
    elif packed := re.search(rb'FILES = \\"([\w+/=]+)', data):
        yield from contents(base64.b64decode(packed[1]))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    with zipfile.ZipFile(Path(__file__).parents[1] / "released/0.1.0.zip") as archive:
        archive.extractall(folder, [name for name in archive.namelist() if name[:7] == "course/"])
    options = "--course", folder / "course", "--out", folder / "out", "--notebook", "--gradescope"
    result = rlcore("handout", *options)
    assert result.exit_code == 0, result.output
    return folder


@pytest.fixture
def course(built, tmp_path):
    return shutil.copytree(built / "course", tmp_path / "course")


def test_nothing_private_reaches_the_handout_in_any_form(built):
    files = [path for path in (built / "out").rglob("*") if path.is_file()]
    everything = b"\n".join(part for path in files for part in contents(path.read_bytes()))
    assert everything.count(b"class NStepLearner") == 2  # the search enters both copies of rlcore
    seed = (built / "course" / "private" / "seed.txt").read_bytes().strip()
    for secret in (b"rewards_so_far", b"value - best", b"huge_values", b"1001.0", b".pyc", seed):
        assert secret not in everything


def test_students_are_told_of_hidden_checks_and_how_to_install_on_windows(built):
    readme = (built / "out" / "README.md").read_text(encoding="utf-8")
    [wheel] = (built / "out").glob("*.whl")
    assert "Hidden checks are still to come" in readme and f"pip install .\\{wheel.name}" in readme


def test_the_notebook_alone_lets_a_student_install_answer_and_check(built, tmp_path):
    cells = json.loads((built / "out" / "exercises.ipynb").read_bytes())["cells"]
    install, *others = [cell["source"] for cell in cells if cell["cell_type"] == "code"]
    assert [source.split()[0] for source in others] == ["%%writefile", "%rlcore"] * 2

    def python(*arguments, code=None):
        env = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
        command = [sys.executable, *arguments]
        return subprocess.run(command, input=code, cwd=tmp_path, env=env, capture_output=True)

    unpack, pip, _ = install.split("\n%")
    python("-", code=unpack.encode()).check_returncode()
    offline = "--no-deps", "--no-index", "--no-compile", "--target", "site"
    python("-m", *pip.split(), *offline).check_returncode()
    assert str(tmp_path) in python("-c", "import rlcore; print(rlcore.__file__)").stdout.decode()
    check = "-m", *others[-1][1:].split()
    answer = tmp_path / "ex2_softmax.py"
    answer.write_text(others[-2].partition("\n")[2], encoding="utf-8")
    assert python(*check).returncode == 1
    shutil.copy(built / "course" / answer.name, answer)
    assert python(*check).returncode == 0

    # That copy is a wheel's: it has our course's recorded results, and no solutions.
    again = python("-m", "rlcore", "handout", "--only", "ex01")
    assert again.returncode == 0 and b"has no solutions" in again.stdout
    stub = (tmp_path / "handout" / "ex01_n_step_return.py").read_text(encoding="utf-8")
    assert stub == load_course().stub("ex01_n_step_return")
    if sys.platform == "linux":
        (tmp_path / "class" / "a").mkdir(parents=True)
        shutil.copy(load_course().folder / "ex01_n_step_return.py", tmp_path / "class" / "a")
        graded = python("-m", "rlcore", "grade", "class", "--only=ex01", "--out=marks", "--seed=x")
        assert b"has no solutions" in graded.stdout, graded.stderr
        assert b"a,,10,10,,ok" in (tmp_path / "marks" / "grades.csv").read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("# END SOLUTION", "", "END SOLUTION"),
        ("# BEGIN SOLUTION", "# BEGIN SOLUTON", "SOLUTON"),
        ("best = max(values)", "best = max(values) + undefined", "undefined"),
    ],
)
def test_a_broken_course_is_refused_and_nothing_is_written(course, tmp_path, old, new, message):
    edit(course / "ex2_softmax.py", old, new)
    result = rlcore("handout", "--course", course, "--only", "2", "--out", tmp_path / "out")
    assert result.exit_code == 2 and message in result.output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("ex2_softmax.py", "best = max", "import hypothesis; best = max"),
        ("ex2_softmax.py", "# END", "# STARTER\n    # import hypothesis\n    # END"),
        ("checks/test_ex2_softmax.py", "from rlcore", "from hypothesis import given\nfrom rlcore"),
        (
            "private/test_hidden_ex2_softmax.py",
            "from rlcore",
            "import hypothesis.core\nfrom rlcore",
        ),
    ],
)
def test_an_undeclared_package_is_refused(course, tmp_path, name, old, new):
    edit(course / name, old, new)
    result = rlcore("handout", "--course", course, "--only", "2", "--out", tmp_path / "out")
    assert result.exit_code == 2 and f"{name} imports hypothesis" in result.output
    assert not (tmp_path / "out").exists()


def test_declared_packages_are_installed_with_the_handout(course, tmp_path):
    edit(course / "ex2_softmax.py", "import math", "import math, attr, numpy, xdist")
    out = tmp_path / "out"
    command = "handout", "--course", course, "--only", "2", "--out", out, "--notebook"
    (course / "requirements.txt").write_bytes(b"-r others.txt\n")
    assert "must name a package" in rlcore(*command).output
    (course / "requirements.txt").write_bytes(b"\xef\xbb\xbf# ours\r\n\r\nPytest_xdist >= 3\r\n")
    assert rlcore(*command).exit_code == 0
    declared = b"# ours\n\nPytest_xdist >= 3\n"
    assert (out / "requirements.txt").read_bytes() == declared
    assert (out / "README.md").read_bytes().count(b".whl -r requirements.txt\n") == 2
    notebook = (out / "exercises.ipynb").read_bytes()
    assert b".whl -r requirements.txt" in notebook and declared in contents(notebook)


def test_a_stub_that_passes_is_refused(course, tmp_path):
    edit(course / "ex2_softmax.py", "    # BEGIN SOLUTION\n", "")
    edit(course / "ex2_softmax.py", "# END", "# BEGIN SOLUTION\n    pass\n    # END")
    result = rlcore("handout", "--course", course, "--only", "2", "--out", tmp_path / "out")
    assert result.exit_code == 2 and "stub of ex2_softmax.py passes" in result.output


def test_an_untouched_handout_is_replaced_whole_and_a_touched_one_is_kept(built, course, tmp_path):
    out = shutil.copytree(built / "out", tmp_path / "out")
    (out / "__pycache__").mkdir()
    (out / "__pycache__" / "ex2_softmax.pyc").write_bytes(b"an answer that was tried out")
    assert rlcore("handout", "--course", course, "--only", "2", "--out", out).exit_code == 0
    assert [*out.rglob("*ex1*"), *out.rglob("*.ipynb"), *out.rglob("*.pyc")] == []
    for path in (out / ".ex2_softmax.py.swp", out / "ex2_softmax.py"):
        path.write_bytes(b"my work")
        result = rlcore("handout", "--course", course, "--out", out)
        assert result.exit_code == 2 and f"{path} is not part of" in result.output
        assert path.read_bytes() == b"my work"
        path.unlink()


def test_a_full_disk_leaves_the_earlier_handout_whole_and_replaceable(built, tmp_path, monkeypatch):
    def listing():
        return {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}

    def filling(path, mode="r", *arguments, **options):
        if "w" in mode and len(list(out.rglob("*"))) > room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return opened(path, mode, *arguments, **options)

    out = shutil.copytree(built / "out", tmp_path / "out")
    before, room, opened = listing(), len(list(out.rglob("*"))) + 3, Path.open
    command = "handout", "--course", built / "course", "--only", "2", "--out", out
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", filling)
        for result in (rlcore(*command), rlcore("start", out)):
            assert result.exit_code == 2 and "No space" in result.output
            assert "draft" not in result.output and listing() == before
    assert rlcore(*command).exit_code == 0


def test_the_wheel_has_the_packages_data_files_too():
    names = package_files()
    assert any(name.endswith(".html") for name in names) and "rlcore/py.typed" in names
