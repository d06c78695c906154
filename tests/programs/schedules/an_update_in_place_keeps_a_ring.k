kernel relax(start: M * N * float64, steps: int64) -> M * N * float64:
    u = copy(start)
    for step in range(steps):
        u[1:-1, 1:-1] = u[2:, 1:-1] + u[:-2, 1:-1] - u[1:-1, 2:]  # plan: ring of 2 rows
    return u


# relax(float64[[1, 2, 3], [4, 5, 6], [7, 8, 9], [1, 1, 1]], 2) -> float64[[1, 2, 3], [4, -7, 6], [7, -4, 9], [1, 1, 1]]


kernel shift(start: M * N * int32) -> M * N * int32:
    u = copy(start)
    u[2:] = u[:-2] + u[1:-1]  # plan: ring of 4 rows
    return u


# shift agrees: M=300 N=5 seed=1
