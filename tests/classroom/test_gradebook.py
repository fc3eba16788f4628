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
FILLED = """\
Student,ID,SIS Login ID,Section,Lab 7 (12)
,,,,Manual Posting
    Points Possible,,,,15.00
"A, Student",101,sa,1,{}
"A, Student",102,sa2,1,{}
"B, Student",103,sb,1,{}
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
        copy, notices = read_gradebook(tmp_path / "in.csv", title).filled(marks)
        assert (tmp_path / "in.csv").read_bytes() == sheet.encode(encoding)
        return copy.decode(encoding), notices

    return run


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Marks for week 7\n\n" + text + ",,,\n\n",
        lambda text: text.replace("Student,ID", "STUDENT, id "),
    ],
)
def test_one_column_is_filled_by_id_and_no_other_marks_are_copied(fill, saved):
    copy, notices = fill(saved(CANVAS.format("", "", "")), {A2: 12.5, A1: 0, B: None}, "lab 7")
    assert (copy, notices) == (saved(FILLED.format("0", "12.5", "")), [])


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
    assert copy == FILLED.format("9", "EX", "4")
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
    assert copy == FILLED.format("", "", "1")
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


def test_not_assigned_is_no_mark_and_stays(fill):
    sheet = "Student,ID,Lab (5)\nPoints Possible,,10\nA,101,{}\nB,103,N/A\n"
    copy, notices = fill(sheet.format(""), {A1: 3, B: 4})
    assert copy == sheet.format("3") and "keeps the N/A" in notices[0]


@pytest.mark.parametrize(
    ("cell", "maximum", "mark"),
    [
        ("2,000.00", 2000, "1500.5"),
        ("2.000,00", 2000, '"1500,5"'),
        ("2\xa0000,00", 2000, '"1500,5"'),
        ("2000", 2000, "1500.5"),
        ("2,000", None, "1500.5"),
    ],
)
def test_a_maximum_in_thousands_is_read_unless_it_is_ambiguous(fill, tmp_path, cell, maximum, mark):
    copy, _ = fill(f'Student,ID,Lab (5)\nPoints Possible,,"{cell}"\nA,101,\n', {A1: 1500.5})
    assert copy.endswith(f"A,101,{mark}\n")
    assert read_gradebook(tmp_path / "in.csv").maximum == maximum


@pytest.mark.parametrize(
    "header", ["Identifier,Full name,Status,Group,Grade,Maximum Grade", "ID,Name,S,Gruppe,Note,Max"]
)
def test_a_teams_mark_goes_to_its_members_and_not_to_the_student_with_its_number(fill, header):
    people = [(7, "Blue"), (8, "Red: R&D"), (9, "Red: R&D")]
    sheet = header + "".join(f"\nP {id_},Student {id_},-,{team},,5.00" for id_, team in people)
    copy, _ = fill(sheet, {Student("Red RD", "7", "Moodle"): 4})
    assert [line.split(",")[4] for line in copy.splitlines()[1:]] == ["", "4", "4"]


def test_a_team_is_refused_by_a_sheet_that_has_no_teams(fill):
    with pytest.raises(InputError, match="None of the 1 submissions"):
        fill(MOODLE.format(""), {Student("Team Red", "4711", "Moodle"): 4})


@pytest.mark.parametrize("header", ["Identifier,Full name,Grade,Scale", "ID,Name,Bewertung,Skala"])
def test_a_moodle_scale_is_refused(fill, header):
    with pytest.raises(InputError, match="graded on a scale"):
        fill(f'{header}\nParticipant 1,A,,"Fail\nPass"\n', {}, header.split(",")[2])
