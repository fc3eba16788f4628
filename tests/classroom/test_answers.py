import json
import os
import zipfile

import pytest

from rlcore.classroom.handout.notebook import write_notebook
from rlcore.classroom.intake import archives
from rlcore.classroom.intake.answers import Problem

STARTER = '"TD."\ndef td():\n    ...\n'
WORK, OTHER = STARTER.replace("...", "return 1"), STARTER.replace("...", "return 2")
BARE = "def td():\n    return 3\n"  # an answer that has not kept the rest of the starter
UUID = "0b9e6c1e-5a0f-4f4b-9d55-3f1c2a7e8d90"


def notebook(*sources):
    cells = [{"cell_type": "code", "source": s.splitlines(keepends=True)} for s in sources]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "Notes"}, *cells]})


@pytest.fixture
def found(tmp_path, zip_of, answers_in):
    """What is found for ex1_td among one student's files. A classmate must be unaffected."""

    def find(files, prefix="A_1_assignsubmission_file/"):
        files = {prefix + name: content for name, content in files.items()}
        (tmp_path / "class.zip").write_bytes(zip_of(files | {"z_9_999_ex1_td.py": OTHER}))
        theirs, classmates = answers_in(tmp_path / "class.zip").values()
        assert classmates["ex1_td"].source == OTHER.encode()
        answer = theirs["ex1_td"]
        return answer if isinstance(answer, Problem) else answer.source.decode()

    return find


@pytest.mark.parametrize(
    "name",
    [
        *("ex1_td.py", "ex1_td (1).py", "EX1_TD.PY", "ex1_td.py.txt", "ex1_td.py.py", "ex1-td.py"),
        *("Copy of ex1_td.py", "student_a_ex1_td.py", "ex1_td-2.py", f"ex1_td-{UUID}.py"),
        *("ex1_td.py-1.txt", "week 3/handout/ex1_td.py", "week 3\\ex1_td.py"),
    ],
)
def test_a_renamed_or_moved_file_is_found(found, name):
    assert found({name: WORK}) == WORK


@pytest.mark.parametrize(
    "extra",
    [
        *("__MACOSX/._ex1_td.py", "._ex1_td.py", ".ipynb_checkpoints/ex1_td-checkpoint.py"),
        *("env/lib/site-packages/rlcore/exercises/ex1_td.py", "__pycache__/ex1_td.cpython-311.pyc"),
        *("checks/test_ex1_td.py", "checks/ex1_td.json", "ex1_td_lambda.py", "ex1_td.py.bak"),
        *("ex1_td.py~", "ex1_td.pdf"),
    ],
)
def test_what_comes_along_with_an_answer_is_not_a_rival(found, extra):
    assert found({"ex1_td.py": WORK, extra: OTHER}) == WORK


def test_a_spare_starter_or_an_identical_copy_is_not_a_rival(found):
    files = {"ex1_td.py": STARTER.replace("\n", "\r\n"), "ex1_td (1).py": WORK, "b/ex1_td.py": WORK}
    assert found(files) == WORK


def test_zips_within_zips_are_opened(found, zip_of):
    assert found({"a.zip": zip_of({"b/c.ZIP": zip_of({"ex1_td.py": WORK})})}) == WORK


def test_two_different_answers_go_to_review(found):
    cause = "2 different answers, in ex1_td.py, ex1_td (1).py"
    assert found({"ex1_td.py": WORK, "ex1_td (1).py": OTHER}) == Problem(cause, review=True)


@pytest.mark.parametrize("again", ["ex1_td-1.py", f"ex1_td-{UUID}.py", "ex1_td (1).py"])
def test_canvas_says_which_upload_of_a_file_is_the_latest(found, again):
    assert found({"99_ex1_td.py": OTHER, f"100_{again}": WORK}, prefix="a_1_") == WORK


def test_a_later_upload_under_another_name_may_not_be_the_later_work(found):
    assert found({"99_ex1_td.py": WORK, "100_ex1_td_old.py": OTHER}, prefix="a_1_").review


@pytest.mark.parametrize(
    ("files", "cause", "review"),
    [
        ({"ex1_td.py": STARTER}, "untouched starter", False),
        ({"ex1_td.py": "\n"}, "empty file", False),
        ({"ex1_td_lambda.py": "x = 1", "conftest.py": "", "notes.pdf": ""}, "missing", False),
        ({"ex1_td.py": STARTER, "hw.py": WORK}, "untouched starter, but may be in hw.py", True),
        ({"ex1_td_lambda.py": "x = 1", "ex1.py": "x = 1"}, "missing, but may be in ex1.py", True),
        ({"ex1_td_lambda.py": "x = 1", "ex1.txt": WORK}, "missing, but may be in ex1.txt", True),
        ({"ex1_td_lambda.py": WORK}, "missing, but may be in ex1_td_lambda.py", True),
        ({"work.rar": ""}, "missing, but may be in work.rar", True),
        ({"a.ipynb": notebook(BARE)}, "missing, but may be in a.ipynb", True),
        ({"a.ipynb": "[" * 10**5}, "missing, but may be in a.ipynb (a damaged notebook)", True),
        ({"essay.pdf": ""}, "missing: only essay.pdf was handed in", True),
    ],
)
def test_a_zero_has_its_cause_and_a_doubt_goes_to_review(found, files, cause, review):
    assert found(files) == Problem(cause, review)


def test_a_notebook_gives_the_file_that_its_cells_write(found):
    cells = "!pip list", "%%writefile /content/ex1_td.py\nx = 1", "%%writefile -a ex1_td.py\ny = 2"
    assert found({"Copy of exercises.ipynb": notebook(*cells)}) == "x = 1\ny = 2\n"


@pytest.mark.parametrize("name", ["ex1_td.ipynb", "ex1_td.ipynb.json"])
def test_a_notebook_named_after_an_exercise_gives_its_code_without_magics(found, name):
    cells = "%pip install x", "%%bash\nls -l", "td?", "files = !ls", "x = 7 % 2"
    assert found({name: notebook(*cells)}) == "x = 7 % 2"


@pytest.mark.parametrize(
    ("cell", "python"),
    [
        ("if x:\n    %time td()\n    !ls", "if x:\n    pass\n    pass"),
        ("if x:\n    %time y = td()", "if x:\n    y = td()"),
        ("y = (x\n    %n + 1)", "y = (x\n    %n + 1)"),
        ("y = x \\\n    %n", "y = x \\\n    %n"),
    ],
)
def test_an_indented_magic_is_told_from_the_remainder_operator(found, cell, python):
    assert found({"ex1_td.ipynb": notebook(cell)}) == python


SIBLING = "%%writefile ex1_td_lambda.py\nx = 1"


@pytest.mark.parametrize(
    ("top", "kept"),
    [
        ("", ""),
        ("# %%writefile ex1_td.py\n", ""),
        ("# mine\n%%writefile ex1_td.py\n", "# mine\n"),
        ("%%writefile ex1.py\n", ""),
    ],
)
def test_an_exercises_cell_is_found_whatever_became_of_its_first_line(found, top, kept):
    assert found({"exercises.ipynb": notebook(SIBLING, top + WORK)}) == kept + WORK


@pytest.mark.parametrize("cell", [BARE, f"%%writefile mine.py\n{BARE}", "td = lambda: 3"])
def test_other_code_in_a_notebook_is_never_a_silent_zero(found, cell):
    cells = SIBLING, f"%%writefile ex1_td.py\n{STARTER}", cell
    cause = "untouched starter, but may be in a.ipynb"
    assert found({"a.ipynb": notebook(*cells)}) == Problem(cause, review=True)


def test_the_handouts_own_cells_and_a_trial_beside_a_saved_answer_raise_no_doubt(found):
    untouched = write_notebook("", {"ex1_td": STARTER}, {}, "rlcore.whl")
    assert found({"a.ipynb": untouched}) == Problem("untouched starter")
    assert found({"a.ipynb": notebook(f"%%writefile ex1_td.py\n{WORK}", OTHER)}) == WORK


@pytest.mark.parametrize("name", ["ex1_td2.py", "ex1_final.py", "ex1_td_v2.txt", "final"])
def test_another_answer_under_any_name_is_a_rival_and_a_mere_script_is_not(found, name):
    cause = f"2 different answers, in ex1_td.py, {name}"
    files = {"99_ex1_td.py": WORK, f"100_{name}": BARE}
    assert found(files, prefix="a_1_") == Problem(cause, review=True)
    for harmless in (WORK, STARTER, "from ex1_td import td\nprint(td())", "0," * 10**6):
        assert found({"ex1_td.py": WORK, name: harmless}) == WORK


@pytest.mark.parametrize("venv", ["venv/", "week/my env/", ""])
def test_what_a_virtual_environment_installs_raises_no_doubt(found, venv):
    files = {
        venv + name: "x = 1" for name in ("bin/activate_this.py", "Scripts/a.py", "pyvenv.cfg")
    }
    assert found(files | {"ex1_td.py": STARTER}) == Problem("untouched starter")
    assert found(files | {f"{venv}ex1_td.py": WORK}) == WORK


@pytest.mark.parametrize("path", ["../x.py", "a/../../x.py", "/x.py", "C:\\x.py", "..\\x.py"])
def test_a_path_that_leaves_its_folder_refuses_that_student_alone(found, zip_of, path):
    problem = found({"a.zip": zip_of({"ex1_td.py": WORK, path: ""})})
    assert problem.review and "leaves its folder" in problem.cause


def test_such_a_path_is_refused_in_the_platforms_own_zip_too(found):
    assert "leaves its folder" in found({"ex1_td.py": WORK, "../../x.py": ""}).cause


def test_each_limit_refuses_that_student_alone(found, zip_of, monkeypatch):
    nested = zip_of({"ex1_td.py": WORK})
    for _ in range(3):
        nested = zip_of({"a.zip": nested})
    assert "nested more than 3" in found({"a.zip": nested}).cause
    assert "limit of 1 MB" in found({"ex1_td.py": "#" * 1_000_001}).cause
    assert "200 possible answers" in found({f"{n}/ex1_td.py": WORK for n in range(201)}).cause
    assert "100,000 lines" in found({"a.ipynb": notebook("\n" * 100_000)}).cause
    monkeypatch.setattr(archives, "MAX_FILES", 20)
    monkeypatch.setattr(archives, "MAX_BYTES", 2_000_000)
    assert "20 files" in found({"a.zip": zip_of({str(n): "" for n in range(21)})}).cause
    assert "20 files" in found({f"{n}.zip": zip_of({"a": "", "b": ""}) for n in range(7)}).cause
    assert "2 MB when unpacked" in found({"a.zip": zip_of({"big": bytes(2_000_001)})}).cause


def test_a_zip_that_cannot_be_read_safely_is_refused_with_the_cause(found, zip_of):
    sound = zip_of({"ex1_td.py": WORK}, zipfile.ZIP_STORED)
    assert "damaged zip" in found({"a.zip": sound[:-30]}).cause
    assert "cannot be read" in found({"a.zip": sound.replace(b"return 1", b"return 2")}).cause
    assert (
        "unusual method" in found({"a.zip": zip_of({"ex1_td.py": WORK}, zipfile.ZIP_BZIP2)}).cause
    )
    locked = bytearray(sound)
    locked[sound.index(b"PK\x01\x02") + 8] |= 1
    assert "password" in found({"a.zip": bytes(locked)}).cause


@pytest.mark.skipif(os.name == "nt", reason="links need privileges on Windows")
def test_a_link_to_the_solution_is_not_followed(tmp_path, answers_in):
    (tmp_path / "solution.py").write_text(WORK, encoding="utf-8")
    (tmp_path / "class" / "a").mkdir(parents=True)
    (tmp_path / "class" / "a" / "ex1_td.py").symlink_to(tmp_path / "solution.py")
    problem = answers_in(tmp_path / "class")["a"]["ex1_td"]
    assert problem.review and "is a link" in problem.cause
