"""A function's derivative by its parameters, as something that can be traced."""

import functools
import inspect
from collections.abc import Sequence
from functools import partial
from types import MethodType
from typing import Any

import numpy as np
from autograph_runtime.errors import FallbackError, an_instance
from autograph_runtime.execute.forms import form_of, is_container
from autograph_runtime.trace.branches import split
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Choice, Compound, Mutable, type_of

from autograph.signatures import signature_of
from autograph.staging import arrays, calls, registry
from autograph.staging.derivatives import floats, rules
from autograph.staging.derivatives.chains import Derivation, order_changed
from autograph.staging.derivatives.slopes import is_complex, parts
from autograph.staging.protocol import StagedType
from autograph.staging.types import dicts


class NeedsReplay(FallbackError):
    """An element has run in CPython, which gives no derivative. The caller adds why it did."""


class Differentiated:
    """The derivative of a function of single elements. It exists only as a graph."""

    def __init__(self, vectorized: Any, wrt: Any, with_value: bool) -> None:
        self._vectorized, function = vectorized, vectorized.__wrapped__
        functools.update_wrapper(self, function, updated=())
        self.function, self.wrt, self.with_value = function, wrt, with_value
        self.names: tuple[str, ...] = tuple(wrt) if isinstance(wrt, tuple | list) else (wrt,)
        if not self.names or not all(isinstance(name, str) for name in self.names):
            raise TypeError(f"wrt is a parameter's name or a tuple of names, not {wrt!r}")
        self.signature = signature_of(function)
        for name in self.names:
            if name not in self.signature.parameters:
                known = ", ".join(self.signature.parameters) or "none"
                raise ValueError(f"{name!r} is not a parameter of {self.title}, which has {known}")

    @property
    def title(self) -> str:
        return str(getattr(self, "__qualname__", self.function))

    def bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> inspect.BoundArguments:
        """The arguments by name. Those to differentiate by are there even if they are defaults."""
        bound = self.signature.bind(*args, **kwargs)
        if not bound.arguments.keys() >= {*self.names}:
            bound.apply_defaults()
        return bound

    def require_floats(
        self, args: Sequence[Any], kwargs: dict[str, Any], is_element: bool = False
    ) -> None:
        """One element of a column of lists may hold none, though the others do."""
        arguments = self.bind(args, kwargs).arguments
        for name in self.names:
            value = arguments[name]
            if not (_may_hold_float(value) or is_element and type(value) is list):
                found = getattr(value, "dtype", type(value).__name__)
                raise TypeError(
                    f"{self.title} has no derivative by {name!r}, which holds no float ({found})"
                )

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Only an element that is replayed gets here."""
        self.require_floats(args, kwargs, is_element=True)
        original = self.function
        while type(original) is Differentiated:
            original = original.function
        original(*args, **kwargs)
        raise NeedsReplay(f"an element of {self.title} needs replay, so it has no derivative")

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        is_method = instance is not None and hasattr(type(self.function), "__get__")
        return MethodType(self, instance) if is_method else self

    def __repr__(self) -> str:
        return f"<derivative of {self.function!r} by {self.wrt!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Differentiated, (self._vectorized, self.wrt, self.with_value)


def _may_hold_float(value: Any) -> bool:
    if is_container(type(value)):
        return any(map(_may_hold_float, form_of(value).split(value)))
    if (dtype := getattr(value, "dtype", None)) is None:
        return not isinstance(value, int | complex | str | bytes | None)
    if hasattr(dtype, "is_numeric"):  # Polars
        return not dtype.is_integer()
    return getattr(dtype, "kind", "O") in "fO"


class Derivatives(StagedType):
    def call(self, derivative: Differentiated, args: tuple[Any, ...], kwargs: Any) -> Any:
        try:
            bound = derivative.bind(args, kwargs)
        except TypeError as error:
            raise Unstageable(f"a call has the wrong arguments: {error}") from None
        given = (bound.arguments[name] for name in derivative.names)
        return split(partial(_trace, derivative, bound), *given)


def _trace(derivative: Differentiated, bound: inspect.BoundArguments, *given: Any) -> Any:
    level, directions = Derivation(), dict[int, int]()  # by the id of each seed

    def seed(item: Any) -> Any:
        if not floats.is_float(item):
            return item
        direction, seeded = level.directions, level.seed(item)
        directions[id(seeded)] = direction
        return seeded

    parameters = {}
    for name, value in dict(zip(derivative.names, given, strict=True)).items():
        before, parameters[name] = level.directions, _read_only(floats.mapped(seed, value))
        if level.directions == before:
            raise Unstageable(
                f"{name} is {an_instance(type_of(value))}, not a float, nor a tuple, list, dict,"
                " dataclass or vector that holds one"
            )
    seeded = inspect.BoundArguments(bound.signature, bound.arguments | parameters)
    for name, value in parameters.items():
        if bound.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            seeded.arguments[name] = dict(dicts.pairs(value))
    with order_changed(1):
        result = calls.call(derivative.function, *seeded.args, **seeded.kwargs)

    def slopes(item: Any) -> Any:
        if id(item) not in directions:
            if floats.is_float(item):
                raise Unstageable("there is no derivative by a parameter whose form varies")
            return None
        return floats.mapped(partial(_tangent, level, directions[id(item)]), result, "slopes")

    found = [floats.mapped(slopes, _as_tuples(parameters[name])) for name in derivative.names]
    answer = found[0] if isinstance(derivative.wrt, str) else tuple(found)
    return (floats.with_floats(level.hold, result), answer) if derivative.with_value else answer


def _read_only(value: Any) -> Any:
    """The function has a copy of its parameter, so a write would not reach the caller's."""
    if type(value) is Mutable:
        value.frozen = True
    for part in value.fields.values() if type(value) is Mutable else ():
        _read_only(part)
    for part in value if isinstance(value, tuple) else ():
        _read_only(part)
    return value


def _as_tuples(parameter: Any) -> Any:
    """An array holds only numbers, but the derivative by one of its items may be anything."""
    if type_of(parameter) is np.ndarray and (grid := arrays.grid_of(parameter)) is not None:
        return arrays.nested(grid) if grid.ndim else grid.item()
    return parameter


def _tangent(level: Derivation, direction: int, item: Any) -> Any:
    """An int or a bool is constant between its steps. Text and None have None."""
    if type(item) is Choice:
        item = item.as_float
    if is_complex(item):
        return Compound(complex, *(level.tangent(direction, x) for x in parts(item)))
    if floats.is_float(item):
        return level.tangent(direction, item)
    if item is None or issubclass(type_of(item), str):
        return None
    if not issubclass(type_of(item), int | np.integer | np.bool_):
        raise Unstageable(f"the result holds {an_instance(type_of(item))}, which has no derivative")
    return 0.0


registry.register(Derivatives(Differentiated), overloads=rules.OVERLOADS)
