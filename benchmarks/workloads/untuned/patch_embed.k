# The first layer of a vision transformer: cut into patches, project, and add positions.
kernel patch_embed(
    image: 3 * H * W * float32, w: D * 768 * float32, bias: D * float32, position: P * D * float32
) -> P * D * float32:
    patches = image.reshape(3, H // 16, 16, W // 16, 16).transpose(1, 3, 0, 2, 4).reshape(P, 768)
    return patches @ w.T + bias + position
