# Sorting. Floats are sorted as integers, whose comparisons are quicker and have no NaN.


def sorted_row(x):
    """Ascending, with -0.0 before 0.0 and NaN last."""
    if x.dtype == float32 or x.dtype == float64:
        return sorted_floats(x)
    elif x.dtype == float16 or x.dtype == bfloat16:
        return x.dtype(sorted_floats(float32(x)))
    else:
        return merge_sort(x)


def sorted_floats(x):
    return float_of_rank(merge_sort(rank_of_float(x)))


def rank_of_float(x):
    """An unsigned integer that grows with x. Negative infinity has 0, so the negative NaNs wrap round to the top."""
    bits, sign = to_bits(x), to_bits(x.dtype(-0.0))
    return where(bits >= sign, ~bits, bits | sign) - ~to_bits(x.dtype(-inf))


def float_of_rank(rank):
    T = from_bits(rank).dtype
    ordered, sign = rank + ~to_bits(T(-inf)), to_bits(T(-0.0))
    return from_bits(where(ordered >= sign, ordered ^ sign, ~ordered))


def merge_sort(x):
    """Each level merges pairs of runs into the other array. Run k of a level starts at `k * n >> level`, so no two differ
    by more than one element. That product could overflow, so its fraction is carried from each pair to the next."""
    # These integers are int64, since Python's would be checked for overflow.
    n = int64(len(x))
    runs = copy(x)
    merged = empty(n, x.dtype)
    level = int64(0)
    while 1 << level < n:
        level += 1
    while level > 0:
        start, fraction = int64(0), int64(0)
        for _ in range(1 << (level - 1)):
            middle = start + ((fraction + n) >> level)
            end = start + ((fraction + 2 * n) >> level)
            # The merge goes from both ends at once, and stops before either could use up a run.
            steps = min(middle - start, end - middle)
            left, right, last_left, last_right = start, middle, middle - 1, end - 1
            for i in range(steps):
                a, b = runs[left], runs[right]
                merged[start + i] = min(a, b)
                left, right = left + 1 - int(b < a), right + int(b < a)
                a, b = runs[last_left], runs[last_right]
                merged[end - 1 - i] = max(a, b)
                last_left, last_right = last_left - int(b < a), last_right - 1 + int(b < a)
            if (end - start) & 1:
                merged[start + steps] = runs[left if left <= last_left else right]
            start, fraction = end, (fraction + 2 * n) & ((1 << level) - 1)
        runs, merged = merged, runs
        level -= 1
    return runs
