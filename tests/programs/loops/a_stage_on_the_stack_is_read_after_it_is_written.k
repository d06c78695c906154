kernel f(x: ... * 70 * float32) -> ... * float32:
    e = sqrt(abs(x)) / (1 + sqrt(abs(x + 1))) / (x * x + 1)  # plan: stored whole
    return e[3] + sum(e) * max(e)


# f agrees: outer=3 seed=1  # CPU only: a GPU rounds in its own way
