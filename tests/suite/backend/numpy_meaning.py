"""Runs the random program in its argument with NumPy, once for each line of JSON that numpy.rs sends."""

import json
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


def cast_to(dtype):
    def cast(value):
        value = array(value)
        if value.size == 0 and value.ndim > 0 and value.dtype.kind == "f":
            raise Unspecified("an empty list has lost the shape of its rows")
        if value.dtype.kind == "f" and dtype != "bool":
            value = value.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
        return value.astype(dtype)[()]

    cast.dtype = np.dtype(dtype)
    return cast


def reduction(function, of_several=None):
    return lambda *values, **axis: of_several(*values) if values[1:] else function(array(values[0]), **axis)


def mean(values):
    if values.size == 0 or np.abs(values.astype(float)).sum() >= 2**53:
        raise Unspecified("it is NaN, or depends on the order of the sum")
    return np.mean(values)


def builtins():
    dtypes = ["bool", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))]
    same = ["abs", "clip", "cumsum", "dot", "maximum", "minimum", "sign", "sort"]
    makers = ["arange", "copy", "full", "ones", "zeros"]
    return {
        **{name: cast_to(name) for name in dtypes},
        **{name: getattr(np, name) for name in same + makers},
        **{name: reduction(getattr(np, name)) for name in ["all", "any", "argmax", "argmin", "prod", "sum"]},
        "min": reduction(np.min, np.minimum),
        "max": reduction(np.max, np.maximum),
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


def call(scope, request):
    """Gives the results, then the `inout` arguments."""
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
    scope = builtins()
    program = re.sub(r"^kernel (\w+)\((.*)\) -> .*:$", as_function, sys.argv[1], flags=re.MULTILINE)
    exec(program, scope)  # noqa: S102 - running the generated program as Python is the test
    for line in sys.stdin:
        try:
            outputs = call(scope, json.loads(line))
            reply = [{"dtype": it.dtype.name, "shape": it.shape, "bytes": list(it.tobytes())} for it in outputs]
        except (AssertionError, IndexError, ZeroDivisionError, Unspecified):
            reply = None
        except ValueError as error:
            if not re.search("zero-size array|empty sequence", str(error)):
                raise
            reply = None
        print(json.dumps(reply), flush=True)


main()
