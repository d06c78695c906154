# The price at which half of each row's volume has traded.
kernel weighted_median(price: ... * N * float32, volume: ... * N * int32) -> ... * float32:
    order = argsort(price)
    traded = cumsum(volume[order])
    return price[order[searchsorted(traded, (traded[-1] + 1) // 2)]]
