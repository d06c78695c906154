"""Run by `kernelc build module.py`: writes the translation of the module's kernels to stdout."""

import os
import runpy
import sys
import traceback
from collections.abc import Callable
from functools import cache
from itertools import chain
from typing import Any

from . import _decorator, _headers
from ._errors import CompileError
from ._text import Draft, translation
from ._translate import Translator

# The command then adds no message of its own.
REPORTED = 3


class Deferred:
    """Stands for a kernel, and compiles it only if the module goes on to use it."""

    def __init__(self, compile_kernel: Callable[[], Any]) -> None:
        self._compiled = cache(compile_kernel)

    def __call__(self, *args: Any, **options: Any) -> Any:
        return self._compiled()(*args, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._compiled(), name)


def translate(path: str) -> bytes:
    translator, drafts = Translator(), dict[str, Draft]()

    def declare(declaration: _headers.Declaration) -> Any:
        source = declaration.source
        if source.file.name == path:
            if source.node.name in drafts:
                raise source.name_place().error(
                    f"two kernels are named `{source.node.name}`; a library has one of each name"
                )
            drafts[source.node.name] = declaration.overloads(translator)
        return Deferred(lambda: _decorator.compile_declared(declaration))

    _decorator.declare = declare
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    runpy.run_path(path, run_name="__kernelc__")
    if not drafts:
        raise CompileError(
            f"{path} has no kernel with a signature; write one like @kernel({_headers.EXAMPLE}), or get it from kernelc.signature"
        )
    return translation(chain(*translator.finish(*drafts.values())), translator.private_kernels)


def main(path: str) -> int:
    # Whatever the module prints goes to stderr.
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    try:
        with answer:
            os.stat(path)
            answer.write(translate(path))
        return 0
    except (CompileError, FileNotFoundError) as error:
        print(f"error: {error}", file=sys.stderr)
    except (Exception, SystemExit):  # noqa: BLE001
        traceback.print_exc()
    return REPORTED


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
