kernel f(x: M * N * int32) -> N * int32:
    return max(x, axis=0)  # plan: sweeps


kernel by_hand(x: M * N * int32) -> N * int32:
    totals = zeros(N, int32)
    for row in x:  # plan: sweeps
        totals += row
    return totals


# f(int32[[1, 5], [3, 4]]) -> int32[3, 5]
# by_hand(int32[[1, 5], [3, 4]]) -> int32[4, 9]
# by_hand agrees: M=35 N=300 seed=1
