kernel tallies[T: int8 | uint16 | int64 | float32](a: ... * T, b: ... * T) -> ... * T:
    total = a
    for i in range(5):
        if (total > b) & (a != i):
            total -= b
        elif a < b:
            total = a + total
    return total


# tallies agrees: outer=200 seed=3
