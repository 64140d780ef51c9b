"""What `help` adds to the docstring of a vectorized function."""

from inspect import cleandoc
from typing import SupportsIndex

USAGE = """\
Vectorized by autograph: any argument may be an array, a column or a table, and the
function is then applied to each element. Its `explain` method takes the same
arguments, and reports what kept the call from running at full speed."""


class Docstring(str):
    """Equal to the author's text. `help` and `inspect.getdoc`, which tidy it first, get more."""

    __slots__ = ()

    def expandtabs(self, tabsize: SupportsIndex = 8) -> str:
        return f"{cleandoc(str(self))}\n\n{USAGE}"


def with_usage(doc: object) -> str:
    return Docstring(doc) if isinstance(doc, str) and doc != USAGE else USAGE
