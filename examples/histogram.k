kernel histogram[T: float](x: ... * N * T, low: T, high: T, bins: int64) -> ... * (bins) * int64:
    """Count each row's values in equal bins from low to high, which is in the last. Others, and NaN, are ignored."""
    assert 0 < (high - low) * int(bins) < inf, "there must be a finite range and at least one bin"  # raises
    counts = zeros(bins, int64)
    for value in x:
        if low <= value <= high:
            # Dividing last keeps whole numbers on the right side of a bin's edge.
            at = int((value - low) * int(bins) / (high - low))
            counts[min(at, bins - 1)] += 1
    return counts


# The tests make these calls. The results are NumPy's.
# histogram(float32[-1, 0, 0.5, 1, 2.5, 3.75, 4, 4.5, nan], 0, 4, 4) -> int64[2, 1, 1, 2]
# histogram(float64[[-1, -0.5, 1], [0.25, inf, 0]], -1, 1, 2) -> int64[[2, 1], [0, 2]]
# histogram(float64[1], 1, 1, 4) -> Assertion: range
# histogram(float64[1], 0, inf, 4) -> Assertion: range
