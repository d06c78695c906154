def filtered(image, w):
    features = zeros((image.shape[0] - 1, image.shape[1] - 1, w.shape[2]), float32)
    for i in range(2):
        features += image[i : i + image.shape[0] - 1, 1:] @ w[i]
    return features


kernel by_filter(image: H * W * C * float32, w: 2 * C * K * float32) -> 2 * C * K * float32:
    return grad(lambda w: sum(filtered(image, w) ** 2))(w)


# by_filter(float32[[[-1, 1], [3, 0], [2, -1], [1, 3]], [[0, 2], [-1, 1], [3, 0], [2, -1]], [[1, 3], [0, 2], [-1, 1], [3, 0]]], float32[[[1, 2], [0, -1]], [[3, 1], [-2, 1]]]) -> float32[[[92, 138], [0, -34]], [[176, 72], [-46, 20]]]
