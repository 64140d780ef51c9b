"""Python source under construction, however deeply it nests."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

# Python allows 20 nested loops and `try`s. One operation opens at most three levels.
_MAX_NESTING = 14
_LOCAL = re.compile(r"\b[a-z]+\d+(?:_\d+)?\b")


class SourceModule:
    """Generated functions and the objects that they refer to.

    Objects reach the code by name and never as text. A local's name is letters and a number.
    """

    def __init__(self, **namespace: Any) -> None:
        self.namespace = namespace
        self.functions: list[SourceFunction] = []
        self.epilogue: list[str] = []  # statements that run once the functions are defined
        self._names = {id(target): name for name, target in namespace.items()}
        self._numbers = count()

    def fresh(self, prefix: str) -> str:
        return f"{prefix}{next(self._numbers)}"

    def refer(self, target: Any, hint: str) -> str:
        """A global name for `target`."""
        name = self._names.get(id(target))
        if name is None:
            hint = hint if hint.isidentifier() else "function"
            name = f"{hint}_" if _LOCAL.fullmatch(hint) else hint
            name = name if name not in self.namespace else self.fresh(f"{hint}_")
            self._names[id(target)] = name
            self.namespace[name] = target
        return name

    def function(self, name: str, parameters: list[str]) -> "SourceFunction":
        self.functions.append(SourceFunction(name, parameters))
        return self.functions[-1]

    def load(self) -> str:
        """Define the functions in the namespace, and return their source."""
        source = "\n\n".join([*(function.text() for function in self.functions), *self.epilogue])
        exec(compile(source, "<autograph program>", "exec"), self.namespace)
        return source


class SourceFunction:
    def __init__(self, name: str, parameters: list[str]) -> None:
        self._header = f"def {name}({', '.join(parameters)}):"
        self._parameters = parameters
        self._lines: list[Any] = []  # text, or an indent and a list that is filled in later
        self._parts: list[list[Any]] = []
        self._indent = "    "

    def line(self, text: str) -> None:
        self._lines.append(self._indent + text)

    def later(self, lines: list[str]) -> None:
        """Write here whatever `lines` holds in the end."""
        self._lines.append((self._indent, lines))

    def assign(self, targets: list[str], values: list[str]) -> None:
        if targets:
            self.line(f"{', '.join(targets)} = {', '.join(values)}")

    @contextmanager
    def under(self, header: str) -> Iterator[None]:
        self.line(header)
        outer, start = self._indent, len(self._lines)
        self._indent += "    "
        yield
        if not any(isinstance(line, str) for line in self._lines[start : start + 3]):
            self.line("pass")
        self._indent = outer

    @contextmanager
    def compound(self) -> Iterator[None]:
        """Statements that nothing jumps out of. If they lie too deep they move to a closure."""
        if len(self._indent) < 4 * _MAX_NESTING:
            yield
            return
        self.line(f"part_{len(self._parts)}()")
        outer = self._lines, self._indent
        self._lines, self._indent = [], " " * 8
        self._parts.append(self._lines)
        yield
        self._lines, self._indent = outer

    def text(self) -> str:
        closures, shared = [], set()
        for number, part in enumerate(self._parts):
            body = _join(part)
            names = sorted(set(_LOCAL.findall(body)))
            shared.update(names)
            closures += [f"    def part_{number}():"]
            closures += [f"        nonlocal {', '.join(names)}"] if names else []
            closures += [body or "        pass"]
        cells = [f"    {name} = None" for name in sorted(shared.difference(self._parameters))]
        return "\n".join([self._header, *cells, *closures, _join(self._lines) or "    pass", ""])


def _join(lines: list[Any]) -> str:
    flat = []
    for line in lines:
        if isinstance(line, str):
            flat.append(line)
        else:
            flat += [line[0] + text for text in line[1]]
    return "\n".join(flat)


def listed(items: list[str]) -> str:
    return f"[{', '.join(items)}]"
