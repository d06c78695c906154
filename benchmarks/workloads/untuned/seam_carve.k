# The column, in each row, of the vertical seam with the least gradient energy.
kernel seam_carve(image: H * W * float32) -> H * int64:
    p = pad(image, 1, mode="edge")
    energy = abs(p[1:-1, 2:] - p[1:-1, :-2]) + abs(p[2:, 1:-1] - p[:-2, 1:-1])
    cost = full((H, W + 2), inf, float32)
    cost[0, 1:-1] = energy[0]
    for i in range(1, H):
        above = cost[i - 1]
        cost[i, 1:-1] = energy[i] + minimum(minimum(above[:-2], above[1:-1]), above[2:])
    seam = empty(H, int64)
    seam[-1] = argmin(cost[-1, 1:-1])
    for i in range(H - 2, -1, -1):
        j = seam[i + 1]
        seam[i] = j - 1 + argmin(cost[i, j : j + 3])
    return seam
