kernel add(a: ... * float32, b: ... * float32) -> ... * float32:
    return a + b


kernel swiglu(gate: ... * float32, up: ... * float32) -> ... * float32:
    return gate / (1 + exp(-gate)) * up


kernel scale_halves(x: ... * float16) -> ... * float16:
    return 0.5 * x


kernel softmax(x: ... * N * float32) -> ... * N * float32:
    e = exp(x - max(x))
    return e / sum(e)
