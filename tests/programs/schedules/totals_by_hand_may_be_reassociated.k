# 2**24 swallows each 1 that is added to it alone.
BIG = 16777216.0


kernel in_order(x: N * float32) -> float32:
    total = float32(0)
    for i in range(N):
        total += x[i] * (BIG if i == 0 else 1.0)
    return total


# in_order(float32[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]) -> float32(16777216)


@reassociate
kernel in_stripes(x: N * float32) -> float32:
    total = float32(0)
    for i in range(N):  # plan: lanes
        total += x[i] * (BIG if i == 0 else 1.0)
    return total


# in_stripes(float32[1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]) -> float32(16777238)


@reassociate
kernel mean_of_positives(x: M * N * float64) -> float64:
    total, count = 0.0, 0
    for i in range(M):
        for j in range(N):  # plan: lanes
            if x[i, j] > 0:
                total = total + x[i, j] - 1
                count += 1
    return total / max(count, 1)


# mean_of_positives(float64[[1, -2, 3], [-4, 5, -6]]) -> float64(2)
# mean_of_positives agrees: M=40 N=70 seed=1


@contract
@reassociate
kernel product(a: M * K * int32, b: K * N * int32) -> M * N * float32:
    c = zeros((M, N), float32)
    for i in range(M):
        for j in range(N):
            for k in range(K):  # plan: tiles
                c[i, j] += float32(int8(a[i, k])) * float32(int8(b[k, j]))
    return c


# product agrees: M=20 K=30 N=40 seed=1
