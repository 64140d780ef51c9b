"""The common form of several values, so that one list of graph values can stand for any of them.

Branches, loops, recursive calls and tables all merge values this way: find the `Shape` that covers
them, `flatten` each into scalars, and `build` one value back from the merged scalars.
"""

import datetime
import enum
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from autograph_runtime.execute.value_types import VALUE_TYPES
from autograph_runtime.trace import logic, value_types
from autograph_runtime.trace.active import UNSET
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import (
    Choice,
    Compound,
    InMemory,
    Mutable,
    Poison,
    Struct,
    Symbol,
    is_number,
    is_small_int,
    is_tuple,
    same,
    type_of,
)
from autograph_runtime.trace.wide import words
from autograph_runtime.trace.wide.words import KEPT_BITS, Bounds, is_int

MAX_ALTERNATIVES = 32

_TOO_MANY = Poison(f"a variable takes more than {MAX_ALTERNATIVES} different forms")
_COLUMNS = (str, bytes, enum.Enum, datetime.date, datetime.timedelta)
_NUMBERS = (bool, int, float)

Lasting = Callable[[Any], bool]


def always(value: Any) -> bool:
    return True


def older_than(serial: int) -> Lasting:
    """A test for values that were made before a loop or call, and so outlive each run of it."""

    def lasting(value: Any) -> bool:
        if isinstance(value, Symbol | Mutable):
            return value.serial < serial
        if isinstance(value, Choice):
            return lasting(value.cases)
        if isinstance(value, Struct):
            return lasting(value.parts)
        return not is_tuple(value) or all(map(lasting, value))

    return lasting


never = older_than(-1)  # so only constants stand for themselves


def shape_of(values: Sequence[Any], lasting: Lasting = always) -> "Shape":
    """The shape that covers `values`. A `lasting` one may stand for itself if it is alone."""
    values = [value for value in values if value is not UNSET] or [UNSET]
    if all(same(value, values[0]) for value in values) and lasting(values[0]):
        return OneValue(values[0])
    return Union(values, lasting)


class Shape:
    types: list[type]  # of the scalars
    signature: Hashable  # equal for shapes that flatten alike

    def flatten(self, value: Any) -> list[Any]:
        """The scalars of a value that this shape covers. UNSET stands for any scalar."""
        return [UNSET] * len(self.types) if value is UNSET else self._flatten(value)

    def is_just(self, cls: type) -> bool:
        """Whether this covers the scalars of one class, and nothing else."""
        return False

    def is_among(self, classes: Sequence[type]) -> bool:
        """Whether all that this covers is scalars of these classes."""
        return False

    def _flatten(self, value: Any) -> list[Any]:
        raise NotImplementedError

    def build(self, scalars: Iterator[Any]) -> Any:
        raise NotImplementedError


class OneValue(Shape):
    def __init__(self, value: Any) -> None:
        self.value, self.types, self.signature = value, [], id(value)

    def _flatten(self, value: Any) -> list[Any]:
        return []

    def build(self, scalars: Iterator[Any]) -> Any:
        return self.value


class Scalar(Shape):
    def __init__(self, example: Any) -> None:
        self.sample = logic.sample_of(example)
        self.types, self.signature = [type_of(example)], type_of(example)

    def _flatten(self, value: Any) -> list[Any]:
        return [value]

    def build(self, scalars: Iterator[Any]) -> Any:
        scalar = next(scalars)
        if type(scalar) is Symbol:
            scalar.sample = self.sample
        return scalar


class Parts(Shape):
    """Tuples of one length, structs of one class, or copies of objects with the same fields."""

    def __init__(self, values: Sequence[Any], lasting: Lasting) -> None:
        self.example = values[0]
        self.keys = tuple(self.example.fields) if isinstance(self.example, Mutable) else ()
        if isinstance(self.example, Mutable):
            self.example = copy = self.example.with_fields({})
            for value in values:
                value.frozen = True  # the copy would not see it change
                copy.is_outside |= value.is_outside
                copy.sites, copy.holders = copy.sites | value.sites, copy.holders | value.holders
        elif isinstance(self.example, Struct):
            for value in values[1:]:
                self.example.meet(value)
        columns = zip(*map(_parts, values), strict=True)
        self.parts = [shape_of(column, lasting) for column in columns]
        self.types = [cls for part in self.parts for cls in part.types]
        self.signature = tuple(part.signature for part in self.parts)

    def _flatten(self, value: Any) -> list[Any]:
        pairs = zip(self.parts, _parts(value), strict=True)
        return [scalar for shape, part in pairs for scalar in shape.flatten(part)]

    def build(self, scalars: Iterator[Any]) -> Any:
        parts, cls = [part.build(scalars) for part in self.parts], type_of(self.example)
        if isinstance(self.example, Mutable):
            return self.example.with_fields(dict(zip(self.keys, parts, strict=True)))
        if is_tuple(self.example):
            return tuple.__new__(cls, parts)
        return self.example.with_parts(parts)


def _parts(value: Any) -> Sequence[Any]:
    if isinstance(value, Mutable):
        return tuple(value.fields.values())
    return value.parts if isinstance(value, Struct) else value


class CompoundShape(Parts):
    """Instances of one value type. A constant among them is packed on the path that has it."""

    def __init__(self, values: Sequence[Any], lasting: Lasting) -> None:
        outlines = [v if type(v) is Compound else value_types.outline(v) for v in values]
        super().__init__(outlines, lasting)

    def _flatten(self, value: Any) -> list[Any]:
        return super()._flatten(value if type(value) is Compound else value_types.packed(value))


class WideInts(Shape):
    """Ints of which some are wide. Those that are `kept` have a limit, or might never settle."""

    def __init__(self, values: Sequence[Any], kept: bool) -> None:
        bounds = Bounds.around(end for value in values for end in words.bounds_of(value))
        constants = [value.bit_length() for value in values if type(value) is int]
        bits = max([KEPT_BITS, *constants]) if kept else bounds.bits
        self.signature = self.bounds = bounds.meet(Bounds.of_bits(bits)).rounded()
        self.types = [int] * self.bounds.size

    def _flatten(self, value: Any) -> list[Any]:
        return words.words_of(words.limited(value, self.bounds.bits), self.bounds.size)

    def build(self, scalars: Iterator[Any]) -> Any:
        return words.from_words([next(scalars) for _ in self.types], self.bounds)


class Union(Shape):
    """One variant for each form that the values take, with flags if there are several."""

    def __init__(self, values: Sequence[Any], lasting: Lasting) -> None:
        self.lasting = lasting
        alternatives = [option for value in values for _, option in _cases(value)]
        self.columns = {option.type for option in alternatives if type(option) is Symbol}
        self.compounds = {option.type for option in alternatives if type(option) is Compound}
        if stored := {option.type for option in alternatives if isinstance(option, InMemory)}:
            twins = [x for x in alternatives if type(x) is Mutable and x.type in stored]
            current().path.heap.placement.move([site for x in twins for site in x.sites], False)
        self.crowded = self.is_wide = False
        groups = self._group(alternatives)
        if len(groups) > MAX_ALTERNATIVES:
            self.crowded = True
            self.is_wide = any(type(x) is int and not is_number(x) for x in alternatives)
            groups = self._group(alternatives)
        self.variants = {
            form: self._variant(form, group) for form, group in [*groups.items()][:MAX_ALTERNATIVES]
        }
        if len(groups) > MAX_ALTERNATIVES:
            self.variants[Poison] = OneValue(_TOO_MANY)
        self.flagged = len(self.variants) > 1
        self.numeric = self.flagged and all(form in _NUMBERS for form in self.variants)
        self.exact = self.numeric and all(map(_converts_exactly, values))
        self.types = [bool] * len(self.variants) if self.flagged else []
        self.types += [cls for variant in self.variants.values() for cls in variant.types]
        self.types += [float] * self.numeric
        self.signature = self.exact, *((f, v.signature) for f, v in self.variants.items())

    def is_just(self, cls: type) -> bool:
        return not self.flagged and type(self.variants.get(cls)) is Scalar

    def is_among(self, classes: Sequence[type]) -> bool:
        return all(form in classes for form in self.variants)

    def _group(self, alternatives: list[Any]) -> dict[Hashable, list[Any]]:
        groups: dict[Hashable, list[Any]] = {}
        for option in alternatives:
            groups.setdefault(self._form(option), []).append(option)
        return groups

    def _form(self, value: Any) -> Any:
        """Values of one form share a variant. A class stands for its scalars."""
        cls = type_of(value)
        if cls is int and (int in self.compounds or self.is_wide) and is_int(value):
            return WideInts
        if type(value) is Symbol or is_number(value) or cls is Poison:
            return cls
        if issubclass(cls, _COLUMNS) and type(value) is cls:
            if cls in self.columns or (self.crowded and cls not in VALUE_TYPES):
                return cls
        if self._packs(value) and (outline := value_types.outline(value)) is not None:
            value = outline
        if is_tuple(value):
            return Parts, cls, len(value)
        if isinstance(value, Struct):
            return Parts, type(value), cls, value.label, len(value.parts)
        if isinstance(value, Mutable) and (self.crowded or not self.lasting(value)):
            return (Parts, cls, *value.fields) if type(value) is Mutable else Poison
        return (OneValue, value) if cls in (str, bytes, int, range) else (OneValue, id(value))

    def _packs(self, value: Any) -> bool:
        """Whether a constant, if it is of a value type, has to become machine numbers."""
        return type(value) in self.compounds or (self.crowded and type(value) in VALUE_TYPES)

    def _variant(self, form: Any, group: list[Any]) -> Shape:
        first = group[0]
        if form is Poison:
            return OneValue(first if type(first) is Poison else _ITERATOR)
        if all(same(option, first) for option in group) and self.lasting(first):
            return OneValue(first)
        if form is WideInts:
            return WideInts(group, kept=self.lasting is not always)
        if isinstance(form, type):
            return Scalar(first)
        if form[0] is not Parts:
            return OneValue(first)
        return (CompoundShape if form[1] is Compound else Parts)(group, self.lasting)

    def _flatten(self, value: Any) -> list[Any]:
        cases: dict[Hashable, list[tuple[Any, Any]]] = {form: [] for form in self.variants}
        for flag, option in _cases(value):
            form = self._form(option)
            cases[form if form in cases else Poison].append((flag, option))
        scalars = []
        if self.flagged:
            scalars += [logic.either(*(flag for flag, _ in group)) for group in cases.values()]
        for variant, group in zip(self.variants.values(), cases.values(), strict=True):
            scalars += _blend(group, variant.flatten, len(variant.types))
        if self.numeric:
            scalars.append(as_float(value))
        return scalars

    def build(self, scalars: Iterator[Any]) -> Any:
        flags = [next(scalars) if self.flagged else True for _ in self.variants]
        options = [variant.build(scalars) for variant in self.variants.values()]
        view = next(scalars) if self.numeric else None
        cases = [case for case in zip(flags, options, strict=True) if case[0] is not False]
        return cases[0][1] if len(cases) == 1 else Choice(cases, view, self.exact)


_ITERATOR = Poison("an iterator is carried from one turn of a loop to the next")


def _cases(value: Any) -> Sequence[tuple[Any, Any]]:
    return value.cases if isinstance(value, Choice) else ((True, value),)


def _blend(
    cases: Sequence[tuple[Any, Any]], flatten: Callable[[Any], list[Any]], width: int
) -> list[Any]:
    scalars = [UNSET] * width
    for flag, option in cases:
        scalars = [logic.select(flag, *pair) for pair in zip(flatten(option), scalars, strict=True)]
    return scalars


def as_float(number: Any) -> Any:
    """A bool, int or float, or a choice of them, as a float."""
    if isinstance(number, Choice) and number.as_float is not None:
        return number.as_float
    return _blend(_cases(number), lambda option: [logic.to_float(option)], 1)[0]


def _converts_exactly(number: Any) -> bool:
    if isinstance(number, Choice) and number.exact:
        return True
    return all(type_of(option) is float or is_small_int(option) for _, option in _cases(number))


def types_of(shapes: list[Shape]) -> list[type]:
    return [cls for shape in shapes for cls in shape.types]


def flatten(shapes: list[Shape], values: list[Any], user: str) -> list[Any]:
    """The graph values that stand for `values` in the current block."""
    tracer = current()
    scalars = [s for shape, item in zip(shapes, values, strict=True) for s in shape.flatten(item)]
    return [
        tracer.builder.value(s, user, cls) for s, cls in zip(scalars, types_of(shapes), strict=True)
    ]
