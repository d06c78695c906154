# The Lennard-Jones force on each atom in a periodic box, from its list of neighbours.
kernel lennard_jones(
    x: N * 3 * float64, neighbours: N * K * int32, counts: N * int32, box: float64, cutoff: float64
) -> N * 3 * float64:
    force = zeros((N, 3))
    for i in range(N):
        for j in neighbours[i, : counts[i]]:
            d = x[i] - x[j]
            d -= box * rint(d / box)
            r2 = dot(d, d)
            if r2 < cutoff**2:
                inverse6 = 1 / r2**3
                force[i] += 24 * inverse6 * (2 * inverse6 - 1) / r2 * d
    return force
