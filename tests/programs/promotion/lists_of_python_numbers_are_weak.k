kernel f(x: ... * 2 * float32) -> ... * bool:
    return all(x * [0.1, 0.3] == x * float32([0.1, 0.3]))


# f(float32[[3, 7]]) -> bool[True]
