# The sum inside `e` runs after that is made and before it is filled, so the last sum cannot share its loop.
kernel f(x: N * float64) -> (float64, N * float64):
    top = max(x)
    e = [sqrt(sqrt(x[i] / sum(x))) for i in range(N)]
    return sum(e * x) + max(e) + top, e[::-1]


# f(float64[0, 3, 0]) -> float64(7), float64[0, 1, 0]
# f agrees: N=100 seed=1
