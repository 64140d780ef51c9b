"""`engine=autograph` in `DataFrame.apply` and `Series.map`: pandas' own result, sooner.

pandas is handed back whatever is not known to come out the same.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib import import_module
from typing import Any

import numpy as np
from autograph_runtime.execute.columns import Column
from autograph_runtime.execute.keys import Identity
from autograph_runtime.execute.options import Options
from autograph_runtime.execute.results import Results
from autograph_runtime.trace.hints import ObjectResults

from autograph.calls.call import Call
from autograph.calls.replay import hide_our_frames
from autograph.calls.traces import TraceCache
from autograph.containers.protocol import Label
from autograph.conventions import Conventions
from autograph.status import innermost

_KEPT = 32  # functions whose traces outlive a call, since pandas is given the plain function


class PandasEngine:
    """The `__pandas_udf__` of the decorator. It has the methods of `BaseExecutionEngine`."""

    @staticmethod
    def apply(
        data: Any, func: Any, args: Sequence[Any], kwargs: Any, decorator: Any, axis: Any
    ) -> Any:
        adapter = import_module("autograph.containers.pandas.engine")
        run = _runner(func, args, kwargs, decorator)
        return adapter.apply(data, func, args, kwargs, axis, run)

    @staticmethod
    def map(
        data: Any, func: Any, args: Sequence[Any], kwargs: Any, decorator: Any, skip_na: bool
    ) -> Any:
        adapter = import_module("autograph.containers.pandas.engine")
        run = _runner(func, args, kwargs, decorator)
        return adapter.map_series(data, lambda item: func(item, *args, **kwargs), skip_na, run)


def _runner(function: Any, args: Sequence[Any], kwargs: Any, decorator: Any) -> Any:
    """A function from a column to its results. None for a name, a list of functions or a ufunc."""
    if not callable(function) or isinstance(function, np.ufunc):
        return None
    vectorized = getattr(decorator, "autograph", decorator)(function)
    if vectorized._conventions.shapes_results or vectorized._options.errors == "mask":
        raise TypeError(
            'as an engine of pandas, autograph takes no otypes, signature or errors="mask"'
        )
    conventions = _Unjoined(excluded=[*range(1, len(args) + 1), *kwargs])
    callee = _Callee(vectorized.__wrapped__, vectorized._options, conventions)

    def run(column: Column, label: Label | None) -> Results:
        call = Call(callee, (column, *args), kwargs, innermost())
        try:
            call.evaluate(call.arrays, label, typed=True, scalars=True)
        except Exception as error:
            hide_our_frames(error)
            raise
        return conventions.results

    return run


class _Callee:
    _hidden: tuple[Any, ...] = ()

    def __init__(
        self, function: Callable[..., Any], options: Options, conventions: Conventions
    ) -> None:
        self.__wrapped__ = function
        self._options = Options(missing="pass", errors="raise").over(options)
        self._conventions = conventions
        self._cache = _traces(Identity(function))


class _Unjoined(Conventions):
    """Keeps the results as they were collected, since pandas joins them by rules of its own."""

    results: Results

    def finish(self, results: Results, shape: tuple[int, ...], sizes: dict[str, int]) -> Any:
        self.results = results
        return ()


@lru_cache(maxsize=_KEPT)
def _traces(function: Identity) -> TraceCache:
    cache = TraceCache(function.value)
    cache.learn(frozenset([ObjectResults()]))
    return cache
