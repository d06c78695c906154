@differentiable
kernel scaled[T: float](a: ... * T, x: ... * T) -> ... * T:
    return a * x * x


@differentiable
kernel layer(x: ... * D * float32, w: D * H * float32, gain: float32, first: int64) -> (... * H * float32, ... * int64):
    y = gain * (x @ w)
    return y, first + argmax(y)


@differentiable
kernel squares(x: ... * N * float32) -> ... * (N - 1) * float32:
    return x[1:] * x[:-1]


@differentiable(w)
kernel loss(w: N * float32, x: N * float32) -> float32:
    return sum((w * x) ** 2)


# scaled_jvp(float32(2), float32[1, 2], float32(1), float32[1, 0]) -> float32[5, 4]
# scaled_vjp(float32(2), float32[1, 2], float32[1, 10]) -> float32(41), float32[4, 80]
# scaled_vjp(float64[[1], [2]], float64[1, 2, 3], float64(1)) -> float64[[14], [14]], float64[6, 12, 18]
# scaled_vjp(float32(2), float32[], float32[]) -> float32(0), float32[]
# scaled_vjp(float32[1, 2], float32[1, 2, 3], float32(1)) -> Shape: do not broadcast
# layer_jvp(float32[[1, 2]], float32[[1], [3]], 2.0, 0, float32[[1, 0]], float32[[0], [1]], 1.0) -> float32[[13]]
# layer_vjp(float32[[1, 2], [3, 4]], float32[[1], [3]], 2.0, 0, float32[[1], [10]]) -> float32[[2, 6], [20, 60]], float32[[62], [84]], float32(157)
# squares_vjp(float32[[1, 2, 3]], float32[[1, 10]]) -> float32[[2, 31, 20]]
# loss_vjp(float32[1, 2], float32[3, 4], 1.0) -> float32[18, 64]
