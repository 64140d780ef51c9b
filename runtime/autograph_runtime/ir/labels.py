"""Short descriptions of values and operations, for the text and the drawing of a graph."""

import linecache
import os
import reprlib
from collections.abc import Iterable

from autograph_runtime.ir import opcodes
from autograph_runtime.ir.nodes import Block, Constant, Operation, Value


class Labels:
    """Numbers the values of one graph in the order in which they are asked for."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}

    def value(self, value: Value) -> str:
        if isinstance(value, Constant):
            if value.is_table:
                return f"table[{len(value.value)}]"
            return "_" if value.undefined else reprlib.repr(value.value)
        if value.op.type is opcodes.Placeholder:
            return value.op.name
        return f"%{self._numbers.setdefault(id(value), len(self._numbers))}"

    def values(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self.value, values))

    def typed(self, values: Iterable[Value]) -> str:
        return ", ".join(f"{self.value(value)}: {value.type.__name__}" for value in values)

    def call(self, op: Operation) -> str:
        """The operation and its inputs, such as `Mul(%3, 2)`."""
        details = [self.values(op.inputs)] if op.inputs else []
        if "cause" in op.attrs:
            details.append(repr(op.attrs["cause"].reason))
        if "target" in op.attrs:
            details.append(f"to={op.attrs['target'].name}")
        details += [op.attrs[key] for key in ("mode", "side", "region") if key in op.attrs]
        if op.type is opcodes.External:
            details.insert(0, op.attrs.get("label", "a call"))
        return f"{op.type}({', '.join(details)})"

    def ending(self, block: Block) -> str | None:
        """What a block does with its results, if any lane reaches its end."""
        if block.results is None:
            return None
        verb = {"root": "return", "test": "if"}.get(block.role, "yield")
        if block.op and block.op.type is opcodes.While:
            verb = "next"
        return f"{verb} {self.values(block.results)}".rstrip()


def location(op: Operation) -> str:
    return f"{os.path.basename(op.source.file)}:{op.source.line}" if op.source else ""


def source_text(op: Operation) -> str:
    return linecache.getline(*op.source).strip() if op.source else ""
