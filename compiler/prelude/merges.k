# The stable sort of shaders. Each piece of each level finds by bisection where its part of a merge starts, so the
# pieces can be made in any order. Positions are int32, which a GPU has.

PIECE_BITS = 3
PIECE = 8


def sorted_in_pieces(line, gives_order):
    """The integers in ascending order, or the positions that they came from."""
    n = len(line)
    shape = ((n + PIECE - 1) >> PIECE_BITS, PIECE)
    keys, other_keys = empty(shape, line.dtype), empty(shape, line.dtype)
    order, other_order = (empty(shape, int32), empty(shape, int32)) if gives_order else (None, None)
    # The last piece is filled with the greatest key, which stays behind any that equal it.
    greatest = True if line.dtype == bool_ else iinfo(line.dtype).max
    for p in range(len(keys)):
        own = tuple(line[p * PIECE + k] if p * PIECE + k < n else line.dtype(greatest) for k in range(PIECE))
        for k, key in enumerate(own):
            rank = int32(0)
            for j, other in enumerate(own):
                rank += int32(other <= key if j < k else other < key)
            keys[p, rank & (PIECE - 1)] = key
            if gives_order:
                order[p, rank & (PIECE - 1)] = int32(p * PIECE + k)
    width = int64(PIECE)
    while width < n:
        merge_level(keys, order, other_keys, other_order, int32(width))
        merge_level(other_keys, other_order, keys, order, int32(2 * width))
        width *= 4
    if gives_order:
        return tabulate(int64(of_pieces(order, at[0])) for at in line.shape)
    return tabulate(of_pieces(keys, at[0]) for at in line.shape)


def of_pieces(pieces, i):
    """Past the end it gives any element, so it needs no check."""
    return pieces[min(int64(uint32(int64(i)) >> PIECE_BITS), len(pieces) - 1), i & (PIECE - 1)]


def merge_level(keys, order, merged, merged_order, width):
    n = int32(len(keys) * PIECE)
    for p in range(len(merged)):
        first = int32(p * PIECE)
        start = first & -(2 * width)
        middle, end = minimum(start + width, n), minimum(start + 2 * width, n)
        # The two cursors add up to this once the elements before the piece have been taken.
        both = first + middle
        left, most = maximum(start, both - end), minimum(first, middle)
        while left < most:
            guess = (left + most) >> 1
            is_taken = of_pieces(keys, guess) <= of_pieces(keys, both - 1 - guess)
            left, most = where(is_taken, guess + 1, left), where(is_taken, most, guess)
        right = both - left
        a, b = of_pieces(keys, left), of_pieces(keys, right)
        for k in range(PIECE):
            takes_right = (left == middle) | (right < end) & (b < a)
            source = where(takes_right, right, left)
            merged[p, k] = where(takes_right, b, a)
            if order is not None:
                merged_order[p, k] = of_pieces(order, source)
            following = of_pieces(keys, source + 1)
            a, b = where(takes_right, a, following), where(takes_right, following, b)
            left, right = left + int32(~takes_right), right + int32(takes_right)
