import pytest

from rlcore.classroom.submissions import open_class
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
