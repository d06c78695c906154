# Projects each row on to the probability simplex, by sorting it.
kernel sparsemax(z: ... * N * float32) -> ... * N * float32:
    ranked = sort(z)[::-1]
    excess = cumsum(ranked) - 1
    support = count_nonzero(ranked * arange(1, N + 1, dtype=float32) > excess)
    return maximum(z - excess[support - 1] / float32(support), 0)
