kernel step(w: N * float32, b: N * float32) -> (float32, N * float32, N * float32):
    return value_and_grad(lambda w, b: sum(w * b), argnums=(0, 1))(w, b)


# step(float32[1, 2], float32[3, 4]) -> float32(11), float32[3, 4], float32[1, 2]
