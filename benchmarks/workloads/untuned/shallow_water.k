# One Lax-Friedrichs step of the shallow-water equations, for the depth and both momenta inside a halo.
GRAVITY = 9.81


kernel shallow_water(state: 3 * H * W * float32, ratio: float32) -> 3 * (H - 2) * (W - 2) * float32:
    h, hu, hv = state[0], state[1], state[2]
    pressure = 0.5 * GRAVITY * h**2
    f = stack((hu, hu**2 / h + pressure, hu * hv / h))
    g = stack((hv, hu * hv / h, hv**2 / h + pressure))
    around = state[:, 1:-1, 2:] + state[:, 1:-1, :-2] + state[:, 2:, 1:-1] + state[:, :-2, 1:-1]
    return around / 4 - ratio / 2 * (f[:, 1:-1, 2:] - f[:, 1:-1, :-2] + g[:, 2:, 1:-1] - g[:, :-2, 1:-1])
