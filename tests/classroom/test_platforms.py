import pytest

from rlcore.classroom.intake.platforms import Student, canvas_tags, feedback_name, moodle_tag


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("studenta_1234_98765_ex03_td.py", ("studenta", "1234", 98765, "ex03_td.py", False)),
        ("studenta_LATE_1234_98765_ex03-2.py", ("studenta", "1234", 98765, "ex03-2.py", True)),
        (
            "student_de_la_b2_7_98765_a_1_2_b.py",
            ("student_de_la_b2", "7", 98765, "a_1_2_b.py", False),
        ),
        ("学生甲_1234_98765_ex.py", ("学生甲", "1234", 98765, "ex.py", False)),
        ("student_17_1234_98765_ex.py", ("student_17", "1234", 98765, "ex.py", False)),
        ("student_17_LATE_1234_98765_ex.py", ("student_17", "1234", 98765, "ex.py", True)),
        (
            "studenta_1234_98765_20270101_ex.py",
            ("studenta", "1234", 98765, "20270101_ex.py", False),
        ),
        ("studenta_1234_98765_03_td.py", ("studenta", "1234", 98765, "03_td.py", False)),
        ("anon_x7Kp2_98765_ex.py", ("anon", "x7Kp2", 98765, "ex.py", False)),
        ("LATE_anon_x7Kp2_98765_ex.py", ("anon", "x7Kp2", 98765, "ex.py", True)),
        ("studenta_1234_text.html", ("studenta", "1234", 0, "text.html", False)),
    ],
)
def test_a_canvas_name_is_read(name, expected):
    tag = canvas_tags([name, "classmate_55_98001_ex.py"])[name]
    student = tag.student
    assert (student.name, student.id, tag.file_id, tag.file_name, tag.late) == expected


def test_a_class_in_which_every_name_ends_in_a_number_is_read():
    tags = canvas_tags(["student_1_501_9001_ex.py", "student_2_502_9002_ex.py"])
    assert [str(tag.student) for tag in tags.values()] == [
        "student_1 (501)",
        "student_2 (502)",
    ]


@pytest.mark.parametrize(
    ("ending", "file_name"), [("file", ""), ("file_", ""), ("file_ex03_td.py", "ex03_td.py")]
)
def test_each_style_of_moodle_name_is_read(ending, file_name):
    tag = moodle_tag(f"Student A_4711_assignsubmission_{ending}")
    assert (tag.student, tag.file_name) == (Student("Student A", "4711", "Moodle"), file_name)


@pytest.mark.parametrize("name", ["student_a", "student_17", "2027", "._~a/b", "学生", ""])
def test_feedback_names_keep_the_rules_by_which_the_platforms_read_them(name):
    canvas = feedback_name(Student(name, "1234", "Canvas"), 98765)
    assert [part for part in canvas.split("_") if part.isdigit()][:2] == ["1234", "98765"]
    moodle = feedback_name(Student(name, "4711", "Moodle"), 0)
    assert moodle.split("_", 4)[1:] == ["4711", "assignsubmission", "file", "feedback.html"]
    assert not any("/" in text or text.startswith((".", "~")) for text in (canvas, moodle))


def test_anonymous_canvas_feedback_starts_with_anon_and_the_two_ids():
    assert feedback_name(Student("anon", "x7Kp2", "Canvas"), 9).split("_")[:3] == [
        "anon",
        "x7Kp2",
        "9",
    ]


@pytest.mark.parametrize("files", [["hw.zip"], ["ex1.py", "ex2.py"]])
@pytest.mark.parametrize("classmates", [[], ["z_1_98771230_hw.zip"]])
def test_a_class_in_which_every_file_starts_with_a_number_is_read(files, classmates):
    ids = {
        f"{name}_{1000 + i}_{98765000 + 10 * i + j}_{98771234 + i}_{file}": str(1000 + i)
        for i, name in enumerate(["a", "a", "b"])
        for j, file in enumerate(files)
    }
    tags = canvas_tags([*ids, *classmates])
    assert {name: tags[name].student.id for name in ids} == ids
