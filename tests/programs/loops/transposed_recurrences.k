kernel f[T: float | int32](x: ... * N * T, y: ... * N * T) -> (... * N * T, ... * T):  # plan: outer positions at a time
    out = empty(N, T)
    level = T(0)
    for i in range(N):  # plan: transposes
        level = x[i] - level if y[i] > 0 else level
        out[i] = level
    return out, level


# f agrees: outer=37 N=11 seed=1
# f agrees: outer=16 N=1 seed=2
