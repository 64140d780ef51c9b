"""Names: globals, closure cells, variables that may be unbound, and imports."""

import importlib.util
import sys
from collections.abc import Callable
from functools import partial
from types import CellType, FunctionType
from typing import Any

from autograph_runtime.trace import exceptions
from autograph_runtime.trace.active import UNBOUND
from autograph_runtime.trace.branches import cond, only, where
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Choice, Poison

from autograph.ops.variables import cell_of, unbound_error
from autograph.staging import attributes
from autograph.staging.lookup import MISSING, noted, read_entry


def load_global(name: str) -> Any:
    frame = sys._getframe(1)
    for namespace in (frame.f_globals, frame.f_builtins):
        if (value := read_entry(namespace, name)) is not MISSING:
            return value
    exceptions.throw(exceptions.opaque(NameError))


def load_cell(variable: FunctionType) -> Any:
    """The value of the free variable that `lambda: x` reads."""
    cell, name = cell_of(variable), variable.__code__.co_freevars[0]
    value = current().assumptions.read_variable(cell, name, partial(_contents, cell))
    return bound(noted(value), name, free=True)


def _contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return UNBOUND


def own_cells(variables: FunctionType) -> None:
    for cell in variables.__closure__ or ():
        current().path.heap.own(cell)


def assign(variable: Callable[[], Any], value: Any) -> Any:
    heap = current().path.heap
    if (cell := heap.cell(cell_of(variable))) is None:
        raise Unstageable("a variable of an enclosing function is assigned")
    heap.write(cell, "value", value)
    return value


def bound(value: Any, name: str, free: bool = False) -> Any:
    if value is not UNBOUND and type(value) not in (Choice, Poison):
        return value
    unbound = where(value, lambda option: option is UNBOUND)
    cond(unbound, lambda: exceptions.throw(unbound_error(name, free)))
    return only(value, lambda option: option is not UNBOUND)


def import_module(name: str, top: bool = False) -> Any:
    module = read_entry(sys.modules, name)
    if module is MISSING or module is None:
        raise Unstageable(f"{name} has not been imported yet, and importing has effects")
    return import_module(name.partition(".")[0]) if top else module


def import_from(module: str | None, name: str, level: int) -> Any:
    package = sys._getframe(1).f_globals.get("__package__")
    absolute = importlib.util.resolve_name("." * level + (module or ""), package)

    def missing() -> Any:
        return import_module(f"{absolute}.{name}")

    return attributes.get_attr(import_module(absolute), name, missing)
