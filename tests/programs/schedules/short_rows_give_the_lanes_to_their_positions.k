kernel f(x: ... * N * float32) -> ... * float32:  # plan: outer positions at a time, if the call suits
    return sum(exp(x))  # plan: lanes:


# f(float32[[0, 0, 0], [0, 0, 0]]) -> float32[3, 3]
