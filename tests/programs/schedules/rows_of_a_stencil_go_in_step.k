kernel f(x: H * W * int32) -> (H - 2) * W * int32:
    return x[:-2] + x[1:-1] + x[2:]  # plan: in step; lanes; threads


# f(int32[[1], [2], [3], [4], [5], [6], [7]]) -> int32[[6], [9], [12], [15], [18]]
