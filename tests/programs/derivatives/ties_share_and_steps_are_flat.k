kernel greatest(x: N * float32) -> (N * float32, float32):
    return grad(max)(x), jvp(max, (x,), (float32(arange(N)),))[1]


kernel rectified(x: ... * float32) -> (... * float32, ... * float32, ... * float32):
    return grad(lambda x: maximum(x, 0))(x), grad(abs)(x), grad(lambda x: clip(x, -1, 2))(x)


kernel steps(x: ... * float32) -> ... * float32:
    return grad(lambda x: floor(x) + float32(int32(x)) + sign(x) + float32(x > 1) + x // 2 + x % 2)(x)


kernel ordered(x: N * float32) -> N * float32:
    return grad(lambda x: sort(x) @ float32(arange(N)))(x)


kernel length(x: N * float32) -> N * float32:
    return grad(linalg.norm)(x)


# greatest(float32[1, 3, 2, 3]) -> float32[0, 0.5, 0, 0.5], float32(2)
# rectified(float32[-1, 0, 2, 3]) -> float32[0, 0.5, 1, 1], float32[-1, 0, 1, 1], float32[0.5, 1, 0.5, 0]
# steps(float32[1.5, -2.5]) -> float32[1, 1]
# ordered(float32[5, 1, 5, 0]) -> float32[2, 1, 3, 0]
# length(float32[0, 0]) -> float32[0, 0]
