"""A table that generalises: state aggregation.

With a thousand states, an entry for each is slow to learn. So let neighbours share one. The states
1 … size are cut, in order, into groups of `group_size`; the last group may be smaller.

    V(s) = the one number that is stored for the group of s    (example 9.1)

Writing to a state replaces its group's number. The learner never knows: it goes on reading and
writing `values[state]`.

>>> values = AggregatedValues(size=5, group_size=2)  # the groups are 1 2, 3 4, and 5
>>> values[3] = 0.5
>>> [float(values[state]) for state in range(1, 6)]
[0.0, 0.0, 0.5, 0.5, 0.0]

You pass when any table reads back what it should, without rlcore's StateAggregation. To check it,
and then to see whole groups move at once:

    rlcore check 9
    rlcore trace --values ex09_state_aggregation.py --set size=19
"""

from rlcore import ValueTable


class AggregatedValues(ValueTable):
    holds = "V"

    def __init__(self, size: int = 19, group_size: int = 5, initial: float = 0) -> None:
        """A new table, apart from all others, in which every state is worth `initial`."""
        # BEGIN SOLUTION
        self.group_size = group_size
        # The list is made here, not in the class's body, so that each table has its own. A numpy
        # array would need dtype=float, or an `initial` of 0 would make it one of integers.
        self.groups = [initial] * ((size - 1) // group_size + 1)
        # END SOLUTION

    def __getitem__(self, state: int) -> float:
        """The value of a state from 1 to size."""
        # BEGIN SOLUTION
        return self.groups[(state - 1) // self.group_size]
        # END SOLUTION

    def __setitem__(self, state: int, value: float) -> None:
        """Make `value`, which may be any float, the value of this state's whole group."""
        # BEGIN SOLUTION
        self.groups[(state - 1) // self.group_size] = value
        # END SOLUTION
