# Sorting and selecting. Floats are ordered as integers, whose comparisons are quicker and have no NaN.

# Insertion is quickest up to this length.
FEW_KEYS = 16
# Comparing every pair of keys is quickest for a row of up to this size.
COUNTED_BYTES = 1024
# The counts for a digit of this many bits, and a line of the cache for each, stay near the core.
DIGIT_BITS = 11


def sorted_row(x):
    """Ascending, with -0.0 before 0.0 and NaN last."""
    return from_keys(sorted_in_pieces(as_keys(x), False) if in_shader() else sorted_keys(as_keys(x)), x.dtype)


def as_keys(x):
    return rank_of_float(as_float(x)) if is_inexact(x) else uint8(x) if x.dtype == bool_ else x


def from_keys(keys, dtype):
    return dtype(float_of_rank(keys) if is_inexact(dtype(0)) else keys)


def rank_of_float(x):
    """An unsigned integer that grows with x. Negative infinity has 0, so the negative NaNs wrap round to the top."""
    bits, sign = to_bits(x), to_bits(x.dtype(-0.0))
    return where(bits >= sign, ~bits, bits | sign) - ~to_bits(x.dtype(-inf))


def float_of_rank(rank):
    T = from_bits(rank).dtype
    ordered, sign = rank + ~to_bits(T(-inf)), to_bits(T(-0.0))
    return from_bits(where(ordered >= sign, ordered ^ sign, ~ordered))


def sorted_keys(x):
    if len(x) <= 2 * FEW_KEYS:
        keys = copy(x)
        sort_few(keys)
        return keys
    return sorted_by_network(x) if x.itemsize >= 4 else sorted_or_order(x, False)


def stable_order(line):
    order = (sorted_in_pieces if in_shader() else sorted_or_order)(as_keys(line), True)
    # This shape is known without sorting, as it must be where there are no lines.
    return tabulate(order[at] for at in line.shape)


def sorted_or_order(x, gives_order):
    is_short = len(x) <= COUNTED_BYTES // max(x.itemsize, 4)
    return sorted_by_counting(x, gives_order) if is_short else sorted_by_digits(x, gives_order)


def sort_few(keys):
    """Insertion that goes all the way, which costs less than a branch that cannot be foreseen."""
    for i in range(1, len(keys)):
        key = keys[i]
        for j in range(i):
            keys[j], key = minimum(keys[j], key), maximum(keys[j], key)
        keys[i] = key


def sorted_by_counting(x, gives_order):
    """A key's place is the number of smaller ones, and of equal ones before it. Lanes count the first kind."""
    n, T = len(x), int64 if x.itemsize == 8 else int32
    keys = empty((n + 7) & -8, T)
    keys[:n] = T(x) ^ iinfo(T).min if x.dtype in (uint32, uint64) else T(x)
    smaller, taken = empty_like(keys), empty_like(keys)
    for i in range(len(keys)):
        count = T(0)
        for j in range(n):
            count += T(keys[j] < keys[i])
        smaller[i], taken[i] = count, 0
    results = empty(n, int64 if gives_order else x.dtype)
    for i in range(n):
        place = int64(smaller[i])
        results[place + taken[place]] = i if gives_order else x[i]
        taken[place] += 1
    return results


def sorted_by_digits(x, gives_order):
    """A stable radix sort. Three digits tell most keys apart, so those of 64 bits are sorted by the three that lead.
    Long runs that agree in them wait for a turn of their own, and insertion does the rest."""
    n, is_wide = int64(len(x)), x.itemsize == 8
    keys, spare = copy(x), empty_like(x)
    order, spare_order = (arange(n), empty(n, int64)) if gives_order else (None, None)
    parts = empty((n // FEW_KEYS + 1, 2), int64) if is_wide else None
    start, end, waiting = int64(0), n, int64(0)
    while True:
        least, most = keys[start], keys[start]
        for key in keys[start:end]:
            least, most = minimum(least, key), maximum(most, key)
        leading = lambda key, shift: raw_shift_right(uint64(key) - uint64(least), uint64(shift))
        top, most_bits = bit_length(leading(most, 0)), minimum(bit_length(uint64(end - start)), DIGIT_BITS)
        bottom = maximum(top - 3 * most_bits, 0) if is_wide else 0
        turns = (top - bottom + most_bits - 1) // most_bits
        bits = (top - bottom + turns - 1) // turns
        for turn in range(turns):
            digit = lambda key: int64(leading(key, bottom + turn * bits)) & ((1 << bits) - 1)
            distribute(keys, order, spare, spare_order, start, end, digit, 1 << bits)
            keys, spare, order, spare_order = spare, keys, spare_order, order
        if not is_wide:
            return order if gives_order else keys
        if turns & 1 and end - start < n:
            keys, spare, order, spare_order = spare, keys, spare_order, order
            for i in range(start, end):
                keys[i] = spare[i]
                if gives_order:
                    order[i] = spare_order[i]
        while bottom > 0 and start + FEW_KEYS < end:
            stop, shared = start + FEW_KEYS, leading(keys[start], bottom)
            while stop < end and leading(keys[stop], bottom) == shared:
                stop += 1
            parts[waiting, 0], parts[waiting, 1] = start, stop
            start, waiting = stop, waiting + int64(stop > start + FEW_KEYS)
        if waiting == 0:
            sort_by_insertion(keys, order)
            return order if gives_order else keys
        waiting -= 1
        start, end = parts[waiting, 0], parts[waiting, 1]


def bit_length(word):
    for shift in (1, 2, 4, 8, 16, 32):
        word |= word >> shift
    return int64(bitwise_count(word))


def distribute(keys, order, new_keys, new_order, start, end, digit, radix):
    """One pass of a radix sort. Some CPUs start no load before they know where all earlier stores go, so each batch of
    keys does its loads first."""
    places, total = zeros(radix, int64), start

    def count(batch):
        for k in tuple(digit(keys[i]) for i in batch):
            places[k] += 1

    def move(batch):
        own, origins = tuple(keys[i] for i in batch), tuple(None if order is None else order[i] for i in batch)
        targets = ()
        for key in own:
            targets += (places[digit(key)],)
            places[digit(key)] = targets[-1] + 1
        for place, key, origin in zip(targets, own, origins):
            new_keys[place] = key
            if order is not None:
                new_order[place] = origin

    in_batches(count, start, end)
    for k in range(radix):
        places[k], total = total, total + places[k]
    in_batches(move, start, end)


def in_batches(work, start, end):
    batches = (end - start) >> 2
    for batch in range(batches):
        work(tuple(start + 4 * batch + k for k in range(4)))
    for i in range(start + 4 * batches, end):
        work((i,))


def sort_by_insertion(keys, order):
    for i in range(1, len(keys)):
        key, place = keys[i], int64(i)
        if key < keys[i - 1]:
            origin = None if order is None else order[i]
            while place > 0 and key < keys[place - 1]:
                keys[place] = keys[place - 1]
                if order is not None:
                    order[place] = order[place - 1]
                place -= 1
            keys[place] = key
            if order is not None:
                order[place] = origin


def at_rank(line, rank):
    """The element that sorting would put at an index, and the next if there is one. Each round keeps the keys on one
    side of a pivot. One that kept most of them is followed by one that halves their range, so no input takes long."""
    keys, rank, count = array(as_keys(line)), int64(rank), int64(len(line))
    following, before = keys.dtype(iinfo(keys).max), 2 * count
    while len(line) > FEW_KEYS and count > FEW_KEYS // 2:
        a, b, c = keys[count >> 2], keys[count >> 1], keys[count - (count >> 2)]
        pivot, left = maximum(minimum(a, b), minimum(maximum(a, b), c)), keys[:count]
        if count > before - (before >> 5):
            least, most = amin(left), amax(left)
            pivot = amin(where(left >= (least & most) + ((least ^ most) >> 1), left, most))
        below, up_to, before, count = sum(left < pivot), sum(left <= pivot), count, int64(0)
        if rank < below:
            following = pivot
            for key in left:
                keys[count] = key
                count += int64(key < pivot)
        elif rank >= up_to:
            rank -= up_to
            for key in left:
                keys[count] = key
                count += int64(key > pivot)
        else:
            following = pivot if rank + 1 < up_to else amin(where(left > pivot, left, following))
            keys[0], rank, count = pivot, int64(0), int64(1)
    sort_few(keys[:count])
    return from_keys(keys[rank], line.dtype), from_keys(keys[rank + 1] if rank + 1 < count else following, line.dtype)
