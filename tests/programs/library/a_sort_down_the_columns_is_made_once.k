# Each line is sorted once, into an array that is then read in the other order.


kernel f(x: M * N * int32) -> M * N * int32:
    return sort(x, axis=0)  # plan: stored whole


# f(int32[[3, 1], [2, 5], [9, 0]]) -> int32[[2, 0], [3, 1], [9, 5]]
