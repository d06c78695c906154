# Without AVX, a comparison that reads its operand from memory faults unless the address is aligned.
kernel f(x: ... * N * float32, k: float32) -> ... * N * bool:
    return x != k


kernel g(x: ... * N * float64, k: float64) -> (... * N * bool, ... * N * bool):
    return k < x, x[::-1] == k


# f agrees: outer=3 N=35 seed=1
# g agrees: outer=3 N=35 seed=1
