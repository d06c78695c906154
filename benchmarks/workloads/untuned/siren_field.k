# A signed distance field held in a small network with sine activations.
kernel siren_field(
    points: N * 3 * float32,
    first: 3 * H * float32,
    hidden: L * H * H * float32,
    bias: L * H * float32,
    last: H * float32,
) -> N * float32:
    h = sin(30 * (points @ first))
    for layer in range(L):
        h = sin(h @ hidden[layer] + bias[layer])
    return h @ last
