# Whose float an item is cannot matter once it is cast, or once NumPy has had it.
kernel count(x: float32, k: int64) -> (int64, int64, int64):
    items = [x, 1.5]
    cast = int(items[k] > 0) + (items[k] > 1)
    return cast, (array(items)[k] > 0) + (items[k] > 1), (items[k] >= x) + (items[k] > 1)


# count(float32(1.25), 1) -> int64(2), int64(1), int64(1)
