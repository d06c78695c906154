A = 1


def A(x):  # error: defined twice
    return x
