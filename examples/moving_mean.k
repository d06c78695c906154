def mean_skipping_nan(values):
    present = ~isnan(values)
    return sum(where(present, values, 0)) / int(sum(present))


kernel moving_mean[T: float](x: ... * N * T, window: int64) -> ... * (N - window + 1) * T:
    """The mean of each run of `window` values, skipping NaN. A run with nothing else gives NaN.

    Each run is added up afresh, so an infinity or a huge value affects only the runs that hold it.
    """
    assert window > 0, "the window must be positive"  # raises
    return [mean_skipping_nan(x[i : i + window]) for i in range(N - window + 1)]


# The tests make these calls. The results are NumPy's.
# moving_mean(float32[1, 2, nan, 6, nan, nan, nan, 8], 3) -> float32[1.5, 4, 6, 6, nan, 8]
# moving_mean(float64[[inf, 1, 2, 4], [1e+300, 1, nan, 3]], 2) -> float64[[inf, 1.5, 3], [5e+299, 1, 3]]
# moving_mean(float64[1, 2], 0) -> Assertion: positive
