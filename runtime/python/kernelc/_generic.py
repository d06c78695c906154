"""A decorated function with no signature, which is compiled for the arguments that it meets."""

import ast
import copy
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from . import _dtypes, _fork, _headers, _native, _values, _whole
from ._body import resolve
from ._code import Code, Loop
from ._compile import compile_elementwise
from ._errors import CompileError
from ._kernel import Kernel, agrees, no_loop
from ._source import Source
from ._text import Piece
from ._translate import Translated, Translator, suite

# The compiler's note on an error that is not only its own.
_PYTHON_RAISES = "note: Python raises an error here too"


class TakesArrays(TypeError):
    """A kernel was used as a ufunc, and is none."""


class Generic(Kernel):
    takes_python_numbers = True

    def __init__(self, source: Source, decorators: str, identity: Any) -> None:
        self.name, self.doc = source.node.name, ast.get_docstring(source.node) or ""
        self.parameters, self.defaults = tuple(parameter.arg for parameter in source.parameters), source.defaults
        self.results, self.identity = _count_results(source, []), identity
        source.refuse_rest()
        if not 0 < len(self.parameters) <= 32 - self.results:
            raise source.name_place().error("a kernel needs a parameter, and has at most 32 with its results")
        self._decorators = decorators
        # Names are looked up at the first call, as Python's are.
        self._text: Source | Translated = source
        self._forget()

    def _forget(self) -> None:
        self.gufunc = f"{','.join(['()'] * len(self.parameters))}->{','.join(['()'] * self.results)}"
        self.takes_arrays = self.takes_arrays or not self.parameters
        self._loops: dict[tuple[str, ...], Loop] = {}
        # For each list of types, its code, or else the positions of integers that have to be constants, or None
        # if its arrays cannot be turned.
        self._whole: dict[tuple[Any, ...], _whole.Compiled | list[int] | None] = {}
        self._fixed: dict[Any, Generic] = {}
        # What `_is_whole` has found for each list of types.
        self._verdicts: dict[tuple[Any, ...], bool] = {}

    def __getstate__(self) -> dict[str, Any]:
        compiled = {
            "_loops": dict(self._loops),
            "_whole": dict(self._whole),
            "_fixed": {},
            "_verdicts": dict(self._verdicts),
        }
        return {**vars(self), "_text": self._translated(), **compiled}

    def __setstate__(self, state: dict[str, Any]) -> None:
        first_release = {
            "_whole": {},
            "_fixed": {},
            "_verdicts": {},
            "_decorators": "@contract\n" * state.pop("_contract", False),
        }
        vars(self).update(first_release | state, _text=Translated(*state["_text"]))

    @property
    def is_ufunc(self) -> bool:
        return bool(self._loops) and not self._translated().updates

    def route(self, args: Sequence[Any], options: dict[str, Any], run: Callable[[Kernel, Sequence[Any]], Any]) -> Any:
        if fixed := [n for n, value in enumerate(args[: len(self.parameters)]) if _values.is_option(value)]:
            kernel, args = self.with_constants(fixed, args)
            return kernel.route(args, options, run)
        if not _ufunc_options(options) and self._is_whole(args):
            return self.call_whole(args, options)
        # Python has no meaning for the body on these lists, or the call is one that only a ufunc takes.
        args = _whole.without_lists(args)
        if not self.takes_arrays:
            try:
                return run(*self._for_ufunc(args))
            except TakesArrays:
                pass
            except (CompileError, ValueError) as error:
                if self._loops or not self._is_for_arrays(args, error):
                    raise
            self.takes_arrays = not self._loops
        return self.call_whole(args, options)

    def shortcut(self, given: tuple[Any, ...]) -> tuple[object, ...]:
        if not _native.have_shortcuts(given):
            return ()
        args = self.bind(given, {})
        fixed = [n for n, value in enumerate(args) if _values.is_option(value)]
        kernel, rest = self.with_constants(fixed, args) if fixed else (self, list(args))
        if not kernel._is_whole(rest) or isinstance(compiled := kernel.compiled(rest, []), list):
            return ()
        return compiled.shortcut(given, tuple(rest[len(given) :]))

    def _is_whole(self, args: Sequence[Any]) -> bool:
        """Whether Python's result needs these arguments whole, even if the body has a meaning for single elements."""
        classes = set(map(type, args))
        if self.takes_arrays and list not in classes:
            return True
        if classes.isdisjoint((list, tuple)) and not (np.ndarray in classes and self._translated().updates):
            return False
        if len(args) != len(self.parameters) or not _native.are_plain(tuple(args)):
            return self.takes_arrays
        types = tuple([_whole.flatten(self.name, value, []) for value in args])
        if types not in self._verdicts:
            try:
                compiled = self.compiled(args, [])
            except CompileError as error:
                if list in classes and _PYTHON_RAISES not in str(error):
                    raise
                self._verdicts[types] = False
            else:
                # `+` joins lists and tuples.
                self._verdicts[types] = not classes.isdisjoint((list, tuple)) or self._updates_arrays(compiled, types)
        return self._verdicts[types]

    def _updates_arrays(self, compiled: _whole.Compiled | list[int], types: Sequence[Any]) -> bool:
        """On an array, `+=` may write to an argument, and keeps the dtype."""
        if isinstance(compiled, list) or compiled.writes:
            return True
        with suppress(TakesArrays, CompileError):
            return [*self._loop(tuple(it.kind for it in types)).dtypes[len(types) :]] != compiled.dtypes
        return True

    def _for_ufunc(self, args: Sequence[Any]) -> tuple["Generic", Sequence[Any]]:
        """A ufunc takes Python's bools and a lone number for NumPy's, so a kernel of their own turns them back.

        That one never updates an array, since other libraries call it again on the arrays inside theirs.
        """
        lost = (bool, *_dtypes.PYTHON_NUMBERS) if len(self.parameters) == 1 else (bool,)
        kinds = {n: _dtypes.kind_of(it) for n, it in enumerate(args[: len(self.parameters)]) if type(it) in lost}
        if not kinds and not self._translated().updates:
            return self, args
        kernel = self._variant(
            tuple(kinds.items()), self.parameters, lambda text: text.with_numbers(kinds)._replace(updates=False)
        )
        return kernel, [np.array(it, type(it)) if n in kinds else it for n, it in enumerate(args)]

    def _is_for_arrays(self, args: Sequence[Any], error: Exception) -> bool:
        """Whether a call that has failed on elements takes a tuple apart, writes to an array, or needs a constant."""
        has_tuple = any(isinstance(value, tuple) for value in args)
        if has_tuple or isinstance(error, CompileError):
            with suppress(CompileError, TypeError):
                compiled = self.compiled(args, [])
                return has_tuple or isinstance(compiled, list) or compiled.writes
        return False

    def with_constants(self, positions: Sequence[int], args: Sequence[Any]) -> tuple["Generic", list[Any]]:
        """The kernel in which some arguments are constants, and the arguments that are left for it."""
        values = {n: args[n] for n in positions}
        # `1`, `True` and `1.0` are equal, and mean different things.
        key = tuple((n, repr(value), value) for n, value in values.items())
        parameters = tuple(name for n, name in enumerate(self.parameters) if n not in values)
        kernel = self._variant(key, parameters, lambda text: text.with_constants(values))
        return kernel, [value for n, value in enumerate(args) if n not in values]

    def _variant(self, key: Any, parameters: tuple[str, ...], change: Callable[[Translated], Translated]) -> "Generic":
        if key not in self._fixed:
            kernel = copy.copy(self)
            with _fork.lock:
                kernel.parameters, kernel._text = parameters, change(self._translated())
            kernel._forget()
            self._fixed.setdefault(key, kernel)
        return self._fixed[key]

    def signature(self, args: Sequence[Any]) -> str:
        """Python's numbers are taken for NumPy's, as they are under a signature."""
        types = [_whole.flatten(self.name, np.asarray(value), []) for value in args]
        with suppress(TakesArrays):
            return str(self._loop(tuple(np.asarray(value).dtype.name for value in args)).manifest["signature"])
        return _whole.Inferred(self._translated(), types, self._decorators).signature()

    def call_whole(self, args: Sequence[Any], options: dict[str, Any]) -> Any:
        if extra := _ufunc_options(options):
            raise TypeError(f"{self.name} takes whole arrays, so it is no ufunc, and has no keyword `{extra[0]}`")
        leaves: list[Any] = []
        compiled = self.compiled(args, leaves, may_turn=True)
        if isinstance(compiled, list):
            kernel, args = self.with_constants(compiled, args)
            return kernel.call_whole(args, options)
        return compiled.run(leaves, options.get("threads") or 0, options.get("device") == "gpu")

    def compiled(self, args: Sequence[Any], leaves: list[Any], may_turn: bool = False) -> _whole.Compiled | list[int]:
        if len(args) != len(self.parameters):
            raise TypeError(f"{self.name}({', '.join(self.parameters)}) got {len(args)} arguments")
        types = tuple([_whole.flatten(self.name, value, leaves, may_turn) for value in args])
        if types not in self._whole:
            try:
                inferred = _whole.Inferred(self._translated(), types, self._decorators)
                self._whole[types] = None if inferred.writes_turned else inferred.compile()
            except CompileError:
                if not (positions := self._needed_constants(args)):
                    raise
                self._whole[types] = positions
        if (compiled := self._whole[types]) is None:
            leaves.clear()
            return self.compiled(args, leaves)
        return compiled

    def _needed_constants(self, args: Sequence[Any]) -> list[int]:
        """The fewest integers, like an axis, with which as constants the body has a meaning."""

        def is_enough(positions: list[int]) -> bool:
            kernel, rest = self.with_constants(positions, args)
            with suppress(CompileError):
                _whole.Inferred(
                    kernel._translated(), [_whole.flatten(self.name, it, []) for it in rest], self._decorators
                )
                return True
            return False

        positions = [n for n, value in enumerate(args) if _values.are_integers(value)]
        if not positions or not is_enough(positions):
            return []
        for position in list(positions):
            if is_enough(others := [n for n in positions if n != position]):
                positions = others
        return positions

    def loops(self) -> list[Loop]:
        return [loop for key, loop in list(self._loops.items()) if _dtypes.NUMBERS.keys().isdisjoint(key)]

    def select(self, inputs: Sequence[Any]) -> Loop:
        return self._loop(tuple(map(self._type, inputs)))

    def select_fixed(self, inputs: Sequence[Any], fixed: Sequence[str | None]) -> Loop:
        given, results = fixed[: len(inputs)], {*fixed[len(inputs) :]} - {None}
        own = [np.asarray(value).dtype.name for value in inputs]
        # As for NumPy's own, `dtype=` is tried for the inputs too.
        choices = [[result] * len(inputs) for result in results if len(results) == 1 and result != "bool"] + [own]
        for choice in choices:
            loop = self._loop(tuple(str(wanted or other) for wanted, other in zip(given, choice, strict=True)))
            if agrees(loop, fixed):
                return loop
        raise no_loop(self, fixed)

    def code(self, inputs: Sequence[Any]) -> Code:
        return self.select(inputs).code

    def content(self) -> bytes:
        text = self._translated()
        return text.translation([*text.function.parameters, *text.body]) + self._decorators.encode()

    def _type(self, value: Any) -> str:
        if isinstance(value, tuple):
            value = value[0]
        if isinstance(value, np.ndarray):
            if name := _dtypes.name_of(value.dtype):
                return name
            raise TypeError(f"{self.name}: kernels cannot take the dtype {value.dtype}")
        return _dtypes.kind_of(value) if isinstance(value, int | float | complex) else _native.column_dtype(value)

    def _translated(self) -> Translated:
        text = self._text
        if isinstance(text, Source):
            translator = Translator()
            with _fork.lock:
                function = translator.function(text)
            items, body = translator.finish(function.body)
            text = self._text = Translated(
                function._replace(body=[]), items, body, translator.private_kernels, translator.updates
            )
        return text

    def _loop(self, types: tuple[str, ...]) -> Loop:
        if types not in self._loops:
            # Threads that race here compile the same code.
            self._loops.setdefault(types, self._compile(types))
        return self._loops[types]

    def _compile(self, types: tuple[str, ...]) -> Loop:
        text = self._translated().with_numbers({n: kind for n, kind in enumerate(types) if kind in _dtypes.NUMBERS})
        function, dtypes = text.function, (_dtypes.NUMBERS.get(kind, (kind,))[0] for kind in types)
        shapes = [Piece(f"... * {dtype}", it.origin) for it, dtype in zip(function.parameters, dtypes, strict=True)]
        kernel = [*_headers.header(function, shapes, self._decorators), *suite(function), *text.body]
        if not (code := compile_elementwise(text.translation(kernel, infer="results"))):
            raise TakesArrays(f"{self.name} takes whole arrays, so it is no ufunc")
        [loop] = code.loops(self.name)
        if len(loop.dtypes) != len(types) + self.results:
            raise function.name.origin.error(f"`{self.name}` must name each result where it returns: `return a, b`")
        return loop


def _ufunc_options(options: dict[str, Any]) -> list[str]:
    return [name for name, value in options.items() if name not in ("threads", "device") and value is not None]


def _count_results(source: Source, callers: list[object]) -> int:
    """A ufunc has to know before anything is compiled."""

    def count(value: ast.expr | None) -> int:
        if isinstance(value, ast.IfExp):
            return max(count(value.body), count(value.orelse))
        if isinstance(value, ast.Call):
            helper = _values.function(resolve(source, value.func, set(source.function.__code__.co_varnames)))
            if helper and helper not in callers:
                return _count_results(Source(helper), [*callers, helper])
        return len(value.elts) if isinstance(value, ast.Tuple) else 1

    return max([1, *map(count, source.returned())])
