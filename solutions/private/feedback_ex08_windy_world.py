HINTS = [
    "What must the world remember between one step and the next? When a move changes the column, "
    "whose wind blows: the old column's or the new one's?",
    "Keep the agent's cell in an attribute. Add the move and subtract wind[old column] from the "
    "row. Then clip the row to 0 ... rows - 1 and the column to 0 ... len(wind) - 1, and compare "
    "the result with the goal.",
    "In the book's world, going right from (3, 2) leads to (3, 3), since column 2 is calm. Going "
    "down from (6, 3) gives the row 6 + 1 - 1 = 6. Going right from (0, 6) gives the row -2, which "
    "is clipped, so it leads to (0, 7).",
]
