kernel f(u: ... * H * W * float32, steps: int64) -> ... * H * W * float32:
    for _ in range(steps & 3):  # plan: lanes: 32
        u = u + roll(u, 1, 0) - roll(u, -1, 1)
    return u


# f(float32[[1, 2], [4, 8]], int64(1)) -> float32[[3, 9], [-3, 6]]
# f agrees: outer=2 H=3 W=45 seed=1
# f agrees: outer=1 H=2 W=70 seed=2
