# One step of a periodic D2Q9 lattice Boltzmann fluid: collide, then stream.
CX = [0, 1, 0, -1, 0, 1, -1, -1, 1]
CY = [0, 0, 1, 0, -1, 1, 1, -1, -1]
WEIGHTS = float32([4 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 9, 1 / 36, 1 / 36, 1 / 36, 1 / 36])


kernel lattice_flow(f: 9 * H * W * float32, omega: float32) -> 9 * H * W * float32:
    rho = sum(f, axis=0)
    ux = (f[1] + f[5] + f[8] - f[3] - f[6] - f[7]) / rho
    uy = (f[2] + f[5] + f[6] - f[4] - f[7] - f[8]) / rho
    out = empty_like(f)
    for q in range(9):
        cu = CX[q] * ux + CY[q] * uy
        balance = WEIGHTS[q] * rho * (1 + 3 * cu + 4.5 * cu**2 - 1.5 * (ux**2 + uy**2))
        out[q] = roll(f[q] + omega * (balance - f[q]), (CY[q], CX[q]), axis=(0, 1))
    return out
