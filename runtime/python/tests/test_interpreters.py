"""`fork` beside other threads, builds of Python, and what earlier releases pickled."""

import pickle
import platform
import sys
from pathlib import Path

import kernelc
import numpy as np
import pytest
from conftest import KERNELS, need, python

HERE = Path(__file__).parent

FORKING = """
import os, signal, sys, threading, kernelc
entered, forking = threading.Event(), threading.Event()
# Later hooks run first.
os.register_at_fork(before=forking.set)

def pause():
    if threading.current_thread() is thread and not entered.is_set():
        entered.set()
        forking.wait()

def twice(x):
    "A docstring."
    return 2 * x

thread = threading.Thread(target=lambda: print(kernelc.kernel(twice)(1)))
{setup}
thread.start()
entered.wait()
if (child := os.fork()) == 0:
    signal.alarm(50)
    {in_child}
thread.join()
{in_parent}
"""


def test_a_fork_during_another_threads_import():
    code = FORKING.format(
        setup="sys.addaudithook(lambda event, args: event == 'import' and args[0] == 'kernelc._ufunc' and pause())",
        in_child="os._exit(int(kernelc.kernel(twice)(3)))",
        in_parent="print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))",
    )
    assert python(code) == "2\n6\n"


def test_a_fork_during_another_threads_compilation(tmp_path):
    code = FORKING.format(
        setup="sys.addaudithook(lambda event, _: event == 'os.posix_spawn' and pause())",
        in_child="signal.pause()",
        in_parent="os.kill(child, signal.SIGKILL); print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))",
    )
    assert python(code, KERNELC_CACHE_DIR=str(tmp_path)) == "2\n-9\n"


def test_every_late_import_holds_off_fork(built, tmp_path):
    need("ml_dtypes")
    script = f"""
import sys, kernelc
loose = []
sys.addaudithook(lambda event, args: event == "import" and not kernelc._fork.lock._is_owned() and loose.append(args[0]))

def helper(x):
    "A docstring."
    return x
def twice(x):
    return 2 * helper(x)

k = kernelc.load({str(built)!r})
import numpy as np
k.narrow([1.5]), k.repeat(1, 2), k.plus(np.ones((1024, 1)), np.ones(1024)), k.plus(range(2), 1), k.plus.reduce([1, 2])
kernelc.kernel(twice)(1), kernelc.kernel("int8 -> int8")(twice)(1), kernelc.__version__
kernelc.load({str(KERNELS)!r}), kernelc.load({str(KERNELS)!r})
print(loose)
"""
    (tmp_path / "script.py").write_text(script)
    assert python("import script", PYTHONPATH=str(tmp_path)) == "[]\n"


def test_a_free_threaded_python_is_refused_at_import():
    code = """
        import sys
        sys.abiflags = "t"
        try:
            import kernelc
        except ImportError as error:
            print(error)
    """
    assert "needs a Python with the GIL" in python(code)


x86_64_linux = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="its code is for x86-64 Linux"
)


@x86_64_linux
def test_the_pickles_of_the_first_release():
    """Never remake the file."""
    shift, total, repeat, library = pickle.loads((HERE / "first_release.pickle").read_bytes())
    assert type(shift) is type(total) is kernelc.UFunc
    assert shift(np.ones(1)).tolist() == [2] and total([1.0, 2.0]) == library.total([3.0]) == 3
    assert repeat(1, n=2).tolist() == [1, 1]
    # It has no loop for this yet.
    assert shift(np.int8([2])).tolist() == [3]
    with pytest.raises(AssertionError, match="negative"):
        shift(-np.ones(1))


@x86_64_linux
def test_the_pickles_of_the_second_release():
    """Never remake the file."""
    spread, total, largest, bare, fill = pickle.loads((HERE / "second_release.pickle").read_bytes())
    # Those of whole arrays have code for int8 alone, if any.
    for x in (np.ones(2, np.int8), np.ones(2)):
        assert spread((x, 5)).tolist() == [[6, 6]] and total((x, 5)) == 6
    assert largest.reduce(np.int8([])) == -9 and largest(np.int8([-3, 3])).tolist() == [0, 3]
    assert type(bare) is np.ufunc and bare(np.int8(1), np.int8(2)) == 2
    fill(x := np.zeros(2, np.int8))
    assert x.tolist() == [3, 3]


def test_a_child_never_waits_for_its_parents_gpu(built):
    code = f"""
        import os, signal, kernelc
        def on_gpu():
            try:
                kernelc.call(kernelc.load({str(built)!r}).halve, 1, device="gpu")
            except RuntimeError as error:
                return str(error)
        on_gpu()
        if os.fork() == 0:
            signal.alarm(50)
            print(on_gpu())
        else:
            os.wait()
    """
    assert "opened before a fork" in python(code, KERNELRT_GPU="no such device")
