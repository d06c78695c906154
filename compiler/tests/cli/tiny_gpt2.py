"""Writes tiny.safetensors, a model of random weights that examples/gpt2 can run."""

import numpy as np
from safetensors.numpy import save_file

rng, width = np.random.default_rng(0), 128
shapes = {"wte.weight": (50, width), "wpe.weight": (40, width), "ln_f.weight": width, "ln_f.bias": width}
parts = {
    "ln_1": (1,),
    "ln_2": (1,),
    "attn.c_attn": (1, 3),
    "attn.c_proj": (1, 1),
    "mlp.c_fc": (1, 4),
    "mlp.c_proj": (4, 1),
}
for layer in range(6):
    for part, sizes in parts.items():
        shapes[f"h.{layer}.{part}.weight"] = [size * width for size in sizes]
        shapes[f"h.{layer}.{part}.bias"] = sizes[-1] * width
spread = {name: 0.02 if "bias" in name else 1 if "ln" in name or "wpe" in name else 0.1 for name in shapes}
save_file(
    {f"transformer.{name}": np.float32(rng.normal(0, spread[name], it)) for name, it in shapes.items()},
    "tiny.safetensors",
)
