import shutil

import pytest

from rlcore.classroom.intake.submissions import open_class
from rlcore.errors import InputError


def students(path):
    with open_class(path) as submissions:
        return [str(submission.student) for submission in submissions]


@pytest.mark.parametrize("wrapper", ["", "submissions/"])
@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["a_1_10_x.py", "a_1_11_y.py", "a_2_12_x.py"], ["a (1)", "a (2)"]),
        (
            [
                "A_1_assignsubmission_file/x.py",
                "A_1_assignsubmission_onlinetext/onlinetext.html",
                "A_2_assignsubmission_file_/x.py",
                "A_3_assignsubmission_file_x.py",
            ],
            ["A (1)", "A (2)", "A (3)"],
        ),
        (["A_1_assignsubmission_file/x/x.py", "A_1_assignsubmission_file/y/y.py"], ["A (1)"]),
        (["a/x.py", "A/x.py", "b/", "c.zip", "a.zip"], ["A", "a", "a.zip", "b", "c"]),
    ],
)
def test_nobody_is_dropped_or_merged_with_a_namesake(tmp_path, zip_of, wrapper, names, expected):
    files = {wrapper + name: "" for name in names} | {"__MACOSX/._x": "", ".DS_Store": ""}
    (tmp_path / "class.zip").write_bytes(zip_of(files))
    assert students(tmp_path / "class.zip") == expected


def test_a_class_of_one_is_not_taken_for_a_wrapping_folder(tmp_path, zip_of):
    (tmp_path / "class.zip").write_bytes(zip_of({"student_a/x.py": "", "student_a/y.py": ""}))
    assert students(tmp_path / "class.zip") == ["student_a"]


def test_an_unzipped_download_is_read_like_the_zip(tmp_path):
    (tmp_path / "A_1_assignsubmission_file").mkdir()
    (tmp_path / "b_LATE_2_10_x.py").touch()
    assert students(tmp_path) == ["A (1)", "b (2)"]


def test_utf8_names_are_read_though_the_zip_does_not_say_so(tmp_path, zip_of):
    data = zip_of({"xxtudiant_1_10_x.py": ""}).replace(b"xxtudiant", "étudiant".encode())
    (tmp_path / "class.zip").write_bytes(data)
    assert students(tmp_path / "class.zip") == ["étudiant (1)"]


def test_what_is_no_class_is_refused_with_what_was_expected(tmp_path):
    with pytest.raises(InputError, match="no submissions.*subfolder for each student"):
        students(tmp_path)
    (tmp_path / "class.zip").write_bytes(b"half a download")
    with pytest.raises(InputError, match="Cannot read.*not a zip"):
        students(tmp_path / "class.zip")


def read(folder, names):
    for name in names:
        (folder / name).touch()
    with open_class(folder) as submissions:
        return {str(submission.student): submission.notice for submission in submissions}


@pytest.mark.parametrize(
    "stems",
    [
        ["lab_7_2027_a", "lab_7_2027_b", "lab_7_2027_c"],
        ["cs_188_1001_a", "cs_188_1002_b", "cs_188_1003_c"],
        ["cs_188_1001_a", "cs_188_1002_b", "cs_189_1003_c", "cs_189_1004_d", "d"],
        ["lab_7_1001_hw", "lab_7_1002_hw"],
        ["hw_1_1001_x", "hw_1_1002_x", "lab_7_1003_x", "lab_7_1004_x"],
    ],
)
def test_names_that_only_look_like_canvass_merge_nobody(tmp_path, stems):
    found = read(tmp_path, [f"{stem}.zip" for stem in stems])
    assert list(found) == stems and "a student each" in found[stems[0]]


def test_a_canvas_class_of_one_is_announced_and_a_real_class_is_not(tmp_path):
    found = read(tmp_path, ["a_1_10_ex1.py", "a_1_11_ex2.py"])
    assert list(found) == ["a (1)"] and "one Canvas user, a (1)" in found["a (1)"]
    found = read(tmp_path, ["b_2_12_hw.zip", "b_2_13_hw-1.zip", "c_3_14_hw.zip"])
    assert found == {"a (1)": "", "b (2)": "", "c (3)": ""}


def test_a_name_may_start_with_a_dot(tmp_path, zip_of, answers_in):
    files = {f"{top}/ex1_td.py": b"x = 1" for top in (".A", ".git", ".ipynb_checkpoints")}
    files |= {".B.zip": zip_of({"ex1_td.py": "x = 1"}), "._C.zip": b"", ".DS_Store": b""}
    (tmp_path / "class.zip").write_bytes(zip_of(files))
    shutil.unpack_archive(tmp_path / "class.zip", tmp_path / "class")
    for name in ("class.zip", "class"):
        found = {who: a["ex1_td"].source for who, a in answers_in(tmp_path / name).items()}
        assert found == {".A": b"x = 1", ".B": b"x = 1"}


def test_a_late_canvas_student_alone_in_a_zip_is_one_student(tmp_path, zip_of):
    names = "a_LATE_7_901_exercises.ipynb", "a_LATE_7_902_exercises-1.ipynb"
    (tmp_path / "late.zip").write_bytes(zip_of(dict.fromkeys(names, "")))
    with open_class(tmp_path / "late.zip") as submissions:
        assert [(str(s.student), s.notice) for s in submissions] == [("a (7)", "")]
