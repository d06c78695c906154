# The magnetic field of a unit current along a path of straight wires, by the law of Biot and Savart.
kernel wire_field(point: ... * 3 * float64, path: S * 3 * float64) -> ... * 3 * float64:
    a, b = path[:-1] - point, path[1:] - point
    la, lb = linalg.norm(a, axis=1), linalg.norm(b, axis=1)
    weight = (la + lb) / (la * lb * (la * lb + sum(a * b, axis=1)))
    return 1e-7 * sum(cross(a, b) * weight[:, None], axis=0)
