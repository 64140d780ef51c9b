"""Functions that give on arrays what they give on each element, called once for many lanes."""

import functools
import itertools
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from types import MethodType
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.trace.branches import split
from autograph_runtime.trace.mapped import mapped
from autograph_runtime.trace.plain import real
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import (
    MODELS,
    Compound,
    Symbol,
    is_number,
    is_tuple,
    scalar_of,
    type_of,
)

from autograph.staging import arrays, calls
from autograph.staging.derivatives import chains
from autograph.staging.libraries.numpy import batches
from autograph.staging.libraries.numpy.batches import Partials
from autograph.staging.protocol import StagedType, regrouped

Function = Callable[..., Any]

# Arguments on which a function is tried, to learn the class of its result.
_SAMPLES: dict[Kind, tuple[Any, ...]] = {
    Kind.BOOL: (True, False),
    Kind.INT: (1, 2, 0, 10, -1, 100, 300, 1000, 2000, 10**4, 10**5, 10**6),
    Kind.FLOAT: (0.5, 1.5, 0.0, 10.0, -1.0, 100.0, 300.0, 1e3, 2e3, 1e4, 1e5, 1e6, 0.1, 1e-3, 3.0),
}
_MOST_TRIES = 256
_CALL_STEPS = 30  # what one is to compile, so that loops around it are not unrolled


def elementwise(
    function: Function | None = None,
    /,
    *,
    derivative: Function | Sequence[Function | None] | None = None,
) -> Any:
    """Declare that `function` has no effect, and gives on arrays what it gives on each element.

    A vectorized function then calls it on arrays of the elements that reach the call. `derivative`
    takes the same arguments, and gives the derivative by the first float among them, or a tuple
    with one for each positional argument. It may also be a sequence of functions, one for each.
    """
    if function is None:
        return partial(elementwise, derivative=derivative)
    rules = derivative if isinstance(derivative, Sequence) else [derivative]
    if not callable(function) or not all(rule is None or callable(rule) for rule in rules):
        raise TypeError("elementwise takes a callable, and callables as its derivative")
    return Elementwise(function, derivative)


class Elementwise:
    """What `elementwise` gives. Outside a trace it is the function."""

    __slots__ = ("function", "derivative", "__dict__", "__weakref__")

    def __init__(self, function: Function, derivative: Any) -> None:
        self.function, self.derivative = function, derivative
        functools.update_wrapper(self, function, updated=())

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> Any:
        """By name if it decorates a function, which can then no longer be found under its own."""
        name, found = vars(self).get("__qualname__", ""), sys.modules.get(self.__module__)
        for part in name.split("."):
            found = getattr(found, part, None)
        return name if found is self else (Elementwise, (self.function, self.derivative))

    def partials(self, args: Sequence[Any]) -> Partials:
        """A function for the derivative by each positional argument, or None."""
        if isinstance(rule := self.derivative, Sequence) or rule is None:
            return tuple(rule or ())
        floats = (at for at, arg in enumerate(args) if _holds_floats(arg))
        first = next(floats, 0)
        return tuple(partial(_part_of, rule, at, first, len(args)) for at in range(len(args)))


def _holds_floats(value: Any) -> bool:
    is_vector = type_of(value) is np.ndarray and type(value) not in (np.ndarray, Symbol)
    return (arrays.item_type(value) if is_vector else type_of(value)) in (float, np.float64)


def _part_of(rule: Function, at: int, first: int, count: int, /, *args: Any, **kwargs: Any) -> Any:
    """One of the derivatives that `rule` gives. A lone one is by the `first` float."""
    if isinstance(found := rule(*args, **kwargs), tuple) and len(found) == count:
        return found[at]
    if at != first:
        raise ValueError(f"the derivative must give a tuple of {count}, one for each argument")
    return found


class ElementwiseFunctions(StagedType):
    binds = True

    def call(self, wrapper: Elementwise, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        function = wrapper.function
        label = getattr(function, "__name__", type(function).__name__)

        def one_case(*args: Any) -> Any:
            return call(label, function, args, kwargs, derivative=wrapper.partials(args))

        return split(one_case, *args)


class _Slope:
    """A rule for a partial derivative, as a function of an operation's operands."""

    def __init__(self, on_arrays: Function, traced: Function) -> None:
        self.on_arrays, self.traced = on_arrays, traced

    def __call__(self, *columns: np.ndarray) -> Any:
        return self.on_arrays(*columns)


class Slopes(StagedType):
    def call(self, slope: _Slope, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if not chains.order.get():
            raise Unstageable("a rule is traced only if its own derivative is needed")
        return slope.traced(*args)


def call(
    label: str,
    function: Function,
    args: Sequence[Any],
    kwargs: Mapping[str, Any] = {},
    *,
    derivative: Partials | None = None,
    continuous: bool = False,
    example: Any = None,
) -> Any:
    """Trace `function(*args, **kwargs)`. `example` is a result, where one is known.

    `derivative` has a function like it for each positional argument, or None.
    """

    def attempt(*values: Any) -> Any:
        values = tuple(map(scalar_of, values))
        spread = [*map(_parts, values)]
        if any(
            not parts and not arrays.is_static(v) for v, parts in zip(values, spread, strict=True)
        ):
            return _otherwise(values)
        operands = [part for parts in spread for part in parts]
        fixed = [None if parts else _fixed(v) for v, parts in zip(values, spread, strict=True)]
        bind = partial(_bound, fixed, [*map(len, spread)], tuple(kwargs))
        result = _probe(label, bind(function), operands) if example is None else example
        if (leaves := _leaves(result)) is None:
            return _otherwise(values)
        classes = [type(leaf) for leaf in leaves]
        on_arrays = partial(_on_arrays, bind, result, classes, not operands)

        def slope(rule: Function) -> _Slope:
            own, keywords = regrouped(values, kwargs)
            return _Slope(on_arrays(rule), lambda *_: calls.call(rule, *own, **keywords))

        rules = [*(derivative or ())[: len(args)], *[None] * len(values)]
        partials = tuple(
            slope(rule) if rule and len(parts) == 1 else None
            for rule, parts in zip(rules, spread, strict=False)
            for _ in parts
        )
        current().budget.spent += _CALL_STEPS
        # With nothing that varies it is still called at run time, since what it reads may change.
        outputs = batches.on_lanes(
            label,
            on_arrays(function),
            operands or [0],
            classes,
            derivative=partials if derivative and operands else None,
            continuous=continuous,
        )
        return _rebuilt(result, iter(outputs))

    def _otherwise(values: tuple[Any, ...]) -> Any:
        """Item by item for a small array, and lane by lane for anything else."""
        if any(type_of(v) is np.ndarray and not arrays.is_static(v) for v in values):
            if (items := arrays.elementwise(attempt, *values)) is not NotImplemented:
                return items
        if arrays.is_static(*values):
            raise Unstageable(f"{label} gives something other than numbers")
        return mapped(function, *regrouped(values, kwargs))

    return split(attempt, *args, *kwargs.values())


def _parts(value: Any) -> Sequence[Any]:
    """The numbers from which an argument's array is made: one, two if it is complex, or none."""
    if type(value) is Compound and issubclass(value.type, complex):
        return value.parts
    return [value] if is_number(value) and type(value) is Symbol else []


def _fixed(value: Any) -> Any:
    """A static argument. An outside object goes as it is, and is read when the function runs."""
    return real(value) if isinstance(value, MODELS) or is_tuple(value) else value


def _bound(
    fixed: list[Any], widths: list[int], names: tuple[str, ...], function: Function
) -> Function:
    """`function`, taking the numbers or the arrays of its arguments' parts."""

    def call(*parts: Any) -> Any:
        remaining = iter(parts)
        values = [
            _joined(*itertools.islice(remaining, width)) if width else value
            for value, width in zip(fixed, widths, strict=True)
        ]
        count = len(values) - len(names)
        return function(*values[:count], **dict(zip(names, values[count:], strict=True)))

    return call


def _joined(real: Any, imag: Any = None) -> Any:
    """An array is copied, because `x *= 2` is no effect on a number."""
    if type(real) is not np.ndarray:
        return real if imag is None else complex(real, imag)
    return real.copy() if imag is None else np.stack([real, imag], axis=-1).view(complex)[:, 0]


def _probe(label: str, function: Function, operands: list[Any]) -> Any:
    samples = [[*map(x.type, _SAMPLES[x.kind])] if type(x) is Symbol else [x] for x in operands]
    alike = (
        [values[i % len(values)] for values in samples] for i in range(len(_SAMPLES[Kind.FLOAT]))
    )
    failure = None
    for given in itertools.islice(itertools.chain(alike, itertools.product(*samples)), _MOST_TRIES):
        try:
            return batches.strictly(function, *given)
        except Exception as error:
            failure = error
    raise Unstageable(f"{label} fails on every sample that it is tried on: {failure!r}")


def _leaves(result: Any) -> list[Any] | None:
    """The machine numbers in one element's result, or None if it holds anything else."""
    if is_tuple(result):
        parts = [leaves for leaves in map(_leaves, result) if leaves]
        return (
            [leaf for leaves in parts for leaf in leaves] if len(parts) == len(result) > 0 else None
        )
    if type(result) is np.ndarray and result.dtype.type in NUMBER_KINDS:
        return (
            [*result.flat] if 0 < result.size <= arrays.MAX_UNROLLED and result.ndim < 2 else None
        )
    if type(result) in (complex, np.complex128):
        return [float(result.real), float(result.imag)]
    return [result] if type(result) in NUMBER_KINDS else None


def _rebuilt(example: Any, outputs: Iterator[Any]) -> Any:
    if is_tuple(example):
        return tuple.__new__(type(example), [_rebuilt(part, outputs) for part in example])
    if type(example) is np.ndarray:
        return arrays.new(arrays.grid(outputs, example.shape))
    if isinstance(example, complex):
        return Compound(type(example), next(outputs), next(outputs))
    return next(outputs)


def _on_arrays(
    bind: Function, example: Any, classes: list[type], is_constant: bool, function: Function
) -> Function:
    """`function` as an operation calls it: with a column for each input, and each output."""
    bound, dtypes = bind(function), [Kind.of(cls).dtype for cls in classes]

    def call(*columns: np.ndarray) -> Any:
        size = len(columns[0])
        found = _columns(example, bound(*columns), () if is_constant else (size,))
        outputs = tuple(map(_widened, (np.broadcast_to(part, size) for part in found), dtypes))
        return outputs if len(outputs) > 1 else outputs[0]

    return call


def _columns(example: Any, result: Any, lanes: tuple[int, ...]) -> list[np.ndarray]:
    """The numbers of a result, in which one number may stand for a whole column."""
    if is_tuple(example):
        return [c for pair in zip(example, result, strict=True) for c in _columns(*pair, lanes)]
    if np.ma.is_masked(result):
        raise ValueError("an element is masked")
    shape, result = np.shape(example), np.asarray(result)
    if result.shape != (*lanes, *shape) and (shape or result.shape):
        raise ValueError(f"the result has the shape {result.shape}, not {(*lanes, *shape)}")
    if isinstance(example, complex):
        return [result.real, result.imag]
    return [*map(np.asarray, result.T)] if shape else [result]


def _widened(column: np.ndarray, dtype: np.dtype[Any]) -> np.ndarray:
    """A column of another kind is left as it is, for the operation to refuse."""
    is_alike = column.dtype.kind == dtype.kind and np.can_cast(column.dtype, dtype)
    return column.astype(dtype, copy=False) if is_alike else column


TYPES = [ElementwiseFunctions(Elementwise), Slopes(_Slope)]
