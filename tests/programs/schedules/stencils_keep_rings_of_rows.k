kernel f(x: H * W * int32) -> (H - 2) * (W - 2) * int32:
    doubled = 2 * x  # plan: `doubled` (H * W * int32) is inlined
    across = doubled[:, :-2] // 3 + doubled[:, 1:-1] // 5 + doubled[:, 2:] // 7  # plan: ring of 4 rows
    return across[:-2] - across[1:-1] + across[2:]  # plan: threads; lanes


# f(int32[[3, 5, 7], [0, 0, 7], [6, 0, 0]]) -> int32[[8]]
# f agrees: H=140 W=21 seed=1
