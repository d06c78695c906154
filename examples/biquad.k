kernel biquad[T: float](x: ... * N * T, b: 3 * T, a: 2 * T, state: inout ... * 2 * T) -> ... * N * T:
    """Filter each channel by (b[0] + b[1] / z + b[2] / z**2) / (1 + a[0] / z + a[1] / z**2).

    Start state at zero, and pass it again with each later block of the signal. This is the transposed direct form II,
    so state is the `zi` of SciPy's `lfilter`.
    """
    y = empty(N, T)
    near, far = state[0], state[1]
    for i in range(N):
        out = b[0] * x[i] + near
        near = b[1] * x[i] - a[0] * out + far
        far = b[2] * x[i] - a[1] * out
        y[i] = out
    state[0] = near
    state[1] = far
    return y


# The tests make these calls. The results are SciPy's.
# biquad(float32[[1, 0, 0], [4, 4, 4]], float32[0.25, 0.5, 0.25], float32[-0.5, 0.25], float32[[0, 0], [0, 0]]) -> float32[[0.25, 0.625, 0.5], [1, 3.5, 5.5]], float32[[0.09375, -0.125], [4.875, -0.375]]
# biquad(float32[[0, 0], [4, -8]], float32[0.25, 0.5, 0.25], float32[-0.5, 0.25], float32[[0.09375, -0.125], [4.875, -0.375]]) -> float32[[0.09375, -0.078125], [5.875, 2.5625]], float32[[-0.0625, 0.01953125], [-3.1875, -2.640625]]
