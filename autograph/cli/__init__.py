"""The `autograph` command. A subcommand is a function from its arguments to its output."""

import argparse
import importlib.metadata
import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

from autograph_runtime.errors import AutographError

from autograph.cli.dump import dump
from autograph.cli.targets import NamedCode
from autograph.cli.trace import explain, graph

_EXAMPLES = """\
examples:
  autograph dump model.py               every function of a file, which is not run
  autograph dump model.py:Pipe.loss     one function, class or method of it
  autograph dump colorsys:rgb_to_hsv    a function of a module, which is imported
  autograph dump model.py:loss --full   the code that the tracer runs
  autograph graph model.py:loss --args float,int            its graph, for arrays of these types
  autograph graph model.py:loss --args float,int --dot      the same for Graphviz
  autograph graph model.py:loss --args float,int --program  the generated NumPy code
  autograph explain model.py:loss --args "float,unit='kg'"  the lines that would replay
"""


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
            type=NamedCode.parse,
            help="file.py, file.py:name or package.module:name",
        )
        new.set_defaults(run=run)
        return new

    command(dump).add_argument(
        "--full",
        action="store_true",
        help="also route calls, operators and lookups, as for tracing",
    )
    drawing, explaining = command(graph), command(explain)
    for tracing in (drawing, explaining):
        tracing.add_argument(
            "--args",
            required=True,
            metavar="TYPES",
            help="bool, int, float, complex or str for each array argument, a literal for others",
        )
    forms = drawing.add_mutually_exclusive_group()
    forms.add_argument("--dot", action="store_true", help="print it in Graphviz's language")
    forms.add_argument("--program", action="store_true", help="print the NumPy engine's code")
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
