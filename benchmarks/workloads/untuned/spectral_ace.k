# The adaptive coherence estimator: how like a target each pixel of a hyperspectral image is, after whitening.
kernel spectral_ace(pixels: N * B * uint16, target: B * float64) -> N * float64:
    x = pixels.astype(float64)
    centre = x.mean(axis=0)
    x = x - centre
    precision = linalg.inv(x.T @ x / (N - 1))
    t = target - centre
    direction = precision @ t
    return (x @ direction) ** 2 / (sum((x @ precision) * x, axis=1) * (t @ direction))
