"""`str`. The annotations of a method say which arguments it is defined for."""

from collections.abc import Callable
from typing import Any

from autograph.prelude.text import building, cases, cutting, searching

METHODS: dict[str, Callable[..., Any]] = {
    name: function
    for module in (building, cases, cutting, searching)
    for name, function in vars(module).items()
    if hasattr(str, name) and getattr(function, "__module__", None) == module.__name__
}
