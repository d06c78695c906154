# The force on each node of a mesh of springs.
kernel spring_forces(
    x: N * 3 * float64, edges: E * 2 * int32, rest: E * float64, stiffness: float64
) -> N * 3 * float64:
    force = zeros((N, 3))
    for k in range(E):
        i, j = edges[k]
        d = x[j] - x[i]
        length = linalg.norm(d)
        pull = stiffness * (length - rest[k]) / length * d
        force[i] += pull
        force[j] -= pull
    return force
