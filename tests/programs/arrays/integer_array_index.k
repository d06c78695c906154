kernel f(table: M * float32, at: ... * N * uint8) -> ... * N * float32:
    return table[at]  # raises


# f(float32[0.5, 1.5, 2.5], uint8[[2, 2, 0, 1, 0]]) -> float32[[2.5, 2.5, 0.5, 1.5, 0.5]]
# f(float32[0.5], uint8[[0, 1]]) -> Index
