"""What a trace takes for given: the hints that it follows, and the outside state that it reads."""

from collections.abc import Hashable
from typing import Any

from autograph_runtime.ir import Graph, Operation, opcodes
from autograph_runtime.trace.guards import Guards, Key, Reader
from autograph_runtime.trace.hints import Specialize
from autograph_runtime.trace.values import Symbol, is_number


class Assumptions:
    """`volatile` has the keys of guards that kept failing. With `mask`, exceptions are traced far
    enough to know their class.
    """

    def __init__(
        self, graph: Graph, hints: frozenset[Hashable], volatile: frozenset[Hashable], mask: bool
    ) -> None:
        self.hints = hints
        self.mask = mask
        self.guards = Guards()
        self.data_reads = 0  # of outside variables that hold neither code nor a module
        self.reads_settings = False  # of the process, such as its locale
        self.recursive: dict[object, type | None] = {}  # functions, and their results' classes
        self.outside_inputs: dict[Hashable, Symbol] = {}
        self.opened: dict[Hashable, Any] = {}  # stand-ins for variables that keep changing
        self._graph, self._volatile = graph, volatile

    def read(self, holder: Any, name: Hashable, reader: Reader) -> Any:
        """Read outside state under a guard. A number that keeps changing becomes an input."""
        key, value = (id(holder), name), reader()
        if key in self._volatile and type(value) in (int, float) and is_number(value):
            if Specialize(key) not in self.hints:
                return self._outside_input(key, reader, type(value))
        self.guards.watch(key, reader, value)
        return value

    def read_variable(self, holder: Any, name: Hashable, reader: Reader) -> Any:
        """`read`, for a caller that can do with a stand-in for an array, container or object."""
        self.guards.variables.setdefault(key := (id(holder), name), reader)
        return self.opened[key] if key in self.opened else self.read(holder, name, reader)

    def _outside_input(self, key: Key, reader: Reader, cls: type) -> Symbol:
        if key not in self.outside_inputs:
            name, attrs = f"{key[1]}:{len(self.outside_inputs)}", {"mode": "uniform", "label": key}
            op = Operation(opcodes.Placeholder, (), self._graph.root, name=name, attrs=attrs)
            self.outside_inputs[key] = Symbol(op, cls)
            op.outputs.append(self.outside_inputs[key])
            self.guards.add_inputs(
                key, lambda: [reader()], lambda: type(now := reader()) is cls and is_number(now)
            )
        return self.outside_inputs[key]
