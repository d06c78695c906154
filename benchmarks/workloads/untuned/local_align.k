# The Smith-Waterman score of each read against a reference, with affine gaps.
MATCH = 2
MISMATCH = -3
OPEN = 5
EXTEND = 2


kernel local_align(read: ... * N * uint8, reference: M * uint8) -> ... * int16:
    score = zeros(M + 1, int16)
    down = zeros(M + 1, int16)
    best = int16(0)
    for i in range(N):
        corner, across = int16(0), int16(0)
        for j in range(1, M + 1):
            down[j] = max(int16(down[j] - EXTEND), int16(score[j] - OPEN))
            across = max(across - EXTEND, int16(score[j - 1] - OPEN))
            paired = corner + (MATCH if read[i] == reference[j - 1] else MISMATCH)
            corner = score[j]
            score[j] = max(paired, down[j], across, 0)
            best = max(best, score[j])
    return best
