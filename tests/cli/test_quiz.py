import re
from fractions import Fraction

import pytest
from click.testing import CliRunner

from rlcore.cli.main import cli

# V(3) moves toward 0.25·8 = 2 and to 5; V(4) toward 0.5 and to 4.25; V(5) toward 1 and to 4.5.
WHITEBOARD = "--set initial=8 --actions rrr"


def quiz(arguments, *answers):
    result = CliRunner().invoke(
        cli, ["quiz", *arguments.split()], "".join(f"{a}\n" for a in answers)
    )
    assert result.exit_code == 0, result.output
    return result.output


def test_right_answers_in_any_form_get_full_marks():
    page = quiz(WHITEBOARD, "3", "2", "5.0", "V(4)", "1/2", "4,25", "v[5]", "oops", "1", "9/2")
    assert page.endswith("Score: 9 of 9.\n") and page.count("not a number") == 1


def test_a_sum_is_worked_out_and_asking_for_help_costs_nothing():
    page = quiz(WHITEBOARD, "?", "c", "?", "0+0.5*0+0.5^2*8", "?", "8 + .5·(2 − 8)", "q")
    assert page.endswith("Score: 3 of 3.\n") and "new = old + α·(G − old)" in page


def test_the_working_comes_only_after_the_answers():
    before, after = quiz(WHITEBOARD, "3", "2", "5").split("What is its new value?")
    assert "G = R₁" not in before and "τ" not in before and "G = R₁ + γ·R₂  + γ²·V(E)" in after


def test_a_wrong_answer_is_told_which_mistake_it_is_consistent_with():
    page = quiz(WHITEBOARD, "5", "4", "6", "q")
    assert "τ = t − n + 1 = 1 − 2 + 1 = 0" in page
    assert "Consistent with bootstrap-discounted-once" in page
    assert "follows from your target" in page and "Score: 0 of 3." in page


def test_an_unknown_mistake_gets_no_name():
    assert "onsistent" not in quiz(WHITEBOARD, "3", "123", "456")


def test_a_quiz_that_is_left_early_counts_what_was_answered():
    assert quiz(WHITEBOARD, "3", "").endswith("Score: 1 of 2.\n")


@pytest.mark.parametrize("seed", range(8))
def test_a_sheet_alone_is_enough_to_work_out_its_key_by_hand(seed, tmp_path):
    quiz(f"--seed {seed} --worksheet {tmp_path / 'w.txt'}")
    sheet, key = (
        (tmp_path / name).read_text(encoding="utf-8").replace("−", "-")
        for name in ("w.txt", "w-key.txt")
    )
    V = {state: Fraction(x) for state, x in re.findall(r"V\((\w)\) = (\S+)", sheet)} | {"end": 0}
    S = re.search(r"state +(.*)", sheet)[1].split()
    R = list(map(Fraction, re.search(r"then reward(.*)", sheet)[1].split()))
    answers = re.findall(r"^\d +(\d) +V\((\w)\) +(\S+) +(\S+)$", key, re.MULTILINE)
    assert len(answers) == len(R) == 5 and "G = " not in sheet
    for tau, answer in enumerate(answers):
        h = min(tau + 2, 5)
        G = sum(r / 2**k for k, r in enumerate([*R[tau:h], Fraction(V[S[h]])]))
        V[S[tau]] += (G - V[S[tau]]) / 2
        assert (*answer[:2], *map(Fraction, answer[2:])) == (str(tau), S[tau], G, V[S[tau]])
        assert (100 * V[S[tau]]).denominator == 1


def test_each_seed_has_its_own_sheet_and_always_the_same(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def sheet(seed):
        quiz(f"--worksheet --seed {seed}")
        page = (tmp_path / f"worksheet-{seed}.html").read_text(encoding="utf-8")
        return page[page.index("The table") :]

    assert len({sheet(seed) for seed in (0, 1, 2, 3, 0)}) == 4
    assert (tmp_path / "worksheet-3-key.html").exists()


def test_an_off_policy_question_gives_both_policies():
    page = quiz("--estimator tree-backup")
    assert "π(left) = " in page and re.search(r"b\((left|right)\) = 0.5", page)


def test_a_wrong_answer_about_a_students_own_estimator_is_just_wrong(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import rlcore\nclass Mine(rlcore.NStepTD):\n"
        "    def estimate(self, w, V): return w.rewards[0] * ord(w.states[0])",
        encoding="utf-8",
    )
    assert "Score: 1 of 3" in quiz(f"--estimator {tmp_path / 'mine.py'}", "C", "99", "99")
