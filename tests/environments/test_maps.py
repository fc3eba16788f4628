import pytest

from rlcore import GridWorld, InputError
from rlcore.loading import load

CLEAN = "S.#G\n.MP.\nC...\nstep = -0.5\nslip = 0.25\nG = 10\nM = floor -3\nwind = 0 0 0 1\n"


def model(env):
    return env.start, {(s, a): env.transitions(s, a) for s in env.states() for a in env.actions(s)}


def separated(separator):
    lines = CLEAN.splitlines()
    return "\n".join([*(separator.join(row) for row in lines[:3]), *lines[3:]])


def test_each_symbol_has_its_kind_and_reward():
    tiles = GridWorld(CLEAN).tiles.values()
    assert {tile.symbol: (tile.kind, tile.reward) for tile in tiles if tile.kind != "wall"} == {
        "S": ("floor", -0.5),
        ".": ("floor", -0.5),
        "M": ("floor", -3),
        "G": ("goal", 10),
        "P": ("pit", -1),
        "C": ("cliff", -100),
    }


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        "\n\n" + CLEAN.replace("\n", "\n \n"),
        CLEAN.replace("\n", " \t\n  "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.lower(),
        CLEAN.upper(),
        CLEAN.replace(" = ", ":"),
        CLEAN.replace("-", "−").replace("0.25", "1/4"),
        "// Week 3: S to G\n" + CLEAN.replace("\n", "  // a note\n"),
        CLEAN[15:] + CLEAN[:15],
        *map(separated, [" ", "\t", ",", ", ", ";", "\xa0"]),
    ],
)
def test_a_map_as_people_save_it_gives_the_same_world(typed, tmp_path):
    path = tmp_path / "map.txt"
    path.write_bytes(typed.encode())
    assert model(load("environment", str(path))) == model(GridWorld(CLEAN))


@pytest.mark.parametrize(
    "text, message",
    [
        ("S..\n\n..\n..G", "line 3: this row has 2 cell.*line 1 has 3"),
        ("S.\n...\n..G", "line 1: this row has 2 cell"),
        ("\n...\n..G", "line 2: .* no start"),
        ("S..", "line 1: .* no goal"),
        ("S.G\n.S.", "line 2: a second start; the first is on line 1"),
        ("S#.\n##G", r"line 2: the goal at \(1, 2\) cannot be reached"),
        ("SPG", "line 1: the goal .* cannot be reached"),
        ("SCG", "line 1: the goal .* cannot be reached"),
        ("S..\n..G\nwind = 1 1 1", "line 2: the goal .* cannot be reached"),
        ("S?G", r"line 1: unknown symbol '\?'"),
        ("# My maze\nSG", "line 1: unknown symbol 'M'.*title or comment with //"),
        ("S  .\n.  G", "line 1: .* a gap is not a cell"),
        ("#S G#", "line 1: .* a gap is not a cell"),
        (",S,G\n,.,.", "line 1: .* a gap is not a cell"),
        ("SG\nslipp = 0.1", "line 2: unknown setting 'slipp'. Did you mean 'slip'"),
        ("SG\nslip = 20", "line 2: slip is a probability"),
        ("SG\nslip = 0,2", "line 2: expected one number.*'0,2'"),
        ("SG\nstep = nan", "line 2: expected one number"),
        ("SG\nG = 1/0", "line 2: expected one number"),
        ("SG\nG = 1\ng = 2", "line 3: 'G' was already set on line 2"),
        ("SGX\nX = 5", "line 2: say what 'X' is"),
        ("SG\nS = pit", "line 2: S is the start"),
        ("SG\n# = -1", "line 2: a wall is never entered"),
        ("SG\nwind = 1", "line 2: wind needs a whole number for each of the 2 columns"),
        ("SG\nwind = 0 0.5", "line 2: wind needs a whole number"),
        ("step = 1", "has no rows"),
        (["S.G"], "this is a list"),
        pytest.param("\n" * 6_000_000, "far too long", id="too long"),
        pytest.param("SG" + "." * 250_000, "more than the 250,000 cells", id="too large"),
    ],
)
def test_a_faulty_map_gets_its_line_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        GridWorld(text)


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    path = tmp_path / "map.txt"
    with pytest.raises(InputError, match="Cannot read the map .*map.txt"):
        load("environment", str(path))
    path.write_text("S.G", encoding="utf-16")
    with pytest.raises(InputError, match="map.txt is not UTF-8"):
        load("environment", str(path))
    path.write_text("S.G\n.", encoding="utf-8")
    with pytest.raises(InputError, match="map.txt, line 2"):
        load("environment", str(path))


@pytest.mark.parametrize(
    "text",
    ["a.G\na = start", "2,0,3\n2 = start\n0 = floor\n3 = goal", "S.G\nS = start", "SFG"],
)
def test_a_map_may_name_its_own_start(text):
    assert model(GridWorld(text)) == model(GridWorld("S.G"))


def test_with_another_start_s_may_mean_something_else():
    env = GridWorld("SaG\na = start\nS = pit -7")
    assert (env.start, env.tiles[0, 0].kind, env.tiles[0, 0].reward) == ((0, 1), "pit", -7)
    with pytest.raises(InputError, match="a second start"):
        GridWorld("SaG\na = start")
    with pytest.raises(InputError, match="no start. Mark a cell with A"):
        GridWorld("..G\na = start")


@pytest.mark.parametrize(
    "settings, frozen, hole",
    [
        ("", ("floor", -2), ("pit", 0)),
        ("H = -5", ("floor", -2), ("pit", -5)),
        ("H = pit\nF = goal", ("goal", 1), ("pit", -1)),  # as release 0.1.0 read them
    ],
)
def test_frozen_lakes_letters_hold_unless_the_map_says_otherwise(settings, frozen, hole):
    tiles = GridWorld(f"FSG\nH..\nstep = -2\n{settings}").tiles
    assert [(tiles[r, 0].kind, tiles[r, 0].reward) for r in (0, 1)] == [frozen, hole]
