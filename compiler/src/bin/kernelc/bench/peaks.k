# What `bench` measures a machine's peaks with. Each is given zeros.


@contract
kernel arithmetic(x: ... * float32) -> ... * float32:
    a, b, c = x, x + x, x * x
    for _ in range(60):
        a, b, c = a * a + a, b * b + b, c * c + c
    return a + b + c


kernel divide[T: float32 | float64](x: ... * T) -> ... * T:
    y = x + 3
    return 2 / y + 5 / y + 7 / y + 11 / y


kernel move(x: ... * uint32) -> ... * uint32:
    return x


kernel read(x: N * uint32) -> uint32:
    return max(x)
