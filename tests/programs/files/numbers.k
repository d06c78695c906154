kernel f(x: ... * float64) -> (... * float64, ... * float64):
    return (x + 0xFF + 0o17 + 0b101 + 1_000,
        x + .5 + 5. + 1e3 \
            + 2_5.0E-2)

# f(float64[0]) -> float64[1275], float64[1005.75]
