# Smooths an image while keeping the edges of a guide, with 5 x 5 windows.
def box(x):
    return sliding_window_view(pad(x, 2, mode="edge"), (5, 5)).mean(axis=(2, 3))


kernel guided_filter(guide: H * W * float32, image: H * W * float32, eps: float32) -> H * W * float32:
    mean_guide = box(guide)
    mean_image = box(image)
    a = (box(guide * image) - mean_guide * mean_image) / (box(guide * guide) - mean_guide**2 + eps)
    b = mean_image - a * mean_guide
    return box(a) * guide + box(b)
