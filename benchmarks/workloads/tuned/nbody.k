def pull(p, position, mass):
    d = position - p
    r2 = sum(d * d, axis=1) + 0.01
    return sum(d * (mass / (r2 * sqrt(r2)))[:, None], axis=0)


kernel nbody(position: N * 3 * float32, mass: N * float32) -> N * 3 * float32:
    return [pull(p, position, mass) for p in position]
