kernel f(a: ... * int16, b: ... * int16) -> ... * int16:
    return a * b // 255  # warning: wrap
