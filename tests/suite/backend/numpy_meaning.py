"""Calls a random program with NumPy, once for each line of JSON that numpy.rs sends."""

import functools
import json
import math
import os
import re
import sys
import types

import numpy as np


class Unspecified(Exception):
    """The language promises no particular result, or Python cannot say what it is."""


def array(value):
    if not isinstance(value, types.GeneratorType | list):
        return np.asarray(value)
    return np.array(list(value))


def saturated(value, dtype):
    """NumPy leaves it undefined what a float becomes that the dtype does not hold."""
    limits = np.iinfo(dtype)
    integer = lambda x: 0 if math.isnan(x) else int(min(max(x, limits.min), limits.max))
    return np.array([integer(x) for x in value.ravel().tolist()], dtype).reshape(value.shape)


def cast_to(dtype):
    def cast(value):
        if isinstance(value, list) and np.size(value) == 0:
            raise Unspecified("an empty list has lost the shape of its rows")
        value = array(value)
        truncates = value.dtype.kind == "f" and np.dtype(dtype).kind in "iu"
        return (saturated(value, dtype) if truncates else value.astype(dtype))[()]

    cast.dtype = np.dtype(dtype)
    return cast


def with_ordered_zeros(function, sign):
    """NumPy gives either of two zeros. The language gives the one with this sign."""

    def extreme(a, b):
        result = function(a, b)
        if result.dtype.kind != "f":
            return result
        a, b = np.asarray(a, result.dtype), np.asarray(b, result.dtype)
        return np.where((a == 0) & (b == 0), np.where(np.copysign(1, a) == sign, a, b), result)[()]

    return extreme


def on_quiet_nans(function):
    """NumPy's scalar loop gives NaN for a signalling one, and its vector loop does not."""
    quiet = lambda x: x * 1 if np.asarray(x).dtype.kind == "f" else x
    return lambda a, b: function(quiet(a), quiet(b))


minimum, maximum = with_ordered_zeros(np.minimum, -1), with_ordered_zeros(np.maximum, 1)


def reduction(function):
    """NumPy multiplies in the order of memory, and the language in C order."""
    return lambda values, **axis: function(array(values).copy("C"), **axis)


def extreme_of(function, of_two):
    def extreme(values, *other, axis=None):
        if other:
            return of_two(values, *other)
        values = array(values)
        function(values, axis=axis)
        return functools.reduce(of_two, values.ravel() if axis is None else np.moveaxis(values, axis, 0))

    return extreme


def mean(values):
    if values.size == 0 or np.abs(values.astype(float)).sum() >= 2**53:
        raise Unspecified("it is NaN, or depends on the order of the sum")
    return np.mean(values)


def builtins():
    integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    same = "abs ceil copysign cumsum dot floor fmod inf isfinite isinf isnan round sign sqrt trunc".split()  # noqa: SIM905
    makers = ["arange", "copy", "full", "ones", "zeros"]
    return {
        **{name: cast_to(name) for name in ["bool_", *integers, "float32", "float64"]},
        **{name: getattr(np, name) for name in same + makers},
        **{name: reduction(getattr(np, name)) for name in ["all", "any", "argmax", "argmin", "prod", "sum"]},
        "min": extreme_of(np.min, minimum),
        "max": extreme_of(np.max, maximum),
        "minimum": minimum,
        "maximum": maximum,
        "fmin": with_ordered_zeros(on_quiet_nans(np.fmin), -1),
        "fmax": with_ordered_zeros(on_quiet_nans(np.fmax), 1),
        "clip": lambda x, low, high: minimum(maximum(x, low), high),
        "sort": lambda x: x[np.lexsort((~np.signbit(x), x))],
        "bitcast": lambda x, to: x.view(to.dtype),
        "mean": mean,
        "empty": np.zeros,
        "popcount": np.bitwise_count,
        "where": lambda *values: np.where(*values)[()],
    }


def as_function(header):
    return f"def {header[1]}({', '.join(re.findall(r'([a-z0-9]+): ', header[2]))}):"


def decode(argument):
    described = argument["array"]
    return np.frombuffer(bytearray(described["bytes"]), described["dtype"]).reshape(described["shape"])


@functools.lru_cache(1)
def scope_of(program):
    scope, python = builtins(), re.sub(r"^kernel (\w+)\((.*)\) -> .*:$", as_function, program, flags=re.MULTILINE)
    exec(python, scope)  # noqa: S102 - running the generated program as Python is the test
    return scope


def call(request):
    """Gives the results, then the `inout` arguments."""
    scope = scope_of(request["program"])
    inputs, results = ([(decode(it), it["core"]) for it in request[part]] for part in ("inputs", "results"))
    for values, core in inputs:
        scope.update(zip(reversed(core), reversed(values.shape), strict=False))
    outer = np.broadcast_shapes(*(values.shape[: values.ndim - len(core)] for values, core in inputs))
    for position in np.ndindex(outer):
        returned = scope[request["kernel"]](*(values[position[: values.ndim - len(core)]] for values, core in inputs))
        # With no results to fill, the question is only whether it raises.
        for (values, _), value in zip(results, returned if type(returned) is tuple else [returned], strict=False):
            values[position] = value
    updated = [values for (values, _), it in zip(inputs, request["inputs"], strict=True) if it["inout"]]
    return [values for values, _ in results] + updated


def main():
    np.seterr(all="ignore")
    for line in sys.stdin:
        request = json.loads(line)
        try:
            outputs = call(request)
            reply = [{"dtype": it.dtype.name, "shape": it.shape, "bytes": list(it.tobytes())} for it in outputs]
        except (AssertionError, IndexError, ZeroDivisionError, Unspecified):
            reply = None
        except ValueError as error:
            if not re.search("zero-size array|empty sequence", str(error)):
                raise
            reply = None
        # With no results to fill, the kernel has failed too.
        with open(os.environ["KERNELC_TEST_TALLY"], "a") as tally:
            tally.write("-" if reply is None and request["results"] else "+")
        print(json.dumps(reply), flush=True)


main()
