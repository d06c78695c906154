kernel sad(a: ... * 16 * 16 * uint8, b: 20 * 20 * uint8, i: ... * uint8) -> ... * int64:
    return sum(abs(int32(a) - b[i & 3 :][:16, 2:18]))  # plan: turned; narrow


# sad agrees: outer=5 seed=1
