# The normalised cross-correlation of a template with each window of an image.
kernel template_match(image: H * W * float32, template: P * Q * float32) -> (H - P + 1) * (W - Q + 1) * float32:
    centred = template - mean(template)
    energy = sum(centred**2)

    def score(window):
        spread = sum(window**2) - sum(window) ** 2 / (P * Q)
        return sum(window * centred) / sqrt(spread * energy)

    return [[score(image[i : i + P, j : j + Q]) for j in range(W - Q + 1)] for i in range(H - P + 1)]
