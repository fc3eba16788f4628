import pytest

import rlcore
from rlcore import InputError
from rlcore.loading import Recipe, check_settings, load

ONE = """
from rlcore import NStepTD, ReturnEstimator

Rewards = list[float]

class Mine(ReturnEstimator):
    learns = "V"
    def __init__(self, scale=1):
        self.scale = scale
    def estimate(self, window, values):
        return self.scale

if __name__ == "__main__":
    raise SystemExit("not when loaded")
"""
TWO = ONE + "class Other(Mine): pass\nbig = Mine(100)\ndef make(scale): return Mine(-scale)"


@pytest.fixture
def file(tmp_path):
    def write(text, name="my file.py"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize("text", [ONE, "\ufeff" + ONE.replace("\n", "\r\n")])
def test_a_file_gives_the_one_class_that_it_defines(file, text):
    assert load("estimator", file(text), scale=3, size=5).scale == 3


@pytest.mark.parametrize(("name", "scale"), [("Other", 3), ("big", 100), ("make", -3)])
def test_a_name_picks_a_class_an_instance_or_a_function(file, name, scale):
    assert load("estimator", f"{file(TWO)}:{name}", scale=3).scale == scale


@pytest.mark.parametrize(
    ("text", "suffix", "message"),
    [
        (TWO, "", r"several of ReturnEstimator: Mine, Other.*my file.py:Mine"),
        (TWO, ":Oter", "Did you mean 'Other'"),
        (TWO, ":make", "--set scale=VALUE"),
        (ONE + "x = 3", ":x", "must give an instance of ReturnEstimator"),
        ("from rlcore import NStepTD", "", "no subclass of ReturnEstimator"),
        (ONE.replace("def estimate", "def estimat"), "", "must define estimate"),
        (ONE.encode("utf-16"), "", "UTF-16"),
    ],
)
def test_a_file_that_gives_no_one_part_says_why(file, text, suffix, message):
    with pytest.raises(InputError, match=message):
        load("estimator", file(text) + suffix)


@pytest.mark.parametrize(
    ("spec", "message"), [("sarse", "Did you mean 'sarsa'"), ("absent.py", "Cannot read absent.py")]
)
def test_an_unknown_name_is_explained(spec, message):
    with pytest.raises(InputError, match=message):
        load("estimator", spec)


def test_a_constructor_that_asks_for_env_or_values_is_handed_it(file):
    policy = file(
        "import rlcore\n"
        "class Mine(rlcore.Greedy):\n"
        "    def __init__(self, values, env, epsilon): super().__init__(env, values)"
    )
    learner = Recipe(estimator="sarsa", policy=policy)()
    assert (learner.policy.env, learner.policy.values) == (learner.env, learner.values)


def test_the_estimator_decides_the_default_table_and_policy():
    td, sarsa = Recipe()(), Recipe(estimator="sarsa")()
    assert (type(td.values), type(td.policy)) == (rlcore.StateValues, rlcore.UniformPolicy)
    assert (type(sarsa.values), type(sarsa.policy)) == (rlcore.ActionValues, rlcore.EpsilonGreedy)


def test_a_setting_must_be_taken_by_some_part_of_some_recipe():
    td, q_sigma = (Recipe(estimator=name, settings={"sigma": 1}) for name in ("td", "q-sigma"))
    check_settings([td, q_sigma])
    with pytest.raises(InputError, match="No part of this run has a parameter 'sigma'"):
        check_settings([td])
