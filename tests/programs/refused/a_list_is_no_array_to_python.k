kernel scaled(x: float32) -> 2 * float32:
    return [1.0, 2.0] * 2.5  # error: only by an integer


kernel scaled_by_numpys(x: float32) -> 2 * float32:
    return x * [x, x]  # error: only by an integer


kernel shifted(x: float32) -> 2 * float32:
    return [x, x] - 1  # error: `-` does not work on each item


kernel negated(x: float32) -> 2 * float32:
    return -[x, x]  # error: `-` does not work on each item


kernel compared(x: float32) -> 2 * bool:
    return [x, x] == 1  # error: never equal


kernel updated(x: float32) -> 2 * float32:
    v = [x, x]
    v /= x  # error: does not update a list
    return v


kernel cleared(x: float32) -> 3 * float32:
    v = [x, x, x]
    v[1:] = 0  # error: a slice of a list
    return v


kernel popped(x: float32) -> float32:
    v = [x, x]
    return 1 + v.pop()  # error: in a statement of its own
