# Batcher's bitonic sort, on a table with a column in each lane. The sorted order goes down each column in turn, so only
# six stages compare one lane with another. It does more comparisons than other sorts, but has no branch to mispredict.

COLUMNS = 8
# The rows that take all their stages while they are in the nearest cache.
NEAR_ROWS = 256


def sorted_by_network(x):
    """Columns that are to fall hold the complements of their keys, so that every comparison goes one way."""
    T, n = int64 if x.itemsize == 8 else int32, int64(len(x))
    # Signed integers are what every CPU can compare.
    sign = T(iinfo(T).min if x.dtype in (uint32, uint64) else 0)
    used = (n + 8 * COLUMNS - 1) // (8 * COLUMNS) * 8
    height = 1 << bit_length(uint64(used - 1))
    table = full((height, COLUMNS), iinfo(T).max, T)
    for row in range(n // COLUMNS):
        for j in range(COLUMNS):
            table[row, j] = T(x[row * COLUMNS + j]) ^ sign ^ -T(j & 1)
    for j in range(n % COLUMNS):
        table[n // COLUMNS, j] = T(x[n - 1 - j]) ^ sign ^ -T(j & 1)
    for first in range(0, used, 8):
        exchange(table, tuple(first + k for k in range(8)), sorting_of_eight())
    run = int64(16)
    while run <= height * COLUMNS:
        if run > height:
            used = height
            merge_across(table, run // height)
        merge_down(table, used, run)
        run *= 2
    # In every other column, the filling stood for the least key.
    keys, skipped = empty_like(x), height * COLUMNS // 2 - n // 2
    for first in range(0, height, NEAR_ROWS):
        for j in range(COLUMNS):
            top = j * height - skipped
            for row in range(max(first, -top), min(first + NEAR_ROWS, height, n - top)):
                keys[top + row] = x.dtype(table[row, j] ^ sign)
    return keys


def merge_down(table, used, run):
    """The stages within columns that make sorted runs of this length, three at a time. The first compares each row
    with its mirror image, unless the run is longer than a column. So the rows that are not used stay as they are."""
    for first in range(0, used, NEAR_ROWS):
        span = minimum(run, len(table))
        while span > 1:
            gap = maximum(span >> 3, 1)
            end = minimum(first + NEAR_ROWS, used) if first & (span - 1) == 0 else first
            blocks = (end - first + 8 * gap - 1) >> (bit_length(uint64(gap)) + 2)
            if span == run:
                merge_blocks(table, int64(first), blocks, gap, True)
            elif gap > 1:
                merge_blocks(table, int64(first), blocks, gap, False)
            else:
                merge_blocks(table, int64(first), blocks, 1, False)
            # Doing a stage again changes nothing, and the power of 8 below leaves no loop of 2 or 4 turns.
            span = 1 << ((bit_length(uint64(span)) - 2) // 3 * 3)


def merge_blocks(table, first, count, gap, is_mirrored):
    pairs = merging_of_eight()
    pairs = tuple((k, 7 - k) for k in range(4)) + pairs[4:] if is_mirrored else pairs
    for block in range(count):
        for i in range(gap):
            low, high = int64(i), gap - 1 - int64(i) if is_mirrored else int64(i)
            exchange(
                table, tuple(first + (8 * int64(block) + k) * gap + (low if k < 4 else high) for k in range(8)), pairs
            )


def merge_across(table, width):
    """The stages between columns that start a merge of this many."""
    count = min(len(table), NEAR_ROWS)
    near, columns = empty((count + 2) * COLUMNS, table.dtype), table.dtype(arange(COLUMNS))
    for first in range(0, len(table), NEAR_ROWS):
        gap = width >> 1
        turns = -table.dtype((columns & table.dtype(gap) != 0) != (columns & table.dtype(width) != 0))
        while gap > 0:
            is_upper = columns & table.dtype(gap) != 0
            for row in range(count):
                for j in range(COLUMNS):
                    near[(row + 1) * COLUMNS + j] = table[first + row, j] ^ turns[j]
            for row in range(count):
                for j in range(COLUMNS):
                    at = (row + 1) * COLUMNS + j
                    lesser, greater = minimum(near[at], near[at + gap]), maximum(near[at], near[at - gap])
                    table[first + row, j] = where(is_upper[j], greater, lesser)
            turns[...], gap = 0, gap >> 1


def exchange(table, rows, pairs):
    """Takes some rows through a network."""
    for j in range(COLUMNS):
        for row, key in zip(rows, through(pairs, tuple(table[row, j] for row in rows))):
            table[row, j] = key


def through(pairs, keys):
    if not pairs:
        return keys
    a, b = pairs[0]
    return through(pairs[1:], replaced(replaced(keys, a, minimum(keys[a], keys[b])), b, maximum(keys[a], keys[b])))


def merging_of_eight():
    return tuple((k, k + gap) for gap in (4, 2, 1) for k in range(8) if not k & gap)


def sorting_of_eight():
    return merging_of_eight() + ((2, 4), (3, 5), (1, 4), (3, 6), (1, 2), (3, 4), (5, 6))
