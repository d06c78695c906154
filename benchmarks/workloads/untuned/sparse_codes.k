# Sparse codes of signals over a dictionary, by FISTA.
kernel sparse_codes(
    signals: N * D * float32, atoms: K * D * float32, step: float32, penalty: float32, rounds: int64
) -> N * K * float32:
    codes = zeros((N, K), float32)
    ahead = zeros((N, K), float32)
    for k in range(rounds):
        moved = ahead - step * ((ahead @ atoms - signals) @ atoms.T)
        shrunk = moved - clip(moved, -step * penalty, step * penalty)
        ahead = shrunk + k / (k + 3) * (shrunk - codes)
        codes = shrunk
    return codes
