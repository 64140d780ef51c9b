"""The engines, by name."""

import functools
import importlib
import pkgutil
from importlib.util import find_spec

from autograph_runtime import engines
from autograph_runtime.engines.protocol import Engine

AUTO = "auto"


@functools.cache
def _table() -> dict[str, Engine]:
    """Starts with the `ENGINE` of each package beside this file, on first use."""
    names = [found.name for found in pkgutil.iter_modules(engines.__path__) if found.ispkg]
    packages = [importlib.import_module(f"{engines.__name__}.{name}") for name in names]
    return {p.ENGINE.name: p.ENGINE for p in packages if hasattr(p, "ENGINE")}


def register(engine: Engine) -> None:
    """Make `engine=engine.name` a valid option."""
    if engine.name == AUTO or _table().setdefault(engine.name, engine) is not engine:
        raise ValueError(f"the engine name {engine.name!r} is taken")


def unregister(name: str) -> None:
    del _table()[name]


def names() -> list[str]:
    return sorted(_table())


def find(name: str) -> Engine:
    return _table()[name]


def installed() -> list[Engine]:
    return [e for e in _table().values() if e.requires is None or find_spec(e.requires)]
