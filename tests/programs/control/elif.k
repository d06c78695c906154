kernel f(x: ... * int32) -> ... * int32:
    if x < 0:
        y = -1
    elif x == 0:
        y = 10
    elif x < 5:
        y = x * 2
    else:
        y = x
    return y


# f(int32[-4, 0, 3, 9]) -> int32[-1, 10, 6, 9]
