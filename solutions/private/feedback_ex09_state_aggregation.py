from rlcore.grading import Mistake

HINTS = [
    "How many numbers does the table really store? Given a state, how can you find its group's "
    "place among them, bearing in mind that the states count from 1?",
    "A state's group is (state - 1) // group_size. Keep one float for each group in a list or a "
    "dict that __init__ makes. The highest group is that of the state `size`.",
    "With size = 7 and group_size = 3, the states 1 2 3 are group 0, 4 5 6 are group 1, and 7 is "
    "group 2. After values[6] = 0.25, values[4] is 0.25, and values[7] is still `initial`.",
]

MISTAKES = [
    Mistake("integer-table", edits={"] = value": "] = int(value)"}),
    Mistake("integer-table", edits={"] = value": "] = int(value)", "[initial]": "[int(initial)]"}),
    Mistake("integer-table", edits={"] = value": "] = type(self.groups[0])(value)"}),
    Mistake("aliased-table", edits={"self.groups = ": "type(self).groups = "}),
]
