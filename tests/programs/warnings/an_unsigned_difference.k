kernel f(x: N * float32, w: uint32) -> float32:
    return sum(x[max(i - w, 0)] for i in range(N))  # warning: wraps below zero


kernel g(x: N * float32, w: uint32) -> float32:
    return sum(x[max(i - int(w), 0)] for i in range(N))
