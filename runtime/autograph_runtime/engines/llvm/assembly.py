"""Writing LLVM IR as text. Nothing here knows of lanes or graphs."""

import ctypes
from collections.abc import Iterable, Iterator, Sequence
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


class _Phi(NamedTuple):
    """It is spelt out last, when all the ways to its block are known."""

    result: Ref
    ways: list[tuple[str, list[Ref]]]
    place: int

    def __str__(self) -> str:
        cases = ", ".join(f"[{refs[self.place].name}, %{label}]" for label, refs in self.ways)
        return f"{self.result.name} = phi {self.result.type} {cases}"


class Module:
    def __init__(self) -> None:
        self.globals: dict[str, str] = {}  # declarations and constants, by name
        self.functions: dict[str, Function] = {}

    def __str__(self) -> str:
        return self._text(list(self.functions.values()))

    def parts(self, lines: int) -> Iterator[tuple[str, str]]:
        """Modules of about so many lines, each with the name of one of its functions.

        They come after those that they call, as far as recursion allows.
        """
        part: list[Function] = []
        held = 0
        for function in self._callees_first():
            if part and held + function.length > lines:
                yield self._text(part), part[0].name
                part, held = [], 0
            part.append(function)
            held += function.length
        yield self._text(part), part[0].name

    def _callees_first(self) -> list["Function"]:
        ordered, seen = [], set()

        def visit(names: Iterable[str]) -> None:
            for name in names:
                if name not in seen:
                    seen.add(name)
                    visit(self.functions[name].callees)
                    ordered.append(self.functions[name])

        visit(self.functions)
        return ordered

    def _text(self, functions: list["Function"]) -> str:
        called = {name for function in functions for name in function.callees}
        elsewhere = sorted(called.difference(function.name for function in functions))
        declared = [f"declare {self.functions[name].head}" for name in elsewhere]
        rarely = '!0 = !{!"branch_weights", i32 1, i32 100000}'
        return "\n".join([*self.globals.values(), *declared, *map(str, functions), rarely])


class Function:
    def __init__(
        self, module: Module, name: str, returns: str, takes: Sequence[str], attributes: str = ""
    ) -> None:
        self.module, self.name, self.returns = module, name, returns
        self.parameters = [Ref(type, f"%p{i}") for i, type in enumerate(takes)]
        self.head = (
            f"{returns} {name}({', '.join(map(str, self.parameters))}) nounwind {attributes}"
        )
        self.callees: dict[str, None] = {}  # in the module
        self.current: str | None = "start"  # the block being written, unless it has ended
        self._prologue: list[str | _Phi] = ["start:"]
        self._body: list[str | _Phi] = []
        self._lines = self._body
        self._serials = count()
        module.functions[name] = self

    @property
    def length(self) -> int:
        return len(self._prologue) + len(self._body)

    def __str__(self) -> str:
        # Without "stackrealign", vectors are spilled to slots that straddle cache lines.
        head = f'define {self.head} "stackrealign" {{'
        end = "unreachable }" if self.current else "}"
        return "\n".join([head, *map(str, self._prologue), *map(str, self._body), end])

    # Instructions

    def do(self, instruction: str) -> None:
        if self.current is None and self._lines is self._body:
            self._begin(self.label())  # nothing leads here
        self._lines.append(instruction)

    def emit(self, type: str, instruction: str) -> Ref:
        name = f"%v{next(self._serials)}"
        self.do(f"{name} = {instruction}")
        return Ref(type, name)

    def binary(self, opcode: str, a: Ref, b: Ref | int) -> Ref:
        type = "i1" if opcode.startswith("icmp") else a.type
        return self.emit(type, f"{opcode} {a}, {b.name if isinstance(b, Ref) else b}")

    def select(self, test: Ref, yes: Ref, no: Ref) -> Ref:
        return self.emit(yes.type, f"select {test}, {yes}, {no}")

    def cast(self, opcode: str, value: Ref, type: str) -> Ref:
        return value if value.type == type else self.emit(type, f"{opcode} {value} to {type}")

    def call(self, returns: str, callee: str, *arguments: Ref) -> Ref:
        if callee in self.module.functions:
            self.callees[callee] = None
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
        self.finish(f"ret {struct}")

    # Memory

    def offset(self, base: Ref, index: Ref | int, item: str = "i64") -> Ref:
        if index == 0:
            return base
        index = index if isinstance(index, Ref) else word(index)
        return self.emit("ptr", f"getelementptr {item}, {base}, {index}")

    def load(self, type: str, address: Ref, align: int = 8) -> Ref:
        return self.emit(type, f"load {type}, {address}, align {align}")

    def store(self, value: Ref, address: Ref, align: int = 8, cached: bool = True) -> None:
        hint = "" if cached else ", !nontemporal !{i32 1}"
        self.do(f"store {value}, {address}, align {align}{hint}")

    def move_bytes(self, to: Ref, source: Ref, length: Ref) -> None:
        """Call this process's `memmove`."""
        self.call("ptr", c_function(ctypes.memmove), to, source, length)

    def clear_bytes(self, start: Ref, length: Ref) -> None:
        """Call this process's `memset`."""
        self.call("ptr", c_function(ctypes.memset), start, Ref("i32", "0"), length)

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

    def _begin(self, label: str) -> None:
        self._lines.append(f"{label}:")
        self.current = label

    def finish(self, terminator: str) -> None:
        self.do(terminator)
        self.current = None

    def enter(self, label: str) -> None:
        """Go on in the block `label`."""
        self.jump(label)
        self._begin(label)

    def meet(self, label: str, types: list[str], ways: list[tuple[str, list[Ref]]]) -> list[Ref]:
        """Go on in `label`, which is reached only from the blocks in `ways`, with their values."""
        if self.current:
            self.finish("unreachable")
        self._begin(label)
        results = [Ref(type, f"%v{next(self._serials)}") for type in types]
        self._lines += [_Phi(result, ways, place) for place, result in enumerate(results)]
        return results

    def branch(self, test: Ref, yes: str, rarely: bool = False) -> None:
        """Jump to `yes` if `test` holds."""
        self.do(f"br {test}, label %{yes}, label %{(no := self.label())}{', !prof !0' * rarely}")
        self._begin(no)

    def switch(self, number: Ref, labels: dict[int, str]) -> None:
        """Jump by `number`, which is nearly always the first key. With no keys, never get here."""
        if not labels:
            return self.finish("unreachable")
        (_, usual), *others = labels.items()
        cases = " ".join(f"{word(key)}, label %{label}" for key, label in others)
        weights = f'!{{!"branch_weights", i32 1000{", i32 1" * len(others)}}}'
        self.finish(f"switch {number}, label %{usual} [{cases}], !prof {weights}")

    def jump(self, label: str) -> None:
        if self.current:
            self.finish(f"br label %{label}")

    def leave(self) -> None:
        """Return, with zeros."""
        self.finish(f"ret {self.returns} {'' if self.returns == 'void' else 'zeroinitializer'}")

    @contextmanager
    def when(self, test: Ref, rarely: bool = False) -> Iterator[None]:
        yes, end = self.label(), self.label()
        self.do(f"br {test}, label %{yes}, label %{end}{', !prof !0' * rarely}")
        self._begin(yes)
        yield
        self.enter(end)

    @contextmanager
    def counting(self, start: Ref, stop: Ref, step: Ref | int) -> Iterator[Ref]:
        """A loop over `range(start, stop, step)`, which must not be empty."""
        counter, top = self.local(start), self.label()
        self.enter(top)
        index = self.load("i64", counter)
        yield index
        self.store(following := self.binary("add", index, step), counter)
        self.branch(self.binary("icmp slt", following, stop), top)
