kernel added(x: K * N * float32) -> N * float32:
    total = 0
    for row in x:
        total += row
    return total


kernel reduced(x: N * int32, n: int32) -> int64:
    total = 0
    for k in range(n):
        total = total + x * k
    return sum(total)


kernel indexed(x: N * int32, n: int32) -> int32:
    total = 0
    for k in range(n):
        total = total + x
    return total[-1]  # raises


kernel widening(x: N * uint8, w: int32, n: int32) -> int32:
    y = x
    for k in range(n):
        y = y + w
    return int32(~y[0])


# added(float32[[1, 2], [3, 4], [5, 6]]) -> float32[9.0, 12.0]
# reduced(int32[1, 2], int32(3)) -> int64(9)
# reduced(int32[1, 2], int32(0)) -> int64(0)
# indexed(int32[1, 2], int32(3)) -> int32(6)
# indexed(int32[1, 2], int32(0)) -> Value: needs an array
# widening(uint8[1, 2], int32(5), int32(0)) -> int32(254)
# widening(uint8[1, 2], int32(5), int32(2)) -> int32(-12)
