kernel f[T: float](table: 8 * 5 * T, at: N * uint8) -> N * T:
    return [(row[0] - row[1]) * (row[2] - row[3]) + row[4] for row in table[at & 7]]


# f agrees: N=45 seed=1
