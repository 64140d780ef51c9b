"""The `autograph` command. A subcommand is a function from its arguments to its output."""

import argparse
import importlib
import importlib.metadata
import io
import os
import sys
import tokenize
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import gast
from autograph_runtime.errors import AutographError
from autograph_runtime.recursion import deep_recursion

from autograph.analysis.syntax import DEFS, walk_statements
from autograph.conversion import to_code
from autograph.passes import DUMP, STAGING
from autograph.passes.module import dump_module, is_future_import

_EXAMPLES = """\
examples:
  autograph dump model.py               every function of a file, which is not run
  autograph dump model.py:Pipe.loss     one function, class or method of it
  autograph dump colorsys:rgb_to_hsv    a function of a module, which is imported
  autograph dump model.py:loss --full   the code that the tracer runs
"""


class CommandError(AutographError):
    """Something that the user can put right, reported on one line."""


@dataclass(frozen=True)
class Target:
    """`file.py`, `file.py:name` or `package.module:name`."""

    location: str
    name: str | None

    @classmethod
    def parse(cls, text: str) -> "Target":
        location, _, name = text.rpartition(":")
        if location and _is_dotted_name(name) and not os.path.exists(text):
            return cls(location, name)
        return cls(text, None)

    @property
    def is_file(self) -> bool:
        could_be_module = _is_dotted_name(self.location) and not self.location.endswith(".py")
        return self.name is None or os.path.isfile(self.location) or not could_be_module

    def read(self) -> gast.Module:
        """Parse the file, without running it."""
        try:
            with tokenize.open(self.location) as file, warnings.catch_warnings():
                warnings.simplefilter("ignore")
                text = file.read()
                # Some errors, such as a stray `break`, only show when compiling.
                compile(text, self.location, "exec", dont_inherit=True)
                return gast.parse(text, self.location)
        except OSError as error:
            raise CommandError(f"cannot read {self.location}: {error.strerror}") from None
        except SyntaxError as error:
            line = f":{error.lineno}" if error.lineno else ""
            raise CommandError(f"{self.location}{line}: {error.msg}") from None
        except (ValueError, RecursionError, MemoryError) as error:
            raise CommandError(f"cannot read {self.location}: {error}") from None

    def imported(self) -> Any:
        """Import the module, looking in the current directory too, and return the named object."""
        sys.path.insert(0, os.getcwd())
        try:
            module = importlib.import_module(self.location)
        except Exception as error:
            raise CommandError(f"cannot import {self.location}: {error}") from None
        try:
            return reduce(getattr, (self.name or "").split("."), module)
        except AttributeError:
            raise CommandError(f"{self.location} has no function named {self.name}") from None


def dump(arguments: argparse.Namespace) -> str:
    """Print converted source."""
    target: Target = arguments.target
    if not target.is_file:
        return to_code(target.imported(), full=arguments.full, imports=True)
    with deep_recursion():
        module = target.read()
        if target.name is not None:
            futures = [node for node in module.body if is_future_import(node)]
            module.body = [*futures, _select(module, target.name.split("."), target)]
        return dump_module(module, STAGING if arguments.full else DUMP)


def _select(scope: gast.AST, path: list[str], target: Target) -> gast.stmt:
    """Return the last definition of a name. A method comes inside what is left of its class."""
    first, *rest = path
    found = [node for node in walk_statements(scope.body) if _defines(node, first)]
    node = max(found, key=lambda node: node.lineno, default=None)
    if node is None or (rest and not isinstance(node, gast.ClassDef)):
        raise CommandError(f"{target.location} has no function named {target.name}")
    if rest:
        node.body = [_select(node, rest, target)]
    return node


def _defines(node: gast.AST, name: str) -> bool:
    match node:
        case gast.Assign(targets=[gast.Name(id=variable)], value=gast.Lambda()):
            return variable == name
    return isinstance(node, (*DEFS, gast.ClassDef)) and node.name == name


def _is_dotted_name(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))


def _parser() -> argparse.ArgumentParser:
    layout: dict[str, Any] = {
        "epilog": _EXAMPLES,
        "formatter_class": argparse.RawDescriptionHelpFormatter,
    }
    parser = argparse.ArgumentParser(
        prog="autograph", description="Show what autograph makes of a function.", **layout
    )
    version = importlib.metadata.version("autograph")
    parser.add_argument("--version", action="version", version=f"autograph {version}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(run: Callable[[argparse.Namespace], str]) -> argparse.ArgumentParser:
        new = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__, **layout)
        new.add_argument(
            "target",
            metavar="TARGET",
            type=Target.parse,
            help="file.py, file.py:name or package.module:name",
        )
        new.set_defaults(run=run)
        return new

    command(dump).add_argument(
        "--full",
        action="store_true",
        help="also route calls, operators and lookups, as for tracing",
    )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        output = arguments.run(arguments)
    except AutographError as error:
        print("autograph:", *str(error).splitlines(), file=sys.stderr)
        return 1
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as Python expects of source, in any locale
    try:
        print(output, end="", flush=True)
    except BrokenPipeError:  # the reader has seen enough; the flush at exit must not complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
