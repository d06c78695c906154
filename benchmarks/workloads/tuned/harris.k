def box(x):
    rows = x[:-2] + x[1:-1] + x[2:]
    return rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]


def sobel(x):
    d = x[:, 2:] - x[:, :-2]
    return d[:-2] + 2 * d[1:-1] + d[2:]


kernel harris(x: H * W * float32) -> (H - 4) * (W - 4) * float32:
    gx = sobel(x)
    gy = sobel(x.T).T
    xx, yy, xy = box(gx * gx), box(gy * gy), box(gx * gy)
    return xx * yy - xy * xy - 0.04 * (xx + yy) ** 2
