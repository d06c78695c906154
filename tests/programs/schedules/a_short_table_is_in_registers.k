DIGITS = array([48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 97, 98, 99, 100, 101, 102, 33, 63, 250], uint8)  # plan: looks up
STEPS = array([-1, -1, 2, 4, 70000, 8, 16, 32, 64, 128])  # plan: looks up


kernel f(x: N * uint8, levels: 16 * float32, box: 64 * uint8) -> (N * uint8, N * int64, N * float32, N * uint8):
    digits = DIGITS[(x & 15) + 3]
    steps = STEPS[x % 10]
    chosen = levels[x >> 4]  # plan: looks up
    return digits, steps, chosen, box[x & 63]  # plan: looks up


# f agrees: N=300 seed=1
