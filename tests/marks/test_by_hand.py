import pytest

from rlcore.classroom.intake.platforms import Student
from rlcore.classroom.marks.by_hand import Sheet
from rlcore.errors import InputError

A1, A2 = Student("a", "1", "Canvas"), Student("a", "2", "Canvas")
B, NUMBERED, FORMULA = Student("Student É"), Student("007"), Student("=1")
HEADER = "student,exercise,points,comment\n"


@pytest.fixture
def read(tmp_path):
    def run(text, encoding="utf-8"):
        (tmp_path / "by-hand.csv").write_bytes(text.encode(encoding))
        sheet = Sheet.read(tmp_path / "by-hand.csv")
        rows = sheet.marks([A1, A2, B, NUMBERED, FORMULA], {"why": 3, "ex1": 10}, ["ex2"])
        return {key: (row.points, row.comment) for key, row in rows.items()}

    return run


@pytest.mark.parametrize(
    "text",
    [
        HEADER + 'a (2),why,2.5,"Good, but short"\n',
        HEADER + "2, WHY, 2.50, Good, but short\n,,,\n\nnobody,why,,\na (1),ex2,1,\n",
        "\ufeffStudent;Exercise;Points;Comment\r\na (2);why;2,5;Good, but short\r\n",
        "Week 7\n\ncomment\tpoints\tmarker\texercise\tstudent\nGood, but short\t2.5\tx\twhy\t2.0",
        HEADER + "a (2),why,,\n" + HEADER + "a (2),why,2.5,\na (2),why,,Good, but short\n",
    ],
)
def test_the_sheet_is_read_as_people_and_spreadsheets_save_it(read, text):
    assert read(text) == {(A2, "why"): (2.5, "Good, but short")}


def test_a_name_is_known_after_a_spreadsheet_has_had_it(read):
    found = read(HEADER + "student\xa0e\u0301,why,0\n7,why,1\n'=1,why,2\n")
    assert {who: points for (who, _), (points, _) in found.items()} == {
        B: 0,
        NUMBERED: 1,
        FORMULA: 2,
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Studnet É,why,1,", "line 2: there is no student 'Studnet É'. Did you mean 'Student É'"),
        ("a,why,1,", r"could be a \(1\) or a \(2\)"),
        ("1,whi,,Nice", "no exercise 'whi'. Did you mean 'why'"),
        ("1,why,3.5,", "3.5 points is more than the 3"),
        *((f"1,why,{x},", "not a number of points") for x in ("-1", "nan", "2/3", "2-Jan")),
        ("1,why,2,5,Good", "is that 2.5 points"),
        ("1,why,2,5, good", "is that 2.5 points"),
        ("1,why,1,\n1,why,2,", "line 3: line 2 gives the same answer other points"),
        ('1,why,1,"Good\na (2),why,2,', "line 2 on: a quotation mark is not closed"),
        ('1,why,1,"Good\na (2),why,2', "line 2 on: a quotation mark is not closed"),
    ],
)
def test_a_wrong_row_is_named(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(HEADER + rows)


def test_another_encoding_or_missing_titles_are_refused_with_the_remedy(read):
    with pytest.raises(InputError, match='line 2 shows. Save it as "CSV UTF-8"'):
        read(HEADER + "1,why,1,Très bien", "cp1252")
    with pytest.raises(InputError, match="needs a row with the titles"):
        read("student,exercise,mark\n")


def test_new_rows_follow_the_instructors_own_layout(tmp_path):
    saved = b"\xef\xbb\xbfexercise;student;comment;points\r\nwhy;b;;1"
    (tmp_path / "a.csv").write_bytes(saved)
    assert Sheet.read(tmp_path / "a.csv").blank_rows([(A1, "why")]) == "why;a (1);;\r\n"
