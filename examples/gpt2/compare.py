"""Hold the C program's tokens to those of the same model in NumPy, and time both. It needs NumPy and safetensors."""

import argparse
import math
import subprocess
import sys
import time

import numpy as np
from safetensors.numpy import load_file

LAYERS, HEAD = 6, 64


class Model:
    def __init__(self, path: str) -> None:
        # These are aligned copies, since BLAS cannot take the file's own bytes.
        self.weights = {name.removeprefix("transformer."): array for name, array in load_file(path).items()}
        self.words, self.places = self.weights["wte.weight"], self.weights["wpe.weight"]
        self.cache = np.zeros((LAYERS, 2, self.places.shape[1] // HEAD, len(self.places), HEAD), np.float32)

    def normalised(self, x: np.ndarray, name: str) -> np.ndarray:
        x = x - x.mean(-1, keepdims=True)
        x /= np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5)
        return np.asarray(x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"])

    def linear(self, x: np.ndarray, name: str) -> np.ndarray:
        return np.asarray(x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"])

    def next_token(self, tokens: list[int], at: int) -> int:
        end = at + len(tokens)
        x, is_seen = self.words[tokens] + self.places[at:end], np.arange(end) <= np.arange(at, end)[:, None]
        for i, (keys, values) in enumerate(self.cache):
            mixed = self.linear(self.normalised(x, f"h.{i}.ln_1"), f"h.{i}.attn.c_attn")
            q, keys[:, at:end], values[:, at:end] = mixed.reshape(len(x), 3, -1, HEAD).transpose(1, 2, 0, 3)
            scores = np.where(is_seen, q @ keys[:, :end].mT / math.sqrt(HEAD), -np.inf)
            shares = np.exp(scores - scores.max(-1, keepdims=True))
            mixed = shares / shares.sum(-1, keepdims=True) @ values[:, :end]
            x += self.linear(mixed.swapaxes(0, 1).reshape(x.shape), f"h.{i}.attn.c_proj")
            h = self.linear(self.normalised(x, f"h.{i}.ln_2"), f"h.{i}.mlp.c_fc")
            h *= 0.5 + 0.5 * np.tanh(math.sqrt(2 / math.pi) * (h + 0.044715 * h * h * h))
            x += self.linear(h, f"h.{i}.mlp.c_proj")
        return int(np.argmax(self.words @ self.normalised(x[-1], "ln_f")))

    def continued(self, prompt: list[int], count: int) -> tuple[list[int], list[float]]:
        """The tokens that follow, and the seconds for the first and for each other."""
        start = time.perf_counter()
        tokens = [self.next_token(prompt, 0)]
        first = time.perf_counter()
        for at in range(len(prompt), len(prompt) + count - 1):
            tokens.append(self.next_token(tokens[-1:], at))
        return tokens, [first - start, (time.perf_counter() - first) / (count - 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("model", help="the path of model.safetensors")
    parser.add_argument("--prompt", type=int, default=128, help="the tokens in each random prompt")
    parser.add_argument("--count", type=int, default=8, help="the tokens to add, at least 2")
    parser.add_argument("--rounds", type=int, default=8)
    options = parser.parse_args()
    if options.count < 2 or options.prompt < 1 or options.rounds < 1:
        parser.error("it takes at least one round, one token of prompt and two to add")
    model, rng, times = Model(options.model), np.random.default_rng(0), []
    command = [options.program, options.model, str(options.count)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:
        assert program.stdin and program.stdout
        for _ in range(options.rounds):
            prompt = rng.integers(len(model.words), size=options.prompt).tolist()
            print(*prompt, file=program.stdin, flush=True)
            tokens, _, seconds = program.stdout.readline().partition("\t")
            if not tokens:
                sys.exit("the program gave no answer")
            wanted, numpys_seconds = model.continued(prompt, options.count)
            if list(map(int, tokens.split())) != wanted:
                sys.exit(f"the program gave {tokens}, but NumPy gives {wanted}")
            times.append([list(map(float, seconds.split())), numpys_seconds])
    print(f"all {options.rounds * options.count} tokens are NumPy's")
    for title, (ours, numpys) in zip(("the prompt", "each further token"), np.min(times, 0).T, strict=True):
        print(f"{title}: {ours * 1e3:.1f} ms, NumPy {numpys * 1e3:.1f} ms, {numpys / ours:.2f}x")


if __name__ == "__main__":
    main()
