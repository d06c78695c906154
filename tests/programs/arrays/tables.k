GRID = [[1, 2, 3], [4, -5, 2**40]]
MIXED = [[True, 2], [0.5, -inf]]
ROW = [7, 8]
ROWS = [ROW, [9, 10], ROW]


kernel grid(i: ... * int8, j: ... * int8) -> (... * int64, ... * int64, ... * int64):
    return GRID[i][j], GRID[1][j], GRID[i, 1] + GRID[1][1]  # raises


kernel mixed(i: ... * int8) -> ... * float32:
    return MIXED[i >> 1][i & 1]


kernel rows(i: ... * int8, x: ... * int8) -> (... * int64, ... * int64):
    return ROWS[i][1], [[1, x], [3, 4], [x, 6]][i][0]


# grid(int8[0, 1], int8[2, 2]) -> int64[3, 1099511627776], int64[1099511627776, 1099511627776], int64[-3, -10]
# grid(int8[0], int8[3]) -> Index
# mixed(int8[0, 1, 2, 3]) -> float32[1, 2, 0.5, -inf]
# rows(int8[0, 1, 2], int8[5, 5, 5]) -> int64[8, 10, 8], int64[1, 3, 5]
