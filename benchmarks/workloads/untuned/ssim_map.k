def blur(x, w):
    h, n = x.shape
    down = sum([w[k] * x[k : h - 10 + k] for k in range(11)], axis=0)
    return sum([w[k] * down[:, k : n - 10 + k] for k in range(11)], axis=0)


# The structural similarity of two images in [0, 1], under a separable window.
kernel ssim_map(a: H * W * float32, b: H * W * float32, w: 11 * float32) -> (H - 10) * (W - 10) * float32:
    ma, mb = blur(a, w), blur(b, w)
    product, squares = ma * mb, ma * ma + mb * mb
    covariance = blur(a * b, w) - product
    variances = blur(a * a + b * b, w) - squares
    return (2 * product + 1e-4) * (2 * covariance + 9e-4) / ((squares + 1e-4) * (variances + 9e-4))
