"""Kernels from a source file or a built folder."""

import os
from collections.abc import Iterable
from typing import Any

from . import _fork
from ._call import callable_of
from ._code import Code
from ._errors import briefly
from ._kernel import Declared
from ._stamp import refuse_mixed_builds


class Library:
    """What `load` gives. Each kernel is an attribute, and `dir` lists them."""

    __module__ = "kernelc"

    def __init__(self, path: str, codes: dict[str, Code]) -> None:
        self.__path, self.__codes = path, codes

    def __getattr__(self, name: str) -> Any:
        if name not in self.__codes:
            raise AttributeError(f"{self.__path} has no kernel {name!r}; it has {', '.join(self.__codes) or 'none'}")
        return vars(self).setdefault(name, callable_of(Declared(self.__codes[name], name)))

    def __dir__(self) -> Iterable[str]:
        return self.__codes

    def __reduce__(self) -> tuple[Any, ...]:
        return Library, (self.__path, self.__codes)

    def __repr__(self) -> str:
        return f"<kernelc.Library {self.__path!r}: {', '.join(self.__codes)}>"


@briefly
def load(path: str | os.PathLike[str]) -> Library:
    """Load a `.k` file, which is compiled or found in the cache, or what `kernelc build` made: a folder, or one
    library's `.json` manifest in it.
    """
    path = os.fspath(path)
    os.stat(path)
    if os.path.isdir(path) or path.endswith(".json"):
        return Library(path, _built(path))
    if path.endswith(".py"):
        raise ValueError(f"{path} is a Python module: import it, or load the folder that `kernelc build` makes of it")
    if path.endswith((".o", ".a", ".so", ".dylib")):
        raise ValueError(f"{path} is only a part of what `kernelc build` made; load the folder that it is in")
    code = _fork.imported("._compile").compile_file(path)
    return Library(path, dict.fromkeys(code.kernels, code))


def _built(path: str) -> dict[str, Code]:
    manifests = [path]
    if os.path.isdir(path):
        # The folder may hold any other JSON too.
        names = os.listdir(path)
        paired = (name for name in sorted(names) if name.endswith(".json") and _object_path(name) in names)
        manifests = [os.path.join(path, name) for name in paired]
        if not manifests and any(name.endswith(".wasm") for name in names):
            raise ValueError(f"{path} was built for wasm32; load the source file, or build it without --target")
        if not manifests:
            needed = "NAME.json and NAME.o side by side, as `kernelc build` writes them"
            raise FileNotFoundError(f"there is no library in {path}, which needs {needed}")
    codes: dict[str, Code] = {}
    for manifest in manifests:
        code = _read(manifest)
        if shared := codes.keys() & code.kernels.keys():
            raise ValueError(f"several libraries in {path} have a kernel {min(shared)!r}; load one, like {manifest}")
        codes.update(dict.fromkeys(code.kernels, code))
    return codes


def _read(path: str) -> Code:
    with open(path, "rb") as manifest, open(_object_path(path), "rb") as object_file:
        try:
            code = Code(object_file.read(), text := manifest.read().decode(), {})
            refuse_mixed_builds(path, text)
            return code
        except (ValueError, RuntimeError) as error:
            raise ValueError(f"cannot load {path}: {error}") from None
        except (KeyError, TypeError):
            raise ValueError(f"cannot load {path}: it is not the manifest of a library") from None


def _object_path(manifest: str) -> str:
    return manifest.removesuffix(".json") + ".o"
