kernel f(level: ... * float32) -> ... * float32:
    return levle * 2
