"""What the rules of derivatives compute with: values whose operators add unchecked operations."""

from collections.abc import Callable
from typing import Any

from autograph_runtime.ir import Constant, Opcode, Value, opcodes
from autograph_runtime.ir.analysis.constants import known
from autograph_runtime.transforms.edit import new_block, new_cond
from autograph_runtime.transforms.rewriter import Rewriter


def _operator(opcode: Opcode) -> Callable[..., "Term"]:
    return lambda self, *others: self.apply(opcode, *others)


def _both_ways(opcode: Opcode) -> tuple[Callable[..., "Term"], Callable[..., "Term"]]:
    return _operator(opcode), lambda self, other: self.like(other).apply(opcode, self)


class Term:
    def __init__(self, value: Value, rewriter: Rewriter, exact: bool) -> None:
        self.value, self._rewriter, self._exact = value, rewriter, exact

    @property
    def constant(self) -> Any:
        """Its number, if that is known."""
        return known(self.value)

    def like(self, item: Any) -> "Term":
        """A number or a value as a term of the same block."""
        if isinstance(item, Term):
            return item
        return Term(
            item if isinstance(item, Value) else Constant(item), self._rewriter, self._exact
        )

    def apply(self, opcode: Opcode, *others: Any) -> "Term":
        value = self._rewriter.emit(opcode, self.value, *(self.like(x).value for x in others))
        if self._exact and value.op.primitive and value.op.primitive.inexact:
            value.op.attrs["exact"] = True
        return self.like(value)

    def select(self, yes: Any, no: Any) -> "Term":
        return self.apply(opcodes.Select, yes, no)

    def branch(self, yes: "Term", otherwise: Callable[[], "Term"]) -> "Term":
        """`select` for a float, where the second is costly and seldom needed."""
        rewriter, outer = self._rewriter, self._rewriter.block
        cond = new_cond(self.value, outer, like=rewriter.op)
        new_block(cond, "then", [yes.value])
        rewriter.block = block = new_block(cond, "else")
        block.results, rewriter.block = [otherwise().value], outer
        return self.like(cond.outputs[0])

    __add__, __radd__ = _both_ways(opcodes.Add)
    __sub__, __rsub__ = _both_ways(opcodes.Sub)
    __mul__, __rmul__ = _both_ways(opcodes.Mul)
    __truediv__, __rtruediv__ = _both_ways(opcodes.Div)
    __pow__, __neg__, __abs__ = map(_operator, (opcodes.Pow, opcodes.Neg, opcodes.Abs))
    __and__, __xor__ = _operator(opcodes.And), _operator(opcodes.Xor)
    __lt__, __gt__ = _operator(opcodes.Less), _operator(opcodes.Greater)
    __eq__ = _operator(opcodes.Equal)  # type: ignore[assignment]
