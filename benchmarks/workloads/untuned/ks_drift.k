# The two-sample Kolmogorov-Smirnov statistic of each feature, between a reference sample and a recent one.
kernel ks_drift(reference: ... * N * float32, recent: ... * M * float32) -> ... * float64:
    a, b = sort(reference), sort(recent)
    both = concatenate((a, b))
    return max(abs(searchsorted(a, both, side="right") / N - searchsorted(b, both, side="right") / M))
