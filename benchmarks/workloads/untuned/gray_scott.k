# Steps the Gray-Scott reaction and diffusion of two chemicals on a periodic grid, and gives the second.
def laplacian(a):
    return roll(a, 1, 0) + roll(a, -1, 0) + roll(a, 1, 1) + roll(a, -1, 1) - 4 * a


kernel gray_scott(
    u: H * W * float32, v: H * W * float32, feed: float32, kill: float32, steps: int64
) -> H * W * float32:
    for _ in range(steps):
        reaction = u * v * v
        u = u + 0.16 * laplacian(u) - reaction + feed * (1 - u)
        v = v + 0.08 * laplacian(v) + reaction - (feed + kill) * v
    return v
