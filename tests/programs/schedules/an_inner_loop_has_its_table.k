kernel f(x: N * float64, angles: K * float64) -> N * float64:
    out = zeros(N)
    for angle in angles:  # plan: tabulates
        out = maximum(out, 0) / 2 + x * (sqrt(1 + angle * angle) / 3 / (2 + abs(angle)))
    return out


# f(float64[6, -12], float64[0, 0]) -> float64[1.5, -2]
# f agrees: N=37 K=5 seed=1
