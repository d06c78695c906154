"""Threads, processes and Dask."""

import os
import pickle
import signal
import sys
import threading
import time
from pathlib import Path

import kernelc
import numpy as np
import pytest
from conftest import need, python
from numpy.testing import assert_array_equal


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
@pytest.mark.parametrize(
    "large_call",
    [
        "k.safe_log(x)",
        "k.plus(x[:, :1], x[0])",
        "k.plus(x, x.astype('f4'))",
        "k.softmax(x)",
        "k.cross2(x[:, None, :2], x[:, :2])",
        "k.total(x.ravel())",
    ],
)
def test_large_calls_use_threads_and_so_does_a_forked_child(built, large_call):
    code = f"""
        import os, numpy as np, kernelc
        def threads():
            return len(os.listdir("/proc/self/task"))
        k, x = kernelc.load({str(built)!r}), np.ones((8, 8))
        before = threads()
        {large_call}
        assert threads() == before
        x = np.ones((2048, 1024))
        expected = {large_call}
        assert threads() > before
        if os.fork() == 0:
            os._exit(0 if np.array_equal({large_call}, expected) and threads() > 1 else 1)
        assert os.wait()[1] == 0
    """
    python(code, OPENBLAS_NUM_THREADS="1")


@pytest.mark.parametrize("how", ["elementwise", "one core", "call"])
def test_large_calls_release_the_gil(k, how):
    x, ran = np.ones(1 << 21), threading.Event()
    run = {
        "elementwise": lambda: k.safe_log(x),
        "one core": lambda: k.total(x),
        "call": lambda: kernelc.call(k.total, x),
    }
    run[how]()
    gate, interval = threading.Lock(), sys.getswitchinterval()
    gate.acquire()
    other = threading.Thread(target=lambda: gate.acquire() and ran.set())
    # The other thread now gets a turn only where this one gives up the GIL.
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.release()
        assert any(run[how]() is not None and ran.is_set() for _ in range(500))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_python_may_exit_while_daemon_threads_are_in_calls(built):
    code = f"""
        import threading, time, numpy as np, kernelc
        k, x = kernelc.load({str(built)!r}), np.ones((512, 512))
        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)
        def spin(run, *args):
            run(*args)
            started.release()
            while True:
                run(*args)
        started = threading.Semaphore(0)
        for args in [(k.safe_log, x[:2]), (k.plus, x, x.T), (k.halve, [1]), (kernelc.call, k.total, x)]:
            threading.Thread(target=spin, args=args, daemon=True).start()
            started.acquire()
        # It gives each thread time to ask for the GIL during the exit.
        np.slow = Slow()
    """
    python(code)


def test_a_process_that_has_had_a_subinterpreter(built):
    code = f"""
        import importlib, sys, numpy as np, kernelc
        interpreters = importlib.import_module("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")
        interpreters.destroy(interpreters.create())
        print(kernelc.load({str(built)!r}).safe_log(np.ones(1 << 21)).any())
    """
    assert python(code) == "False\n"


MODULE = """
    OFFSET = 1
    @kernel
    def shift(x):
        assert x >= 0, "negative"
        return x + OFFSET
"""


def test_a_pickle_needs_neither_the_source_nor_the_compiler(k, module):
    shift = module(MODULE)["shift"]
    shift(np.ones(1))
    Path("kernels.pickle").write_bytes(pickle.dumps([shift, k.softmax, k.repeat, k, np.add]))
    Path("module.py").unlink()
    code = """
        import os, pickle, numpy as np
        shift, softmax, repeat, k, add = pickle.load(open("kernels.pickle", "rb"))
        spawn, os.posix_spawn = os.posix_spawn, None
        print(shift(np.ones(1)), softmax([0.0, 0.0]), repeat(1, 2), k.halve(1), add is np.add)
        try:
            shift(-np.ones(1))
        except AssertionError as error:
            print(error)
        os.posix_spawn = spawn
        print(shift(np.int8(1)))
    """
    lines = python(code, KERNELC_CACHE_DIR="empty").splitlines()
    assert lines == ["[2.] [0.5 0.5] [1. 1.] 0.5 True", lines[1], '    assert x >= 0, "negative"', "2"]
    assert lines[1].startswith("module.py:5:")


def test_dask_arrays(k):
    da, x = need("dask.array"), np.arange(24.0).reshape(4, 6)
    chunked = da.from_array(x, chunks=(2, 6))
    for function in (k.safe_log, k.total):
        assert isinstance(function(chunked), da.Array)
        assert_array_equal(function(chunked).compute(), function(x))


def test_a_cluster_that_loses_a_worker(k, module, monkeypatch, tmp_path):
    da, distributed = need("dask.array"), need("distributed")
    shift = module(MODULE)["shift"]
    x = np.arange(4000.0).reshape(40, 100)
    expected = k.total(shift(x))
    Path("module.py").unlink()
    # The first pickle compiles for other CPUs, here.
    pickle.dumps(shift)
    monkeypatch.setenv("KERNELC_CACHE_DIR", str(tmp_path / "workers"))

    def hold(block):
        """Keeps the run going until a worker has been killed."""
        (tmp_path / f"{os.getpid()}.started").touch()
        while not (tmp_path / "killed").exists():
            time.sleep(0.01)
        return block

    shifted = shift(da.from_array(x, chunks=(4, 100)))
    totals = k.total(shifted.map_blocks(hold, meta=x[:0, :0]))
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.Client(n_workers=2, threads_per_worker=1, **options) as client:
        workers = set(client.run(os.getpid).values())
        future, deadline = client.compute(totals), time.monotonic() + 60
        while not (busy := {int(path.stem) for path in tmp_path.glob("*.started")} & workers):
            assert time.monotonic() < deadline and not future.done()
            time.sleep(0.01)
        os.kill(min(busy), signal.SIGKILL)
        (tmp_path / "killed").touch()
        assert_array_equal(future.result(timeout=60), expected)
    assert not (tmp_path / "workers").exists()
