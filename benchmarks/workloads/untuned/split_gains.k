# The gain of each binned feature's best split at a node of a gradient-boosted tree.
kernel split_gains(bins: N * F * uint8, gradients: N * float32, hessians: N * float32, penalty: float64) -> F * float64:
    g = zeros((F, 256))
    h = zeros((F, 256))
    for i in range(N):
        for f in range(F):
            g[f, bins[i, f]] += gradients[i]
            h[f, bins[i, f]] += hessians[i]
    g_left, h_left = cumsum(g, axis=1), cumsum(h, axis=1)
    g_all, h_all = g_left[:, -1][:, None], h_left[:, -1][:, None]
    gain = g_left**2 / (h_left + penalty) + (g_all - g_left) ** 2 / (h_all - h_left + penalty)
    return max(gain - g_all**2 / (h_all + penalty), axis=1) / 2
