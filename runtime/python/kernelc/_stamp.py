"""Tells one build of a library from another, as `compiler/src/package/stamp.rs` does."""

import json
import os
from contextlib import suppress

MARKER = b"\xffkernelc stamp "


def refuse_mixed_builds(manifest_path: str, manifest: str) -> None:
    """Raise ValueError if an object or a library beside a manifest is of another build."""
    stamp = json.loads(manifest).get("stamp")
    folder, name = os.path.split(manifest_path.removesuffix(".json"))
    shared = "dylib" if os.uname().sysname == "Darwin" else "so"
    for binary in (f"{name}.o", f"lib{name}.a", f"lib{name}.{shared}"):
        with suppress(FileNotFoundError), open(os.path.join(folder, binary), "rb") as file:
            if not _is_on(stamp, file.read()):
                raise ValueError(f"it and {binary} are of different builds; run `kernelc build` again")


def _is_on(stamp: object, binary: bytes) -> bool:
    """A manifest without a stamp goes with binaries that have none."""
    return MARKER not in binary if stamp is None else MARKER + str(stamp).encode() in binary
