"""Results that are made of parts: how they come apart, and go back together."""

import dataclasses
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np


class Form(NamedTuple):
    """A class and the keys of its parts: a range of positions, dict keys or attribute names."""

    type: type
    keys: Sequence[Any]

    @property
    def outline(self) -> Hashable:
        """Equal for forms that agree in structure."""
        cls = tuple if self.type in (list, np.ndarray) else self.type
        return cls, self.keys if isinstance(self.keys, range) else frozenset(self.keys)

    @property
    def has_attributes(self) -> bool:
        return not isinstance(self.keys, range) and not issubclass(self.type, dict)

    def split(self, value: Any) -> Iterable[Any]:
        if isinstance(self.keys, range):
            return value.tolist() if self.type is np.ndarray else value
        if issubclass(self.type, dict):
            return value.values()
        return [getattr(value, key) for key in self.keys]

    def build(self, parts: Iterable[Any]) -> Any:
        """One value of this form. Its `__init__` is not run: it has run already, or been traced."""
        if (cls := self.type) is tuple or cls is list:
            return cls(parts)
        if cls is np.ndarray:
            return np.array(list(parts))
        if issubclass(self.type, tuple):
            return tuple.__new__(self.type, parts)
        if issubclass(self.type, list):
            return self.type(parts)
        if issubclass(self.type, dict):
            return self.type(zip(self.keys, parts, strict=True))
        new: Any = Exception.__new__ if issubclass(self.type, BaseException) else object.__new__
        value = new(self.type)
        for key, part in zip(self.keys, parts, strict=True):
            object.__setattr__(value, key, part)
        return value

    def hold(self, arrays: Iterable[Any]) -> Any:
        """The container that a call returns for elements of this form."""
        return tuple(arrays) if self.type in (list, np.ndarray) else self.build(arrays)


def is_container(cls: type) -> bool:
    """Whether results of this class come back as one container of arrays."""
    if issubclass(cls, tuple):
        return cls is tuple or hasattr(cls, "_fields")
    return cls in (list, dict, OrderedDict) or dataclasses.is_dataclass(cls)


def form_of(value: Any) -> Form:
    if isinstance(value, tuple | list | np.ndarray):
        return Form(type(value), range(len(value)))
    if isinstance(value, dict):
        return Form(type(value), tuple(value))
    fields = [field.name for field in dataclasses.fields(value) if hasattr(value, field.name)]
    return Form(type(value), tuple(dict.fromkeys([*fields, *getattr(value, "__dict__", ())])))


def leaves(result: Any, path: tuple[Any, ...] = ()) -> list[tuple[tuple[Any, ...], Any]]:
    """The arrays in a call's result, each with the names or positions that lead to it."""
    if not is_container(type(result)):
        return [(path, result)]
    form = form_of(result)
    named = zip(getattr(result, "_fields", form.keys), form.split(result), strict=True)
    return [leaf for key, part in named for leaf in leaves(part, (*path, key))]


def map_leaves(change: Callable[[Any], Any], result: Any) -> Any:
    if not is_container(type(result)):
        return change(result)
    form = form_of(result)
    return form.hold([map_leaves(change, part) for part in form.split(result)])


def with_leaves(result: Any, arrays: Iterable[Any]) -> Any:
    """The structure of `result` around other arrays."""
    remaining = iter(arrays)
    return map_leaves(lambda _: next(remaining), result)
