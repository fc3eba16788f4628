"""Each check returns what the answer did, which is compared with what the solution did."""

from rlcore.grading import check


def some_values(rng, size):
    values = [rng.randint(-9, 9) / 2 for _ in range(size + 1)]
    return {"values": values}


def some_values_and_a_temperature(rng, size):
    return {**some_values(rng, size), "temperature": rng.choice([0.25, 0.5, 2.0, 4.0])}


@check(points=2, cases=[{"values": [0.0, 1.0]}, {"values": [2.0, -1.0, 0.5]}], draw=some_values)
def test_better_actions_are_likelier(answer, values):
    return answer.softmax(values, 1.0)


@check(
    points=2,
    cases=[{"values": [0.0, 1.0], "temperature": 2.0}],
    draw=some_values_and_a_temperature,
)
def test_temperature_evens_out_the_choice(answer, values, temperature):
    return answer.softmax(values, temperature)
