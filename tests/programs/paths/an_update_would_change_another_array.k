kernel input(x: N * float32, c: bool) -> N * float32:
    total = x if c else 0
    total += 1  # error: not made here
    return total


kernel alias(x: K * N * float32) -> N * float32:
    total, last = 0, 0
    for row in x:
        last = total
        total += row
    return last  # error: written through another name
