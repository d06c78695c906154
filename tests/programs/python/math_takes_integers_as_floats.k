kernel f(x: ... * int8) -> ... * bool:
    return 2e43 < __math__.exp(x) < 3e43


# f(int8[100, 1]) -> bool[True, False]  # CPU only: it needs float64
