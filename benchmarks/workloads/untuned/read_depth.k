# How many sequencing reads of good quality cover each base of a genome.
kernel read_depth(start: N * int32, length: N * int32, quality: N * uint8, bases: int64) -> (bases) * int32:
    good = quality >= 20
    change = zeros(bases + 1, int32)
    add.at(change, start[good], 1)
    add.at(change, (start + length)[good], -1)
    return cumsum(change[:-1], dtype=int32)
