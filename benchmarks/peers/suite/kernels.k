# The benchmark's kernels. Each is built alone, with the helpers and constants that it names.


kernel fma3(a: ... * float64, b: ... * float64, c: ... * float64) -> ... * float64:
    return a * b + c


kernel abs_reversed(x: ... * float64) -> ... * float64:
    """Timed on a view with a negative stride."""
    return abs(x)


kernel axpy(a: ... * float32, x: ... * float32, y: ... * float32) -> ... * float32:
    """Timed with a step of 0 for a."""
    return a * x + y


COEFFICIENTS = [0.07, -0.08, 0.09, -0.1, 0.11, -0.12, 0.14, -0.17, 0.2, -0.25, 0.33, -0.5, 1.0]


@contract
kernel poly12(x: ... * float32) -> ... * float32:
    p = COEFFICIENTS[0]
    for c in COEFFICIENTS[1:]:
        p = p * x + c
    return p


kernel swiglu(gate: ... * float32, x: ... * float32) -> ... * float32:
    return gate * x / (1 + exp(-gate))


RATE = 0.03
VOLATILITY = 0.25


def normal_cdf(x):
    return 0.5 + 0.5 * erf(x * sqrt(0.5))


kernel black_scholes(spot: ... * float64, strike: ... * float64, years: ... * float64) -> ... * float64:
    """The price of a European call."""
    spread = VOLATILITY * sqrt(years)
    d = (log(spot / strike) + (RATE + 0.5 * VOLATILITY**2) * years) / spread
    return spot * normal_cdf(d) - strike * exp(-RATE * years) * normal_cdf(d - spread)


kernel haversine(lat1: ... * float64, lon1: ... * float64, lat2: ... * float64, lon2: ... * float64) -> ... * float64:
    """Kilometres between two places given in radians."""
    h = sin(0.5 * (lat2 - lat1)) ** 2 + cos(lat1) * cos(lat2) * sin(0.5 * (lon2 - lon1)) ** 2
    return 12742 * asin(sqrt(h))


kernel mandelbrot(re: ... * float32, im: ... * float32) -> ... * int32:
    x, y = re, im
    count = int32(0)
    while count < 100 and x * x + y * y <= 4:
        x, y = x * x - y * y + re, 2 * x * y + im
        count += 1
    return count


kernel blend(front: ... * uint8, back: ... * uint8, alpha: ... * uint8) -> ... * uint8:
    a = uint16(alpha)
    return uint8((front * a + back * (255 - a) + 127) // 255)


kernel row_dot(a: ... * N * float32, b: ... * N * float32) -> ... * float32:
    return sum(a * b)


kernel softmax(x: ... * N * float32) -> ... * N * float32:
    e = exp(x - max(x))
    return e * (1 / sum(e))


kernel cross3(a: ... * 3 * float32, b: ... * 3 * float32) -> ... * 3 * float32:
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


kernel blur(image: H * W * float32) -> (H - 2) * (W - 2) * float32:
    across = image[:, :-2] + image[:, 1:-1] + image[:, 2:]
    return (across[:-2] + across[1:-1] + across[2:]) * (1 / 9)


kernel ewma(x: ... * N * float64, alpha: float64) -> ... * N * float64:
    y = empty(N, float64)
    level = 0.0
    for i in range(N):
        level = alpha * x[i] + (1 - alpha) * level
        y[i] = level
    return y
