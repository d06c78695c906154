kernel g(least: ... * 3 * int8, x: N * int8, table: inout ... * 3 * int8) -> ... * int8:
    for a in range(2, -1, -1):
        for b in range(2, -1, -1):
            unused = [sum(table[k * 2] for k in range(N) if x[k - 1] >= least[b]) for i in range(N)]
    return -1


# g(int8[1, 2, 3], int8[], int8[1, 2, 3]) -> int8(-1), int8[1, 2, 3]
