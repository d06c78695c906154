kernel f(x: ... * float64) -> ... * float64:  # plan: streams
    return -x


kernel g(x: ... * uint8) -> ... * 3 * float32:  # plan: streams
    return [x, 1, x]


# f agrees: outer=1048583 seed=1  # CPU only: it tests streaming stores
# g agrees: outer=701 seed=2
