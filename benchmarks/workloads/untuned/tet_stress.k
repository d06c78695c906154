# The von Mises stress in each neo-Hookean tetrahedron, from its corners and the inverse of its edges at rest.
kernel tet_stress(
    corners: ... * 4 * 3 * float64, rest: ... * 3 * 3 * float64, mu: float64, lam: float64
) -> ... * float64:
    f = (corners[1:] - corners[0]).T @ rest
    volume = dot(f[0], cross(f[1], f[2]))
    stress = (mu * (f @ f.T - eye(3)) + lam * log(volume) * eye(3)) / volume
    shear = stress - trace(stress) / 3 * eye(3)
    return sqrt(1.5 * sum(shear**2))
