# Whose float an item is cannot matter once it is cast, or once NumPy has had it.
kernel count(x: float32, k: int64) -> (int64, int64, int64):
    items = [x, 1.5]
    cast = int(items[k] > 0) + (items[k] > 1)
    return cast, (array(items)[k] > 0) + (items[k] > 1), (items[k] >= x) + (items[k] > 1)


kernel root(x: float64, k: int64) -> float64:
    items = [-4.0, -4.0]
    items[0] = x
    return items[k] ** 0.5  # raises


# count(float32(1.25), 1) -> int64(2), int64(1), int64(1)
# root(9.0, 0) -> float64(3)
# root(9.0, 1) -> Value: a complex number
