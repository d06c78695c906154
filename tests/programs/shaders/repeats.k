# On a GPU each turn of these loops takes dispatches of its own.


kernel ordered(x: ... * N * int16) -> ... * N * int64:
    return argsort(x)


kernel levelled(x: ... * N * int32, turns: T * bool) -> ... * N * int32:
    y = copy(x)
    for t in range(T):
        if turns[t]:
            y[:] = (y * 3 - max(y)) ^ (y[::-1] + y[0])
    return y


# ordered agrees: outer=1 N=9001 seed=1
# levelled agrees: outer=2 N=30001 T=3 seed=1
