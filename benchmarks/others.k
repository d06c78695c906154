# Kernels that the peer benchmark lacks, to see that its gains carry over. Time each with `kernelc bench`.


kernel matmul(a: M * K * float32, b: K * N * float32) -> M * N * float32:
    return a @ b


kernel matvec(a: M * K * float32, v: K * float32) -> M * float32:
    return a @ v


kernel distances(a: M * K * float32, b: N * K * float32) -> M * N * float32:
    return [[sqrt(sum((p - q) ** 2)) for q in b] for p in a]


kernel fir(x: N * float32, w: 16 * float32) -> (N - 15) * float32:
    return [dot(x[i : i + 16], w) for i in range(N - 15)]


kernel jacobi(u: M * N * float64) -> (M - 2) * (N - 2) * float64:
    return 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])


kernel max_pool(a: M * N * float32) -> (M // 2) * (N // 2) * float32:
    return [[max(a[2 * i : 2 * i + 2, 2 * j : 2 * j + 2]) for j in range(N // 2)] for i in range(M // 2)]


kernel column_means(a: M * N * float32) -> N * float32:
    return mean(a, axis=0)


kernel grey(rgb: ... * 3 * uint8) -> ... * uint8:
    return uint8((77 * uint16(rgb[0]) + 150 * uint16(rgb[1]) + 29 * uint16(rgb[2])) >> 8)


kernel gelu(x: ... * float32) -> ... * float32:
    return 0.5 * x * (1 + erf(x * sqrt(0.5)))


kernel complex_product(z: ... * complex64, w: ... * complex64) -> ... * complex64:
    return z * w


kernel half_sum(a: ... * float16, b: ... * float16) -> ... * float16:
    return a + b


kernel mix_bits(x: ... * uint64) -> ... * uint64:
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9
    return x ^ x >> 27


kernel running_total(x: ... * N * float32) -> ... * N * float32:
    return cumsum(x)
