"""Calls of pure functions: made now on static arguments, and otherwise once for each lane."""

import decimal
import itertools
import operator
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from autograph_runtime.errors import an_instance
from autograph_runtime.execute.value_types import NO_MEMORY, VALUE_TYPES
from autograph_runtime.ir import Kind, opcodes
from autograph_runtime.ir.external import Surprise
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.ir.primitives.checks import MAY_FAIL
from autograph_runtime.thread_warnings import warnings_here
from autograph_runtime.trace import exceptions, settings, value_types
from autograph_runtime.trace.branches import split
from autograph_runtime.trace.costs import require_affordable
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.hints import Overflows
from autograph_runtime.trace.logic import sample_of
from autograph_runtime.trace.plain import Filler, Template, Undecided, is_atom_type
from autograph_runtime.trace.settings import require_silent_underflow
from autograph_runtime.trace.signals import Unstageable, current_source
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import (
    ITEMS,
    Compound,
    Mutable,
    Symbol,
    is_number,
    is_tuple,
    type_of,
)
from autograph_runtime.trace.wide.words import KEPT_BITS, Bounds, from_words, words_of

_SAMPLES: dict[Kind, tuple[Any, ...]] = {
    Kind.BOOL: (True, False, True, False),
    Kind.INT: (1, 2, 0, 65),
    Kind.FLOAT: (0.5, 1.5, 2.0, -1.0),
}
_MAX_VECTOR = 4096  # items of an array that the trace may write one by one
_ERRORS = (ValueError, OverflowError, ZeroDivisionError, TypeError, IndexError, KeyError)
_SIGNALS = (decimal.InvalidOperation, decimal.DivisionByZero)
_TEXTS = ("1", "a", "2000-01-01", "0000")
# What may be given any class: it calls nothing of the class's own.
_TAKE_CLASSES = (operator.eq, operator.ne, operator.contains, operator.or_, bool, hash, str, repr)

Function = Callable[..., Any]


def pure_call(function: Function, args: Sequence[Any], kwargs: Mapping[str, Any] = {}) -> Any:
    """Call a function that has no effect and reads nothing but its arguments."""
    if (
        not kwargs
        and all(type(x) in (int, float, bool) for x in args)
        and not _is_decimals(function)
    ):
        require_affordable(function, args)
        result = _run(partial(function, *args))
        return result if type(result) in (int, float, bool, str) else _adopt(result, Template())
    return mapped(function, args, kwargs)


def mapped(
    function: Function,
    args: Sequence[Any],
    kwargs: Mapping[str, Any] = {},
    *,
    example: Any = None,
    total: bool = False,
    resolved: dict[int, Any] | None = None,
) -> Any:
    """`pure_call`, given an `example` of the result's form, or told that it cannot fail."""
    template, args = Template(resolved), [*map(value_types.boxed, args)]
    try:
        fillers = [template.filler(arg) for arg in (*args, *kwargs.values())]
    except Undecided as undecided:
        choice, key = undecided.choice, undecided.key
        again = partial(mapped, function, args, kwargs, example=example, total=total)
        return split(lambda one: again(resolved={**(resolved or {}), key: one}), choice)
    per_lane, inputs = _bind(function, list(kwargs), fillers), template.symbols
    name = getattr(function, "__qualname__", None) or getattr(function, "__name__", "a function")
    if template.classes and not total and not any(function is known for known in _TAKE_CLASSES):
        raise Unstageable(f"{name} is given the class {template.classes[0].__name__}")
    settings.watch_locale(function)
    if uses_decimal := template.uses_decimal or _is_decimals(function):
        settings.watch_decimal_context()
    if uses_numpy := template.uses_numpy or _is_numpys(function):
        require_silent_underflow()
    if not inputs:
        given = [fill(()) for fill in fillers]
        require_affordable(function, given)
        if uses_numpy and settings.names_the_clock(given):
            raise Unstageable(f"{name} may read the clock")
        return _adopt(_as_printed(_run(per_lane), uses_numpy), template)
    if example is None:
        require_affordable(function, _on_samples(fillers, inputs), on_samples=True)
    if uses_numpy:
        if settings.names_the_clock(_on_samples(fillers, inputs)):
            raise Unstageable(f"{name} may read the clock")
        per_lane = partial(_refusing_warnings, per_lane)
    elif not kwargs and all(type(arg) in (Symbol, str) or is_number(arg) for arg in args):
        per_lane, inputs = function, list(args)  # no wrapper for each lane to pay for
    if example is None:
        if type(example := _probe(per_lane, inputs, name)) is int and not total:
            return _new_int(per_lane, inputs, example, name, _SIGNALS if uses_decimal else ())
    example = _as_printed(example, uses_numpy)
    if type(example) is list and all(
        is_atom_type(type_of(arg)) for arg in (*args, *kwargs.values())
    ):
        return _new_list(per_lane, inputs, example[0] if example else "", name)
    if not _is_plain(example):
        raise forced(f"{name} gives {an_instance(type(example))} that varies", *inputs)
    return external(per_lane, inputs, example, name, total, _SIGNALS if uses_decimal else ())


def _is_plain(example: Any) -> bool:
    if is_tuple(example):
        return bool(example) and all(map(_is_plain, example))
    return is_atom_type(type(example)) or value_types.as_numbers(example) is not None


def _new_int(per_lane: Function, inputs: list[Any], example: int, name: str, errors: Any) -> Any:
    """An int that Python makes for each lane: a machine int, until one does not fit."""
    hint, bounds = Overflows(current_source(), name), Bounds.of_bits(KEPT_BITS)
    if is_number(example) and hint not in current().assumptions.hints:
        return external(per_lane, inputs, example, name, errors=errors, hints=frozenset([hint]))

    def as_words(*items: Any) -> tuple[int, ...]:
        if type(number := per_lane(*items)) is not int:
            raise _unlike(number, example)
        if not bounds.low <= number <= bounds.high:
            raise Surprise(f"returned an int of more than {KEPT_BITS} bits")
        return tuple(words_of(number, bounds.size))

    return from_words(external(as_words, inputs, (0,) * bounds.size, name, errors=errors), bounds)


def _new_list(per_lane: Function, inputs: list[Any], item: Any, name: str) -> Any:
    """A list that Python makes for each lane, and hands over item by item."""
    if not _is_plain(item):
        raise forced(f"{name} gives a list that varies", *inputs)
    lists = external(per_lane, inputs, [], name)
    size = external(len, [lists], 0, name, total=True)
    return current().language.list_of(
        size, lambda i: external(operator.getitem, [lists, i], item, name)
    )


def _is_decimals(function: Any) -> bool:
    return getattr(function, "__objclass__", function) is decimal.Decimal


def _is_numpys(function: Any) -> bool:
    owner = getattr(function, "__objclass__", function)
    module = getattr(owner, "__module__", None) or ""
    return isinstance(function, np.ufunc) or module.partition(".")[0] == "numpy"


def _on_samples(fillers: list[Filler], symbols: list[Symbol]) -> list[Any]:
    """The arguments, with something like the costliest sample in place of each symbol."""
    samples = [_samples(symbol)[symbol.kind is Kind.INT] for symbol in symbols]
    try:
        return [fill(samples) for fill in fillers]
    except (Surprise, ValueError, TypeError):
        return []


def _as_printed(result: Any, uses_numpy: bool) -> Any:
    if uses_numpy and isinstance(result, str | bytes):
        settings.watch_print_options()
    return result


def _bind(function: Function, keywords: list[str], fillers: list[Filler]) -> Function:
    """`function` with one parameter for each symbol among its arguments."""
    count = len(fillers) - len(keywords)

    def call(*items: Any) -> Any:
        values = [fill(items) for fill in fillers]
        if keywords:
            return function(*values[:count], **dict(zip(keywords, values[count:], strict=True)))
        return function(*values)

    return call


def _refusing_warnings(per_lane: Function, *items: Any) -> Any:
    """A warning is an effect, so the element that causes one has to replay."""
    if settings.names_the_clock(items):
        raise Surprise("may read the clock")
    try:
        with np.errstate(all="raise", under="ignore"):
            return per_lane(*items)
    except FloatingPointError as error:
        raise Surprise(f"warns: {error}") from None


@contextmanager
def _on_trial() -> Iterator[None]:
    """For a call that is made while tracing: it shows no warning, and raises no decimal flag."""
    with warnings_here("error"), decimal.localcontext():
        yield


def _run(call: Function) -> Any:
    try:
        with _on_trial(), np.errstate(all="raise", under="ignore"):
            return call()
    except (FloatingPointError, Warning, RecursionError, MemoryError) as error:
        raise Unstageable(f"a calculation gives {type(error).__name__}: {error}") from None
    except Exception as error:
        if "read-only" in str(error):
            raise Unstageable("a NumPy function writes into an array") from None
        raised = error.with_traceback(None)
    exceptions.throw(raised)


def _adopt(result: Any, template: Template) -> Any:
    """Take a new list or dict into the trace, which may then change it."""
    if id(result) in template.originals:
        return template.originals[id(result)][0]
    if is_tuple(result) and id(result) not in template.outside:
        return tuple.__new__(type(result), [_adopt(item, template) for item in result])
    if type(result) not in (list, dict, set, np.ndarray) or id(result) in template.outside:
        return result
    if type(result) is set or (type(result) is np.ndarray and not _is_small_vector(result)):
        for original, _ in template.originals.values():
            if type(original) is Mutable and getattr(result, "base", None) is not None:
                original.frozen = True  # the view would not see it change
        return current().path.heap.adopt(result)
    items = tuple(result.items() if type(result) is dict else result)
    adopted = tuple(_adopt(item, template) for item in items)
    return Mutable(type(result), {ITEMS: adopted})


def _is_small_vector(array: np.ndarray) -> bool:
    is_native = array.dtype.type in NUMBER_KINDS and array.dtype.isnative
    return is_native and array.ndim == 1 and array.base is None and 0 < len(array) <= _MAX_VECTOR


def _samples(item: Any) -> tuple[Any, ...]:
    if type(item) is not Symbol:
        return (item,) * 4
    if item.type is str:
        return sample_of(item) or _TEXTS[0], *_TEXTS
    if item.type is decimal.Decimal:
        return (*map(decimal.Decimal, _SAMPLES[Kind.INT]),)
    return _SAMPLES.get(item.kind) or (sample_of(item),)


def _probe(per_lane: Function, symbols: list[Any], name: str) -> Any:
    """A result that the call can have."""
    samples, empty, failure = [*map(_samples, symbols)], None, ""
    mixed = itertools.islice(itertools.product(*samples), 64)
    for items in itertools.chain(zip(*samples, strict=False), mixed):
        try:
            with _on_trial():
                result = per_lane(*items)
        except Exception as error:
            failure = failure or f"{type(error).__name__}: {error}"
            continue
        if type(result) is not list or result:  # an empty list does not show what its items are
            return result
        empty = result
    if empty is not None:
        return empty
    raise forced(f"{name} fails on sample values, with {failure}", *symbols)


def _leaves(example: Any) -> list[Any]:
    """The scalars in a result, each of which is an output."""
    if (numbers := value_types.as_numbers(example)) is not None:
        return list(numbers.parts)
    return [leaf for part in example for leaf in _leaves(part)] if is_tuple(example) else [example]


def _splitter(example: Any) -> Callable[[Any], Sequence[Any]]:
    """What gives the `_leaves` of a result quickly, or raises if it is not like `example`."""
    cls, numbers = type(example), value_types.as_numbers(example)
    parts = [*map(_splitter, example)] if is_tuple(example) else None

    def leaves(result: Any) -> Sequence[Any]:
        if type(result) is not cls or (parts is not None and len(result) != len(parts)):
            raise _unlike(result, example)
        if numbers is not None:
            packed = VALUE_TYPES[cls].pack(result, NO_MEMORY)
            if packed is None or packed.label != numbers.label:
                raise _unlike(result, example)
            return packed.parts
        if parts is None:
            return (result,)
        return [leaf for found in map(operator.call, parts, result) for leaf in found]

    return leaves


def _unlike(result: Any, example: Any) -> Surprise:
    found, wanted = type(result).__name__, type(example).__name__
    if found == wanted:
        return Surprise(f"returned {an_instance(type(result))} that does not fit the trace")
    return Surprise(f"returned {found} where the trace expected {wanted}")


def _rebuild(example: Any, scalars: Iterator[Any]) -> Any:
    if (numbers := value_types.as_numbers(example)) is not None:
        return Compound(type(example), *(next(scalars) for _ in numbers.parts), label=numbers.label)
    if is_tuple(example):
        return tuple.__new__(type(example), [_rebuild(part, scalars) for part in example])
    scalar = next(scalars)
    scalar.sample = example
    return value_types.unboxed(scalar)


def external(
    per_lane: Function,
    inputs: Sequence[Any],
    example: Any,
    name: str,
    total: bool = False,
    errors: tuple[type[Exception], ...] = (),
    hints: frozenset[Hashable] = frozenset(),
) -> Any:
    """Emit a call for each lane, whose result has the form of `example`. Nothing is checked.

    Handlers catch the classes that they name, the usual ones, and these `errors`. An int that is
    too wide gives `hints`.
    """
    tracer, leaves = current(), _leaves(example)
    if leaves[0] is not example:
        per_lane = partial(_flattened, per_lane, _splitter(example))
    named = () if total else tuple(c for handler in tracer.path.handlers for c in handler.classes)
    unusual = (
        c for c in named if c not in (Exception, BaseException, ArithmeticError, LookupError)
    )
    possible: list[Any] = [*_ERRORS, *errors, *unusual]
    caught = [*dict.fromkeys(c for c in possible if issubclass(c, named))]
    types = [type(leaf) for leaf in leaves]
    if caught or (tracer.assumptions.mask and tracer.path.handlers and not total):
        per_lane = partial(_catching, per_lane, caught, leaves)
        types.append(int)
    checks = () if total else (MAY_FAIL._replace(hints=hints),)
    attrs = {"function": per_lane, "label": name}
    op = tracer.builder.operation(opcodes.External, inputs, checks=checks, attrs=attrs)
    outputs = tracer.builder.place(op, types)
    for position, cls in enumerate(caught, 1):
        exceptions.throw_where(outputs[-1] == position, cls)
    return _rebuild(example, iter(outputs))


def _flattened(per_lane: Function, splitter: Function, *items: Any) -> Any:
    return tuple(leaves) if len(leaves := splitter(per_lane(*items))) > 1 else leaves[0]


def _catching(per_lane: Function, classes: list[type], leaves: list[Any], *items: Any) -> Any:
    """The outputs, and then which of `classes` was raised, counting from 1."""
    try:
        result = per_lane(*items)
    except Surprise:
        raise
    except Exception as error:
        if type(error) not in classes:
            raise Surprise(f"raised {type(error).__name__}", raises=True) from None
        return *leaves, classes.index(type(error)) + 1
    return (*result, 0) if len(leaves) > 1 else (result, 0)
