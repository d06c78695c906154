kernel f(flags: ... * int16, table: N * int64) -> (... * int64, ... * int64):
    """With one table for all positions, the index is the same in every iteration. The assert keeps it in the loop."""
    assert flags != 7, "seven"
    at = prod(table)
    turns = 2
    while turns > 0 and table[0]:
        turns -= 1
    return turns, table[at]  # raises


# f(int16[1, 2], int64[1, 1]) -> int64[0, 0], int64[1, 1]
# f(int16[1, 2], int64[1000000, 1000000]) -> Index: index 1000000000000 is out of bounds
