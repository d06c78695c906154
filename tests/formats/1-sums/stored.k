@differentiable(a)
kernel scale(a: ... * float32, x: ... * float32) -> ... * float32:
    return a * x
