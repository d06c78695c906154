def solved_rule(primals, tangents):
    x = linalg.solve(*primals)
    return x, linalg.solve(primals[0], tangents[1] - tangents[0] @ x)


solved = custom_jvp(linalg.solve, solved_rule)
scaled = custom_jvp(multiply, lambda p, t: (p[0] * p[1], where(p[0] > 0, t[0] * p[1] + p[0] * t[1], 0)))


kernel beside_other_numbers(a: 2 * 2 * float32) -> 2 * float32:
    return jvp(lambda b: solved(a, b), (a[0],), (a[1],))[1]


kernel with_an_integer(x: float32, n: int8) -> float32:
    return grad(scaled)(x, n)


# beside_other_numbers(float32[[0, 2], [4, 0]]) -> float32[0, 2]
# with_an_integer(float32(4), int8(3)) -> float32(3)
