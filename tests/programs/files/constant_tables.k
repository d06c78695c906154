GRID = [[1, 2, 3], [40, 50, 60]]
WEIGHTS = [0.5, 0.25]


kernel f(i: ... * uint8, j: ... * int32) -> ... * float64:
    return GRID[i][j] * WEIGHTS[i] + GRID[1, 0] + len(GRID)  # raises


# f(uint8[0, 1], int32[2, 1]) -> float64[43.5, 54.5]
# f(uint8[0], int32[3]) -> Index
