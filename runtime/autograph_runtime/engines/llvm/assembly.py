"""Writing LLVM IR as text. Nothing here knows of lanes or graphs."""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any, NamedTuple


class Ref(NamedTuple):
    """An LLVM value. It prints with its type, as most operands are written."""

    type: str
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def word(number: int) -> Ref:
    return Ref("i64", str(number))


def pointer(address: int) -> Ref:
    return Ref("ptr", f"inttoptr (i64 {address} to ptr)")


def c_function(function: Any) -> str:
    """A ctypes function as a callee. Going by address leaves no symbol to be resolved."""
    return pointer(ctypes.cast(function, ctypes.c_void_p).value or 0).name


class Module:
    def __init__(self) -> None:
        self.globals: dict[str, str] = {}  # declarations and constants, by name
        self.functions: dict[str, Function] = {}

    def __str__(self) -> str:
        rarely = '!0 = !{!"branch_weights", i32 1, i32 100000}'
        return "\n".join([*self.globals.values(), *map(str, self.functions.values()), rarely])


class Function:
    def __init__(self, module: Module, name: str, returns: str, takes: Sequence[str]) -> None:
        self.module, self.name, self.returns = module, name, returns
        self.parameters = [Ref(type, f"%p{i}") for i, type in enumerate(takes)]
        self._prologue: list[str] = []
        self._body: list[str] = []
        self._lines = self._body
        self._serials = count()
        module.functions[name] = self

    def __str__(self) -> str:
        parameters = ", ".join(map(str, self.parameters))
        # Without "stackrealign", vectors are spilled to slots that straddle cache lines.
        head = f'define {self.returns} {self.name}({parameters}) nounwind "stackrealign" {{'
        return "\n".join([head, *self._prologue, *self._body, "}"])

    # Instructions

    def do(self, instruction: str) -> None:
        self._lines.append(instruction)

    def emit(self, type: str, instruction: str) -> Ref:
        name = f"%v{next(self._serials)}"
        self._lines.append(f"{name} = {instruction}")
        return Ref(type, name)

    def binary(self, opcode: str, a: Ref, b: Ref | int) -> Ref:
        type = "i1" if opcode.startswith("icmp") else a.type
        return self.emit(type, f"{opcode} {a}, {b.name if isinstance(b, Ref) else b}")

    def cast(self, opcode: str, value: Ref, type: str) -> Ref:
        return value if value.type == type else self.emit(type, f"{opcode} {value} to {type}")

    def call(self, returns: str, callee: str, *arguments: Ref) -> Ref:
        instruction = f"call {returns} {callee}({', '.join(map(str, arguments))})"
        if returns != "void":
            return self.emit(returns, instruction)
        self.do(instruction)
        return Ref("void", "")

    def intrinsic(self, returns: str, name: str, *arguments: Ref) -> Ref:
        name, types = f"@llvm.{name}", ", ".join(argument.type for argument in arguments)
        self.module.globals[name] = f"declare {returns} {name}({types})"
        return self.call(returns, name, *arguments)

    def fields(self, struct: Ref) -> list[Ref]:
        types = struct.type.strip("{}").split(", ")
        return [self.emit(type, f"extractvalue {struct}, {at}") for at, type in enumerate(types)]

    def return_fields(self, fields: Sequence[Ref]) -> None:
        """Return a struct that begins with these, and is otherwise zeros."""
        struct = Ref(self.returns, "zeroinitializer")
        for at, field in enumerate(fields):
            struct = self.emit(self.returns, f"insertvalue {struct}, {field}, {at}")
        self.do(f"ret {struct}")

    # Memory

    def offset(self, base: Ref, index: Ref | int, item: str = "i64") -> Ref:
        index = index if isinstance(index, Ref) else word(index)
        return self.emit("ptr", f"getelementptr {item}, {base}, {index}")

    def load(self, type: str, address: Ref, align: int = 8) -> Ref:
        return self.emit(type, f"load {type}, {address}, align {align}")

    def store(self, value: Ref, address: Ref, align: int = 8) -> None:
        self.do(f"store {value}, {address}, align {align}")

    def local(self, first: Ref) -> Ref:
        """The address of a new variable."""
        with self.in_prologue():
            address = self.emit("ptr", f"alloca {first.type}, align 8")
        self.store(first, address)
        return address

    # Control

    @contextmanager
    def in_prologue(self) -> Iterator[None]:
        """Write code that runs once, and whose values are visible everywhere."""
        outer, self._lines = self._lines, self._prologue
        yield
        self._lines = outer

    def label(self) -> str:
        return f"b{next(self._serials)}"

    def enter(self, label: str) -> None:
        """Go on in the block `label`."""
        self.do(f"br label %{label}\n{label}:")

    def branch(self, test: Ref, yes: str, rarely: bool = False) -> None:
        """Jump to `yes` if `test` holds."""
        no = self.label()
        self.do(f"br {test}, label %{yes}, label %{no}{', !prof !0' * rarely}\n{no}:")

    def jump(self, label: str) -> None:
        self.do(f"br label %{label}\n{self.label()}:")

    def leave(self) -> None:
        """Return early, with zeros."""
        result = "" if self.returns == "void" else "zeroinitializer"
        self.do(f"ret {self.returns} {result}\n{self.label()}:")

    @contextmanager
    def when(self, test: Ref, rarely: bool = False) -> Iterator[None]:
        yes, end = self.label(), self.label()
        self.do(f"br {test}, label %{yes}, label %{end}{', !prof !0' * rarely}\n{yes}:")
        yield
        self.enter(end)

    @contextmanager
    def counting(self, start: Ref, stop: Ref, step: int) -> Iterator[Ref]:
        """A loop over `range(start, stop, step)`, which must not be empty."""
        counter, top = self.local(start), self.label()
        self.enter(top)
        index = self.load("i64", counter)
        yield index
        self.store(following := self.binary("add", index, step), counter)
        self.branch(self.binary("icmp slt", following, stop), top)
