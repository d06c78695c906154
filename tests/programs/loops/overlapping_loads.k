kernel taps[T: uint8 | int16 | float32 | float64](x: N * T) -> (N - 20) * T:
    return x[:-20] + x[1:-19] * x[4:-16] - x[7:-13] + x[16:-4] * x[15:-5] + x[20:]


# taps agrees: N=300 seed=1


kernel neighbours(u: H * W * float32) -> (H - 2) * (W - 2) * float32:
    return u[1:-1, 1:-1] - u[:-2, 1:-1] * u[2:, :-2] + u[1:-1, 2:] * u[1:-1, :-2]


# neighbours agrees: H=9 W=150 seed=2
