# Projects 3D Gaussians to the screen, and gives the three terms of each one's inverse 2D covariance.
kernel splat_conics(
    centre: ... * 3 * float32, scale: ... * 3 * float32, turn: ... * 4 * float32, view: 3 * 4 * float32, focal: float32
) -> ... * 3 * float32:
    w, x, y, z = turn / linalg.norm(turn)
    rotation = array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
            [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
            [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
        ]
    )
    p = view[:, :3] @ centre + view[:, 3]
    jacobian = focal / p[2] * array([[1, 0, -p[0] / p[2]], [0, 1, -p[1] / p[2]]], float32)
    m = jacobian @ view[:, :3] @ (rotation * scale)
    covariance = m @ m.T
    a, b, c = covariance[0, 0] + 0.3, covariance[0, 1], covariance[1, 1] + 0.3
    return array([c, -b, a]) / (a * c - b * b)
