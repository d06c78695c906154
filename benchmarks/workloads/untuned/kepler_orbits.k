# Where each asteroid is at a time, from its six orbital elements. Distances are in AU and times in days.
kernel kepler_orbits(elements: ... * 6 * float64, time: float64) -> ... * 3 * float64:
    axis, ecc, tilt, node, perihelion, start = elements
    anomaly = start + 0.01720209895 * time / (axis * sqrt(axis))
    eccentric = anomaly + ecc * sin(anomaly)
    for _ in range(4):
        eccentric -= (eccentric - ecc * sin(eccentric) - anomaly) / (1 - ecc * cos(eccentric))
    p, q = axis * (cos(eccentric) - ecc), axis * sqrt(1 - ecc**2) * sin(eccentric)
    x, y = p * cos(perihelion) - q * sin(perihelion), p * sin(perihelion) + q * cos(perihelion)
    flat = y * cos(tilt)
    return array([x * cos(node) - flat * sin(node), x * sin(node) + flat * cos(node), y * sin(tilt)])
