# Red-black over-relaxation of Poisson's equation in a box, with fixed walls.
kernel red_black(
    start: D * H * W * float64, source: D * H * W * float64, omega: float64, sweeps: int64
) -> D * H * W * float64:
    u = start.copy()
    for _ in range(sweeps):
        for colour in range(2):
            for i in range(1, D - 1):
                for j in range(1, H - 1):
                    for k in range(1 + (i + j + colour) % 2, W - 1, 2):
                        around = u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k]
                        around += u[i, j, k - 1] + u[i, j, k + 1]
                        u[i, j, k] = (1 - omega) * u[i, j, k] + omega / 6 * (around - source[i, j, k])
    return u
