def finish(x, mode="plain", limit=None, dtype=None):
    if mode not in ("plain", "double") and mode != "negate":
        raise ValueError("there is no mode " + mode)
    if mode == "double":
        x = x * 2
    elif mode in ["negate"]:
        x = -x
    if limit is not None:
        x = minimum(x, limit)
    return x if dtype is None else zeros(1, dtype or x.dtype)[0] + x


kernel f(x: ... * int32) -> (... * int32, ... * int32, ... * int64, ... * bool):
    return finish(x), finish(x, "double", limit=7), finish(x, "negate", dtype="int64"), x in (1, 2)


# f(int32[1, 5]) -> int32[1, 5], int32[2, 7], int64[-1, -5], bool[True, False]
