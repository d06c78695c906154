# GPT-2. `x` has a row for each new token, and those are the last of the `P` tokens so far.

HEAD = 64


def normalised(x, gain, shift):
    centred = x - mean(x, -1, keepdims=True)
    return centred / sqrt(mean(centred * centred, -1, keepdims=True) + 1e-5) * gain + shift


def gelu(x):
    return x * expit(sqrt(8 / pi) * (x + 0.044715 * x**3))


kernel embed(word: ... * float32, place: ... * float32) -> ... * float32:
    return word + place


# embed(float32[3, 4], float32[10, 10]) -> float32[13, 14]


kernel attend(
    x: inout T * D * float32,
    cache: inout 2 * H * P * HEAD * float32,
    gain: D * float32,
    shift: D * float32,
    w_in: D * E * float32,
    b_in: E * float32,
    w_out: D * D * float32,
    b_out: D * float32,
):
    q, k, v = (normalised(x, gain, shift) @ w_in + b_in).reshape(T, 3, H, HEAD).transpose(1, 2, 0, 3)
    cache[0, :, P - T :], cache[1, :, P - T :] = k, v
    is_seen = arange(P) <= arange(T)[:, None] + (P - T)
    mixed = empty((T, D), float32)
    for h in range(H):
        scores = where(is_seen, q[h] @ cache[0, h].T / sqrt(HEAD), -inf)
        mixed[:, h * HEAD : (h + 1) * HEAD] = softmax(scores, -1) @ cache[1, h]
    x += mixed @ w_out + b_out


kernel feed_forward(
    x: inout T * D * float32,
    gain: D * float32,
    shift: D * float32,
    w_in: D * E * float32,
    b_in: E * float32,
    w_out: E * D * float32,
    b_out: D * float32,
):
    x += gelu(normalised(x, gain, shift) @ w_in + b_in) @ w_out + b_out


kernel next_token(x: T * D * float32, gain: D * float32, shift: D * float32, words: V * D * float32) -> int64:
    return argmax(words @ normalised(x[-1], gain, shift))
