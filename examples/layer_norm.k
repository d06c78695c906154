EPSILON = 1e-5


kernel layer_norm[T: float](x: ... * N * T, gain: N * T, bias: N * T) -> ... * N * T:
    """Give each row a mean of 0 and a variance of 1, then scale and shift each column."""
    centred = x - mean(x)
    scale = 1 / sqrt(mean(centred**2) + EPSILON)
    return centred * scale * gain + bias


# The tests make these calls. The results are NumPy's.
# layer_norm(float32[[1, 2, 6], [5, 5, 5]], float32[1, 2, 0.5], float32[0, -1, 3]) ~> float32[[-0.9258191, -1.9258192, 3.6943643], [0, -1, 3]]
# layer_norm(float64[1000000001, 1000000002, 1000000006], float64[1, 1, 1], float64[0, 0, 0]) ~> float64[-0.9258191078240388, -0.4629095539120194, 1.3887286617360581]
