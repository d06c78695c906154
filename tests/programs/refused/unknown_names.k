kernel f(value: ... * float32) -> ... * float32:
    return valeu  # error: `value`


kernel g(x: ... * float32) -> ... * float32:
    return sqrtt(x)  # error: `sqrt`
