kernel find(x: ... * N * int32, wanted: ... * int32) -> ... * int64:
    for i in range(N):
        if x[i] == wanted:
            at = i
            break
    else:
        at = -1
    return at


kernel halvings(x: ... * int32) -> ... * int32:
    for _ in range(2):
        while x > 1:
            if x % 2:
                break
            x //= 2
        else:
            return -1
        x += 1
    else:
        x *= 10
    return x


kernel converges(x: ... * int32) -> ... * int32:
    for _ in range(3):
        x //= 2
        if x == 0:
            break
    else:
        raise ValueError("no convergence")  # raises
    return x


# find(int32[4, 7, 7], int32[7, 4, 5]) -> int64[1, 0, -1]
# halvings(int32[8, 12, 5]) -> int32[-1, -1, 40]
# converges(int32[7, 1]) -> int32[0, 0]
# converges(int32[8]) -> Value: no convergence
