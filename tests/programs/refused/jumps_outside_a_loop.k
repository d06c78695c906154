kernel f(x: ... * int32) -> ... * int32:
    if x > 0:
        break  # error: loop
    return x


kernel g(x: ... * int32) -> ... * int32:
    if x > 0:
        continue  # error: loop
    return x
