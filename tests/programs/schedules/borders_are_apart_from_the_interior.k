kernel clamped(x: N * int32) -> N * int32:
    return [x[max(i - 1, 0)] - x[min(i + 2, N - 1)] for i in range(N)]  # plan: interior


kernel wrapped(x: N * int32, shift: int64) -> N * int32:
    return [x[(i + shift) % N] for i in range(N)]  # plan: interior


kernel padded(x: N * int32, w: K * int32) -> N * int64:
    return [sum(w[k] * x[i - k] if i - k >= 0 else int32(0) for k in range(K)) for i in range(N)]  # plan: interior


# clamped(int32[1, 2, 4, 8, 16]) -> int32[-3, -7, -14, -12, -8]
# clamped(int32[5]) -> int32[0]
# wrapped(int32[1, 2, 3, 4], 1) -> int32[2, 3, 4, 1]
# wrapped(int32[1, 2, 3, 4], -1) -> int32[4, 1, 2, 3]
# wrapped(int32[1, 2, 3, 4], 4611686018427387905) -> int32[2, 3, 4, 1]
# padded(int32[1, 2, 3, 4], int32[1, 10]) -> int64[1, 12, 23, 34]
# clamped agrees: N=75 seed=1
# padded agrees: N=75 K=5 seed=1
