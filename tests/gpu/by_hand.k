kernel product(a: N * N * float32) -> N * N * float32:
    return a @ a


kernel softmax(x: ... * N * float32) -> ... * N * float32:
    e = exp(x - max(x))
    return e / sum(e)


kernel blur(image: H * W * float32) -> (H - 2) * (W - 2) * float32:
    across = image[:, :-2] + image[:, 1:-1] + image[:, 2:]
    return (across[:-2] + across[1:-1] + across[2:]) * (1 / 9)


kernel scan(x: N * uint32) -> N * uint32:
    return cumsum(x, dtype=uint32)


kernel ordered(x: N * uint32) -> N * uint32:
    return sort(x)
