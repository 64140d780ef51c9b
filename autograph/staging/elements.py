"""The stored attributes of objects that differ from element to element: Python reads each."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

from autograph_runtime.errors import an_instance
from autograph_runtime.trace.branches import bail_where, ladder
from autograph_runtime.trace.hints import Hint
from autograph_runtime.trace.mapped import external
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.value_types import value_type_of
from autograph_runtime.trace.values import Symbol

from autograph.staging import registry
from autograph.staging.lookup import MISSING

# One value of each class that an attribute may hold, besides that of the first element's.
_EXAMPLES = (MISSING, None, True, 1, 1.0, "1", Decimal(1), datetime.date(2000, 1, 1))


@dataclass(frozen=True)
class Holds(Hint):
    """In some element, this attribute of an `owner` holds a `cls`."""

    owner: type
    name: str
    cls: type


def stored(objects: Symbol, name: str, read: Callable[[Any], Any]) -> Any:
    """What `read`, which runs none of the user's code, gives for each object, or MISSING."""
    tracer, key = current(), ("attribute", objects.serial, name)
    if (known := tracer.path.facts.recall(key)) is not None:
        return known[0]
    if (sample := getattr(objects, "sample", None)) is None:
        raise Unstageable(f"an attribute is read from {an_instance(objects.type)} that varies")
    tracer.assumptions.guards.reads_elements = True
    label = f"reading {objects.type.__name__}.{name}"
    first = read(sample)
    examples = [first, *(example for example in _EXAMPLES if type(example) is not type(first))]
    tags = {type(example): tag for tag, example in enumerate(examples)}
    tag = external(lambda one: tags.get(type(read(one)), -1), [objects], 0, label, total=True)
    bail_where(tag < 0, f"{label} gives objects of several classes")

    def value(example: Any) -> Any:
        if example is None or example is MISSING:
            return example
        if registry.type_for(example) is not registry.PLAIN and not value_type_of(example):
            raise Unstageable(f"{label} gives {an_instance(type(example))} that varies")
        return external(read, [objects], example, label)

    arms = []
    for cls, position in [*tags.items()][1:]:
        if (hint := Holds(objects.type, name, cls)) in tracer.assumptions.hints:
            arms.append((partial(tag.__eq__, position), partial(value, examples[position])))
        else:
            bail_where(tag == position, f"{label} gives {an_instance(cls)}", [hint])
    result = ladder(arms, partial(value, first))
    tracer.path.facts.remember(key, (result,))
    return result
