"""Options, and the context that calls run in."""

import os
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

    from autograph_runtime.engines import Program
    from autograph_runtime.execute.executable import Executable


class Settings(TypedDict, total=False):
    """The keywords of `Options`."""

    fallback: Literal["warn", "allow", "error"]
    engine: Literal["numpy", "native"]
    threads: int | None
    strict_math: bool
    errors: Literal["raise", "mask"]
    progress: bool


_CHOICES: dict[str, tuple[Any, ...]] = {
    "fallback": ("warn", "allow", "error"),
    "engine": ("numpy", "native"),
    "strict_math": (False, True),
    "errors": ("raise", "mask"),
    "progress": (False, True),
}
_OF_ONE_FUNCTION = ("otypes", "excluded", "signature")
_EXTRAS = {("engine", "native"): ("llvmlite", "native"), ("progress", True): ("tqdm", "progress")}


class Options:
    """How calls run. An option that is not given is left to the next level, or to its default.

    >>> Options(threads=1).over(Options(threads=4, errors="mask"))
    Options(threads=1, errors='mask')
    """

    fallback: str = "warn"
    engine: str = "numpy"
    threads: int | None = None  # all usable cores
    strict_math: bool = False
    errors: str = "raise"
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
    elif name not in _CHOICES:
        valid = ", ".join([*Settings.__annotations__, *_OF_ONE_FUNCTION])
        raise TypeError(f"unknown option {name!r}; the options are {valid}")
    elif not isinstance(value, type(_CHOICES[name][0])) or value not in _CHOICES[name]:
        valid = ", ".join(map(repr, _CHOICES[name]))
        raise ValueError(f"{name} must be one of {valid}, not {value!r}")
    elif (name, value) in _EXTRAS:
        package, extra = _EXTRAS[name, value]
        if find_spec(package) is None:
            raise ModuleNotFoundError(
                f"{name}={value!r} needs {package}: run `pip install {package}`,"
                f" or install autograph with its `{extra}` extra",
                name=package,
            )


class Context:
    """Default options, a pool of threads, and the programs compiled for it."""

    def __init__(self, options: Options | None = None) -> None:
        if not isinstance(options, Options | None):
            raise TypeError(f"a Context takes an Options or None, not {type(options).__name__}")
        self.options = options or Options()
        self._pool: ThreadPoolExecutor | None = None
        self._pool_owner = self._pool_size = 0

    def program(self, executable: "Executable", options: Options) -> "Program":
        """The program for a graph, compiled on first use and kept while both are alive."""
        # Filed under the graph, so that a long-lived context pins nothing that a program refers to.
        programs = executable.programs.get(self) or executable.programs.setdefault(self, {})
        key = options.engine, options.strict_math
        if key not in programs:
            from autograph_runtime.engines import compile_program

            programs[key] = compile_program(executable.graph, *key)
        return programs[key]

    def compiled(self, executable: "Executable", options: Options) -> "Program | None":
        """The program for a graph, if `program` has been asked for it before."""
        programs = executable.programs.get(self)
        return programs.get((options.engine, options.strict_math)) if programs else None

    def submit(self, work: Callable[[], None], workers: int) -> "Future[None]":
        """Run `work` in a pool of at least `workers` threads."""
        pool = self._pool
        # A forked child inherits the pool, but none of its threads.
        if pool is None or self._pool_owner != os.getpid() or self._pool_size < workers:
            from concurrent.futures import ThreadPoolExecutor

            pool = self._pool = ThreadPoolExecutor(workers, thread_name_prefix="autograph")
            self._pool_owner, self._pool_size = os.getpid(), workers
        return pool.submit(work)

    def __repr__(self) -> str:
        return f"Context({self.options!r})"


_global: dict[str, Context] = {}  # `setdefault` lets racing threads agree without a lock


def get_global_context() -> Context:
    """The context that calls run in, made on first use."""
    return _global.get("context") or _global.setdefault("context", Context())


def set_global_context(context: Context) -> None:
    """Run later calls, from every thread, in `context`."""
    if not isinstance(context, Context):
        raise TypeError(f"the global context must be a Context, not {type(context).__name__}")
    _global["context"] = context
