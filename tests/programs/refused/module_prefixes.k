kernel f(x: ... * float32) -> ... * float32:
    return np.exp(x)  # error: exp

kernel g(x: ... * float32) -> ... * float32:
    return x * math.pi  # error: pi
