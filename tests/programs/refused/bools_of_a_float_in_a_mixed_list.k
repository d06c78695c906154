kernel written(x: float32, k: int64) -> int64:
    item = [x, 1.5][k]
    return (item > 0) + (item * 2 > 1)  # error: `+` of its comparison depends on which


kernel appended(x: float32, k: int64) -> int64:
    items = [0.0]
    items.append(x)
    return ~(items[k] > 0)  # error: `~` of its comparison depends on which


kernel carried(x: N * float32) -> int64:
    last = x[0]
    for item in [v if v > 0 else 0 for v in x]:
        last = item
    tests = [last > 0, last > 1]
    return tests[0] + (N > 1)  # error: `+` of its comparison depends on which


kernel stored_later(x: N * float64) -> int64:
    items, count = [0.0, 0.0], 0
    for v in x:
        count += (items[0] > 0) + (items[0] > 1)  # error: `+` of its comparison depends on which
        items[0] = v
    return count


kernel divided(x: uint32, k: int64) -> float64:
    ratio = 8 / [x, 6][k]
    return (ratio > 0) + (ratio > 1)  # error: `+` of its comparison depends on which
