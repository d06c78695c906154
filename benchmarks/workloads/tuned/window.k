HANN = [0.5 - 0.5 * cos(2 * pi * i / 1024) for i in range(1024)]


kernel window(x: ... * 1024 * float32) -> ... * 1024 * float32:
    return x * HANN
