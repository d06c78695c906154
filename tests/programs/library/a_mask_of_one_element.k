# The branch that fills an array of one element also gives the count, so it is no stage.


kernel f(x: 1 * float32) -> float32:
    return sum(x[x > 0])


# f(float32[2]) -> float32(2)
# f(float32[-2]) -> float32(0)
