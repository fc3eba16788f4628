import pytest

from rlcore.classroom.intake.platforms import Student
from rlcore.classroom.marks.gradebook import read_gradebook
from rlcore.errors import InputError

CANVAS = """\
Student,ID,SIS Login ID,Section,Quiz (11),Lab 7 (12),Current Score
,,,,,Manual Posting,
    Points Possible,,,,5.00,15.00,(read only)
"A, Student",101,sa,1,4.50,{},90
"A, Student",102,sa2,1,007,{},1e3
"B, Student",103,sb,1,,{},=1
"""
MOODLE = """\
ID,"Vollständiger Name",Status,Bewertung,Bestwertung,"Zuletzt geändert"
Teilnehmer/in4711,"Student A","Zur Bewertung abgegeben",{},"15,00",-
Teilnehmer/in4712,"Student A","Zur Bewertung abgegeben",,"15,00",-
"""
A1, A2, B = (
    Student(name, id_, "Canvas") for name, id_ in [("a", "101"), ("a", "102"), ("b", "103")]
)


@pytest.fixture
def fill(tmp_path):
    def run(sheet, marks, title=None, encoding="utf-8"):
        (tmp_path / "in.csv").write_bytes(sheet.encode(encoding))
        notices = read_gradebook(tmp_path / "in.csv", title).write(tmp_path / "out.csv", marks)
        assert (tmp_path / "in.csv").read_bytes() == sheet.encode(encoding)
        return (tmp_path / "out.csv").read_bytes().decode(encoding), notices

    return run


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Marks for week 7\n\n" + text + ",,,,,,\n\n",
        lambda text: text.replace("Student,ID", "STUDENT, id "),
    ],
)
def test_one_column_is_filled_by_id_and_nothing_else_changes(fill, saved):
    copy, notices = fill(saved(CANVAS.format("", "", "")), {A2: 12.5, A1: 0, B: None}, "lab 7")
    assert (copy, notices) == (saved(CANVAS.format("0", "12.5", "")), [])


def test_a_sheet_with_semicolons_gets_decimal_commas_and_keeps_its_code_page(fill):
    sheet = "Student;ID;Section;Übung (12)\nPoints Possible;;;15,00\nA, Student;101;1;{}\n"
    assert fill(sheet.format(""), {A1: 12.5}, encoding="cp1252")[0] == sheet.format("12,5")


def test_moodles_grade_column_is_found_in_another_language(fill):
    copy, _ = fill(MOODLE.format(""), {Student("Student A", "4711", "Moodle"): 7.25})
    assert copy.splitlines()[1:] == [
        'Teilnehmer/in4711,Student A,Zur Bewertung abgegeben,"7,25","15,00",-',
        'Teilnehmer/in4712,Student A,Zur Bewertung abgegeben,,"15,00",-',
    ]


@pytest.mark.parametrize(
    "sheet",
    [
        "Lab (12),ID,Student\n15.00,,Points\xa0Possible\n,101,A\n",
        "Maximum Grade,Grade,Full name,Identifier\n15.00,,Student 7,Participant 101\n",
    ],
)
def test_columns_are_found_by_title_in_any_order(tmp_path, sheet):
    (tmp_path / "in.csv").write_text(sheet, encoding="utf-8")
    gradebook = read_gradebook(tmp_path / "in.csv")
    assert (gradebook.maximum, list(gradebook.ids.values())) == (15, ["101"])


def test_a_mark_given_by_hand_and_an_excusal_are_kept_and_reported(fill):
    stranger = Student("c", "999", "Canvas")
    copy, notices = fill(
        CANVAS.format("9", "EX", "1"), {A1: None, A2: 3, B: 4, stranger: 5}, "Lab 7"
    )
    assert copy == CANVAS.format("9", "EX", "4")
    assert [notice.split()[:3] for notice in notices] == [
        ["a", "(101)", "keeps"],
        ["a", "(102)", "keeps"],
        ["c", "(999)", "has"],
        ["The", "copy", "replaces"],
    ]
    assert notices[-1] == "The copy replaces 1 mark that 'Lab 7 (12)' already had."


def test_a_column_with_marks_is_filled_only_when_it_is_named(fill):
    sheet = "Student,ID,Lab 6 (5)\nPoints Possible,,10\nA,101,{}\nB,103,EX\n"
    assert fill(sheet.format(""), {A1: 3}) == (sheet.format("3"), [])
    with pytest.raises(InputError, match="'Lab 6 .5.' in .* already has marks"):
        fill(sheet.format("0"), {A1: 3})
    assert fill(sheet.format("0"), {A1: 3}, "Lab 6")[0] == sheet.format("3")


def test_an_id_that_was_saved_as_a_decimal_matches_and_a_column_may_be_new(fill):
    sheet = "Student,ID,New lab\nA,101.0,{}\nB,101.5,\n"
    assert fill(sheet.format(""), {A1: 3}, "New lab") == (sheet.format("3"), [])


def test_a_plain_folder_is_matched_only_where_one_row_fits(fill):
    marks = {Student("SB"): 1, Student("A, Student"): 2, Student("102"): 3, Student("sa2"): 4}
    copy, notices = fill(CANVAS.format("", "", ""), marks, "Lab 7 (12)")
    assert copy == CANVAS.format("", "", "1")
    assert len(notices) == 3


@pytest.mark.parametrize(
    ("sheet", "student", "title", "message"),
    [
        (CANVAS, A1, None, r"--column one of: 'Quiz \(11\)', 'Lab 7 \(12\)'"),
        *(
            (CANVAS, A1, title, f"cannot take marks in its column '{title}'")
            for title in ("ID", "Student", "SIS Login ID", "Section", "Current Score")
        ),
        (MOODLE, A1, "ID", "cannot take marks in its column 'ID'.*one of: 'Bewertung'"),
        (CANVAS, A1, "Lab 8", "0 columns called 'Lab 8'"),
        (CANVAS, Student("a", "101", "Moodle"), "Quiz", "None of the 1 submissions"),
        ("name,email,mark\na,b,\n", A1, None, "not a sheet that rlcore knows"),
    ],
)
def test_nothing_is_guessed(fill, sheet, student, title, message):
    with pytest.raises(InputError, match=message):
        fill(sheet, {student: 1}, title)
