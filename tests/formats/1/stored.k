kernel steps(x: ... * N * int32, gap: int32) -> ... * (N - gap) * int32:
    """Differences at a distance."""
    assert gap > 0, "the gap is not positive"
    return x[gap:] - x[:-gap]

kernel halve(x: inout ... * float32):
    x[...] = x / 2
