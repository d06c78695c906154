kernel as_an_array(x: 2 * uint8) -> 2 * int64:
    return x * [x[0], 200]


kernel totals(x: N * int32) -> 2 * int64:
    sums = [0, 0]
    for v in x:
        sums[v & 1] += v
    return sums


kernel by_value(x: int8, k: int32) -> (int64, bool):
    items = [x, 1000]
    return int(items[k]) * 2, items[k] > 200


# as_an_array(uint8[200, 200]) -> int64[40000, 40000]
# totals(int32[1, 2, 3, 4]) -> int64[6, 4]
# by_value(int8(100), int32(0)) -> int64(200), bool(False)
# by_value(int8(100), int32(1)) -> int64(2000), bool(True)
