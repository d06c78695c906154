"""Array kernels, compiled to machine code, as NumPy ufuncs.

>>> import kernelc
>>> @kernelc.kernel
... def fma(a, b, c):
...     return a * b + c
>>> fma([1.0, 2.0], [4.0, 5.0], [10.0, 10.0])
array([14., 20.])

"""

__all__ = [
    "CompileError",
    "CompileWarning",
    "GpuArray",
    "Library",
    "UFunc",
    "call",
    "custom_jvp",
    "grad",
    "jvp",
    "kernel",
    "load",
    "register_gumath",
    "signature",
    "stop_gradient",
    "to_gpu",
    "value_and_grad",
    "vjp",
    "wait_for_gpu",
]

import sys
import time

from . import _fork

# It would load the native module, whose objects have another layout, and crash.
if "t" in sys.abiflags:
    raise ImportError("kernelc needs a Python with the GIL, and this is a free-threaded build")

# A file that was last saved before now is taken to be what an import hook read.
_IMPORTED_NS = time.time_ns()

# Each name is imported on first use, so the command needs no NumPy and a built library needs no translator.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._call import call
    from ._decorator import kernel, signature
    from ._derivatives import custom_jvp, grad, jvp, stop_gradient, value_and_grad, vjp
    from ._errors import CompileError, CompileWarning
    from ._gpu import GpuArray, to_gpu, wait_for_gpu
    from ._gumath import register_gumath
    from ._library import Library, load
    from ._ufunc import UFunc
else:
    _MODULES = {
        "CompileError": "._errors",
        "CompileWarning": "._errors",
        "GpuArray": "._gpu",
        "Library": "._library",
        "UFunc": "._ufunc",
        "call": "._call",
        "kernel": "._decorator",
        "load": "._library",
        "register_gumath": "._gumath",
        "signature": "._decorator",
        "to_gpu": "._gpu",
        "wait_for_gpu": "._gpu",
        **dict.fromkeys(("custom_jvp", "grad", "jvp", "stop_gradient", "value_and_grad", "vjp"), "._derivatives"),
    }

    def __getattr__(name):
        if name == "__version__":
            with _fork.lock:
                return _fork.imported("importlib.metadata").version(__name__)
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(_fork.imported(_MODULES[name]), name)
        return value

    def __dir__():
        return __all__


__version__: str
