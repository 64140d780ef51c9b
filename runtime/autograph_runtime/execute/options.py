"""How calls run."""

from importlib.util import find_spec
from typing import Any, Literal, TypedDict, Unpack

from autograph_runtime.engines import registry
from autograph_runtime.errors import AutographError


class Settings(TypedDict, total=False):
    """The keywords of `Options`."""

    fallback: Literal["warn", "allow", "error"]
    engine: str  # "auto", "numpy", "native", or one that has been registered
    threads: int | None
    strict_math: bool
    errors: Literal["raise", "mask"]
    missing: Literal["skip", "pass"]
    progress: bool


_CHOICES: dict[str, tuple[Any, ...]] = {
    "fallback": ("warn", "allow", "error"),
    "strict_math": (False, True),
    "errors": ("raise", "mask"),
    "missing": ("skip", "pass"),
    "progress": (False, True),
}
_OF_ONE_FUNCTION = ("otypes", "excluded", "signature")


class Options:
    """How calls run. An option that is not given is left to the next level, or to its default.

    >>> Options(threads=1).over(Options(threads=4, errors="mask"))
    Options(threads=1, errors='mask')
    """

    fallback: str = "warn"
    engine: str = registry.AUTO
    threads: int | None = None  # all usable cores
    strict_math: bool = False
    errors: str = "raise"
    missing: str = "skip"
    progress: bool = False

    def __init__(self, **given: Unpack[Settings]) -> None:
        for name, value in given.items():
            _validate(name, value)
        vars(self).update(given)

    def over(self, base: "Options | None") -> "Options":
        """These options, with those of `base` where none is given here."""
        if base is None or not vars(base):
            return self
        merged = object.__new__(Options)
        vars(merged).update(vars(base), **vars(self))
        return merged

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"Options cannot be changed; make new ones with {name}={value!r}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Options) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(frozenset(vars(self).items()))

    def __repr__(self) -> str:
        return f"Options({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


def _validate(name: str, value: Any) -> None:
    if name in _OF_ONE_FUNCTION:
        raise TypeError(f"{name} describes one function: give it to autograph(), not to Options")
    if name == "threads":
        countable = hasattr(value, "__index__") and not isinstance(value, bool)
        if value is not None and not (countable and value > 0):
            raise ValueError(f"threads must be a positive int or None, not {value!r}")
    elif name == "engine":
        _check_choice(name, value, (registry.AUTO, *registry.names()))
        if value != registry.AUTO and (package := registry.find(value).requires):
            _check_installed(name, value, package, extra=value)
        if value != registry.AUTO and (obstacle := registry.find(value).obstacle()):
            raise AutographError(f"engine={value!r} cannot run here: {obstacle}")
    elif name not in _CHOICES:
        valid = ", ".join([*Settings.__annotations__, *_OF_ONE_FUNCTION])
        raise TypeError(f"unknown option {name!r}; the options are {valid}")
    else:
        _check_choice(name, value, _CHOICES[name])
        if name == "progress" and value:
            _check_installed(name, value, "tqdm", extra="progress")


def _check_choice(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    if not isinstance(value, type(choices[0])) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def _check_installed(name: str, value: Any, package: str, extra: str) -> None:
    if find_spec(package) is None:
        raise ModuleNotFoundError(
            f"{name}={value!r} needs {package}: run `pip install {package}`,"
            f" or install autograph with its `{extra}` extra",
            name=package,
        )
