"""A Series whose index is static: a row, a part of one, or a new one."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import pandas as pd
from autograph_runtime.execute.forms import Form
from autograph_runtime.thread_warnings import warnings_here
from autograph_runtime.trace.branches import bail_where, split, usable
from autograph_runtime.trace.plain import is_static
from autograph_runtime.trace.values import type_of

from autograph.staging import containers
from autograph.staging.optional.pandas_core_series import dtypes
from autograph.staging.optional.pandas_core_series.dtypes import unknown
from autograph.staging.types import dicts, rows
from autograph.staging.types.rows import About

_MOST_WITNESSES = 16  # fields that are read to see whether a row that grows keeps its dtype


class SeriesForm(Form):
    """Its keys are the index, and then `About.DTYPE` and `About.LABEL`."""

    @property
    def index(self) -> pd.Index:  # type: ignore[override]
        return _index_of(self.keys[:-2]).view()

    def build(self, parts: Iterable[Any]) -> pd.Series:
        *values, dtype, label = parts
        return pd.Series(values, self.index, None if dtype == dtypes.TIMES else dtype, label)


@lru_cache(64)
def _index_of(names: tuple[Any, ...]) -> pd.Index:
    return pd.Index(names) if type(names[0]) is str else pd.RangeIndex(len(names))


class Series(rows.StagedRow):
    def dtype(self) -> Any:
        """For more than reading fields, which needs nothing to be known of the whole."""
        dtypes.require_defaults()
        if (dtype := self.value(About.DTYPE)) is None or not self.value(About.IS_PLAIN):
            unknown("this use of a row of such a dtype or index")
        return dtype

    def like(self, dtype: Any, values: Iterable[Any], names: Sequence[Any] | None = None) -> Any:
        """A new Series with the same label, and by default the same index."""
        return _made(names or self.names(), values, dtype, self.value(About.LABEL))

    def elements(self) -> tuple[Any, ...]:
        """What iterating gives."""

        def of(dtype: Any) -> tuple[Any, ...]:
            is_numpys = dtype in (dtypes.BOOL, dtypes.INT, dtypes.FLOAT)
            return tuple(map(dtypes.native, self.values())) if is_numpys else self.values()

        found: tuple[Any, ...] = split(of, self.value(About.DTYPE))
        return found

    def select(self, how: Callable[..., pd.Series], *args: Any, **kwargs: Any) -> Any:
        """The fields that `how` leaves of a real Series with this index."""
        dtype, real = self.dtype(), pd.Series(0, _index_of(self.names()))
        args, kwargs = (*map(_static, args),), {k: _static(v) for k, v in kwargs.items()}
        names = []
        with suppress(Exception), warnings_here("error"):
            names = how(real, *args, **kwargs).index.tolist()
        if not names or len({*names}) < len(names) or type(names[0]) is not str:
            unknown("this selection")
        return self.like(dtype, map(self.value, names), names)

    def store(self, key: Any, value: Any) -> None:
        def replace(name: Any) -> None:
            self.assign(name, split(lambda dtype: dtypes.held(dtype, value), self.dtype()))

        def grow(dtype: Any) -> None:
            self.add(key, dtypes.appended(dtype, value))
            if dtype == dtypes.OBJECT:
                self._infer_again(key)

        self.dtype()
        if type_of(key) is not str or self.look_up(0, lambda name: True, lambda: False):
            unknown("an assignment to anything but a name")
        self.look_up(key, replace, lambda: split(grow, self.dtype()))

    def _infer_again(self, added: str) -> None:
        """pandas makes the row anew, and then sees whether it holds just strings or times."""
        witnesses = []
        for name in added, *self.label.names[:_MOST_WITNESSES]:
            witnesses.append(self.value(name))
            if dtypes.stays_object(witnesses):
                return
        if len(self.label.names) > _MOST_WITNESSES:
            dtype, _ = dtypes.inferred(witnesses, numbers=False)
            may_change = split(lambda one: one != dtypes.OBJECT, dtype)
            bail_where(
                may_change | dtypes.are_missing(witnesses), "a wide row may change its dtype"
            )
            return
        dtype, values = dtypes.inferred(self.values(), numbers=False)
        for name, value in zip((About.DTYPE, *self.names()), (dtype, *values), strict=True):
            self.assign(name, value)

    def as_record(self) -> tuple[Form, tuple[Any, ...]]:
        form = SeriesForm(pd.Series, (*self.names(), About.DTYPE, About.LABEL))
        return form, (*self.values(), self.dtype(), self.value(About.LABEL))


def _made(names: Sequence[Any], values: Iterable[Any], dtype: Any, label: Any) -> Series:
    about = {About.DTYPE: dtype, About.LABEL: label, About.IS_PLAIN: True}
    return Series.of_values(pd.Series, dict(zip(names, values, strict=True)), about)


def _static(key: Any) -> Any:
    """A name, a slice, or a list of names."""
    if type(key := usable(key)) is pd.Index and key.name is None and key.dtype == "str":
        return key
    if type(key) is slice and is_static((key.start, key.stop, key.step)):
        return key
    names = [*containers.spread(key)] if type_of(key) is list else [key]
    if {*map(type, names)} != {str}:
        unknown("a selection by anything but fixed names")
    return names if type_of(key) is list else key


def new_series(data: Any, index: Any = None, *, name: Any = None) -> Any:
    def of_pairs(pairs: dicts.Pairs) -> Series:
        return of_items(_names([key for key, _ in pairs]), tuple(value for _, value in pairs))

    def of_items(names: Sequence[Any] | None, values: tuple[Any, ...]) -> Series:
        names = range(len(values)) if names is None else names
        if not values or len(names) != len(values):
            unknown("an index that does not match the values")
        dtype, values = dtypes.inferred(values)
        return _made(names, values, dtype, name)

    def of(one: Any) -> Any:
        if type_of(one) is dict and index is None:
            return split(of_pairs, dicts.pairs(one))
        if type_of(one) not in (list, tuple) or type_of(index) not in (list, type(None)):
            unknown("anything but a dict, list or tuple")
        names = None if index is None else _names(containers.spread(index))
        return containers.with_items(lambda values: of_items(names, values), one)

    dtypes.require_defaults()
    dtypes.require(dtypes.SCALARS, [name], "a name")
    return split(of, data)


def _names(keys: Sequence[Any]) -> Sequence[str]:
    if {*map(type, keys)} != {str} or len({*keys}) < len(keys):
        unknown("an index of anything but distinct, fixed strings")
    return keys
