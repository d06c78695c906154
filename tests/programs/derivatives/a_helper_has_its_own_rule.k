def soft_rule(primals, tangents):
    return soft(*primals), tangents[0] / (1 + exp(-primals[0]))


soft = custom_jvp(lambda x: log(1 + exp(x)), soft_rule)
through = custom_jvp(floor, lambda primals, tangents: (floor(primals[0]), tangents[0]))
halved = custom_jvp(lambda x: bitcast(bitcast(x, int32) - 2**23, float32), lambda p, t: (halved(p[0]), t[0] / 2))


kernel slopes(x: ... * float32) -> (... * float32, ... * float32):
    return grad(soft)(x), abs(grad(grad(soft))(x))


kernel of_arrays(x: N * float32) -> (N * float32, N * float32):
    return grad(lambda x: sum(through(x) ** 2))(x), jvp(halved, (x,), (x,))[1]


# slopes(float32[0, 1000]) -> float32[0.5, 1], float32[0.25, 0]
# of_arrays(float32[1.5, 2.5]) -> float32[2, 4], float32[0.75, 1.25]
