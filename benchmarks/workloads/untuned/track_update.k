# One step of a Kalman filter for each track, from a measured position. Gives the covariance, and the state below it.
kernel track_update(
    state: ... * 4 * float32,
    spread: ... * 4 * 4 * float32,
    seen: ... * 2 * float32,
    motion: 4 * 4 * float32,
    drift: 4 * 4 * float32,
    noise: 2 * 2 * float32,
) -> ... * 5 * 4 * float32:
    x = motion @ state
    p = motion @ spread @ motion.T + drift
    s = p[:2, :2] + noise
    inverse = array([[s[1, 1], -s[0, 1]], [-s[1, 0], s[0, 0]]]) / (s[0, 0] * s[1, 1] - s[0, 1] * s[1, 0])
    gain = p[:, :2] @ inverse
    return vstack((p - gain @ p[:2], x + gain @ (seen - x[:2])))
