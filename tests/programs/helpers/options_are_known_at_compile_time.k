def finish(x, mode):
    if mode == "double":
        return x * 2
    raise ValueError("there is no mode " + mode)  # error: there is no mode triple


kernel f(x: ... * int32) -> ... * int32:
    return finish(x, "triple")


kernel g(x: ... * int32) -> ... * int32:
    mode = "double" if x > 0 else None  # error: on one path
    return x


kernel h(x: ... * int32) -> ... * bool:
    return x is x  # error: `==`
