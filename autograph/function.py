"""The decorator, and the vectorized function that it makes."""

import functools
import inspect
from collections.abc import Callable, Iterable
from types import MethodType
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, Unpack, cast, overload

from autograph_runtime.execute.options import Options, Settings
from autograph_runtime.trace.active import active
from autograph_runtime.trace.graph import Graph
from autograph_runtime.trace.hints import ObjectResults

from autograph import pickling
from autograph.calls import derivatives, relatives
from autograph.calls.call import Call
from autograph.calls.pandas_engine import PandasEngine
from autograph.calls.replay import hide_our_frames
from autograph.calls.report import Report, name_of
from autograph.calls.traces import TraceCache
from autograph.calls.usage import with_usage
from autograph.containers import PLAIN
from autograph.conventions import Conventions
from autograph.converter.conversion import Decorated
from autograph.staging import registry
from autograph.staging.derivatives.jacobians import Differentiated
from autograph.staging.stage import call_in_graph
from autograph.staging.types.functions import VectorizedFunctions
from autograph.status import Level, Status, enter_call, innermost, leave_call

P = ParamSpec("P")
R = TypeVar("R")


class Keywords(Settings, total=False):
    otypes: str | Iterable[Any] | None
    excluded: Iterable[str | int] | None
    signature: str | None


class Vectorized(Decorated, Generic[P, R]):
    """A function of single elements that takes arrays. The original is `__wrapped__`."""

    # Ours are slots, so that `functools.wraps` around this copies only the user's attributes.
    __slots__ = (
        "_options",
        "_conventions",
        "_cache",
        "_hidden",
        "_twin",
        "_derivatives",
        "__dict__",
        "__weakref__",
    )
    _bound: tuple[Any, ...] = ()  # arguments that come before the caller's
    __wrapped__: Callable[P, R]
    __name__: str
    __qualname__: str

    def __init__(self, function: Callable[P, R], options: Options, conventions: Conventions):
        functools.update_wrapper(self, function, updated=())
        if inspect.isfunction(function):
            vars(self).update(vars(function), __wrapped__=function)
        self.__doc__ = with_usage(self.__doc__)
        is_derivative = type(function) is Differentiated
        self._options = Options(fallback="error").over(options) if is_derivative else options
        self._derivatives: dict[Any, Vectorized[P, Any]] = {}
        self._conventions = conventions
        settings = options, repr(vars(conventions))
        shared = None if is_derivative else relatives.shared_cache(function, settings)
        self._cache = shared or TraceCache(function)
        self._hidden = (function,) if shared else ()  # goes after the arguments, to a shared cache
        if any(dtype.hasobject for dtype in conventions.otypes or ()):
            self._cache.learn(frozenset([ObjectResults()]))

    if TYPE_CHECKING:
        # The first form shows editors the parameters; the second lets arrays stand for them.
        @overload
        def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> Any: ...
        @overload
        def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        level = innermost()
        if active.get() is not None:
            return self._call_in_graph(args, kwargs)
        if level.in_call and not kwargs and PLAIN.issuperset(map(type, args)):
            if level.context.status is Status.ENABLED and not self._conventions.signature:
                if type(self._cache.function) is not Differentiated:
                    return self.__wrapped__(*args, **kwargs)  # the usual call from a replay
        given = (*self._bound, *args, *kwargs.values(), *self._hidden)
        classes = (*map(type, given), *kwargs, len(args))
        if (warm := self._cache.warm.get(classes)) and (run := warm()):
            if (result := run(given, level.context)) is not None:
                self._cache.restlessness.streak = 0
                return result
        call = self._call(args, kwargs, level)
        if type(call.function) is Differentiated:
            call.function.require_floats(*call.plain_arguments())
            if not (call.positions or call.out):
                return derivatives.on_scalars(call)
        if call.positions or call.out:
            try:
                result = call.run()
            except Exception as error:
                hide_our_frames(error)
                raise
            if run := call.warmed(given, level):
                self._cache.keep_warm(classes, run.traced, run)
            return result
        # Called from this frame, which keeps tracebacks short and leaves room for recursion.
        values, kwargs = call.plain_arguments()
        token = enter_call()
        try:
            return call.function(*values, **kwargs)
        finally:
            leave_call(token)

    def derivative(
        self, wrt: str | tuple[str, ...], *, with_value: bool = False
    ) -> "Vectorized[P, Any]":
        """A vectorized function of the same arguments: the derivative by the parameter `wrt`.

        A tuple of names gives a tuple. With `with_value` it gives `(value, derivative)`.
        """
        function = Differentiated(self, wrt, with_value)
        if (key := (repr(wrt), with_value)) not in self._derivatives:
            conventions = derivatives.conventions_for(function, self._conventions)
            self._derivatives[key] = Vectorized(function, self._options, conventions)
        return self._derivatives[key]

    def explain(self, /, *args: Any, **kwargs: Any) -> Report:
        """Run the call, and report how many elements were replayed, from which lines and why."""
        call = self._call(args, kwargs, innermost())
        if type(call.function) is not Differentiated:
            call.allows_replay = True
        call.report = Report(name_of(self.__wrapped__))
        try:
            call.run()
        except Exception as error:
            hide_our_frames(error)
            raise
        return call.report

    def graph(self, /, *args: Any, **kwargs: Any) -> Graph:
        """The graph that is traced for arguments like these, before optimisation."""
        return cast(Graph, self._call(args, kwargs, innermost()).preview().executable.graph)

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any], level: Level) -> Call:
        return Call(self, args, kwargs, level)

    def _call_in_graph(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Inside `with Graph():`, a call joins the graph unless it is given real arrays."""
        call = self._call(args, kwargs, innermost()._replace(in_call=True))
        if not call.positions:
            return call_in_graph(self.__wrapped__, *args, **kwargs)
        token = active.set(None)
        try:
            return call.run()
        finally:
            active.reset(token)

    def __get__(self, instance: Any, owner: type | None = None) -> "Vectorized[..., R]":
        if instance is None or not hasattr(type(self.__wrapped__), "__get__"):
            return self
        method = self.__wrapped__.__get__(instance, owner)
        if isinstance(method, MethodType) and method.__func__ is self.__wrapped__:
            return Method(self, method)
        return self

    @property
    def _portable(self) -> Any:
        if not hasattr(self, "_twin"):
            self._twin = pickling.portable(self)
        return self._twin

    def __reduce__(self) -> str | tuple[Any, ...]:
        return pickling.reduce(self)

    def __setstate__(self, state: Any) -> None:
        pickling.restore(self, state)

    def __repr__(self) -> str:
        return f"<autograph of {self.__wrapped__!r}>"


registry.register(VectorizedFunctions(Vectorized))


class Method(Vectorized[..., R]):
    """A vectorized function bound to an instance, which it passes whole."""

    __slots__ = ("__func__", "__self__", "_bound")

    def __init__(self, function: Vectorized[..., R], method: MethodType) -> None:
        vars(self).update(vars(function), __wrapped__=method)
        self.__func__, self.__self__ = function, method.__self__
        self._options, self._conventions = function._options, function._conventions
        self._cache, self._bound = function._cache, (method.__self__,)
        self._hidden = function._hidden

    def _call(self, args: tuple[Any, ...], kwargs: dict[str, Any], level: Level) -> Call:
        return Call(self.__func__, (self.__self__, *args), kwargs, level, bound=True)

    def derivative(
        self, wrt: str | tuple[str, ...], *, with_value: bool = False
    ) -> Vectorized[..., Any]:
        return self.__func__.derivative(wrt, with_value=with_value).__get__(self.__self__)

    def __reduce__(self) -> tuple[Any, ...]:
        return Vectorized.__get__, (self.__func__, self.__self__)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Method) and self.__wrapped__ == other.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)


@overload
def autograph(function: Callable[P, R], /, **options: Unpack[Keywords]) -> Vectorized[P, R]: ...
@overload
def autograph(**options: Unpack[Keywords]) -> Callable[[Callable[P, R]], Vectorized[P, R]]: ...


def autograph(function: Any = ..., /, **options: Any) -> Any:
    """Vectorize a function of single elements: `@autograph`, or `@autograph(**options)`.

    Array arguments broadcast, and the call behaves like a Python loop over their elements.

    fallback     "warn" when many elements have to be replayed in Python, "allow" it, or "error"
    engine       "auto", which is "native" where llvmlite is installed and otherwise "numpy"
    threads      how many to use; by default, one for each usable core
    strict_math  whether `exp`, `sin` and their kin must match `math` bit for bit
    errors       "raise" the first element's exception, or "mask" the elements that raise
    missing      "skip" the elements that are missing, or "pass" them to the function
    progress     whether to show a tqdm bar
    otypes, excluded, signature    as in `np.vectorize`
    """
    declared = {k: options.pop(k) for k in ("otypes", "excluded", "signature") if k in options}
    given, conventions = Options(**options), Conventions(**declared)

    def decorate(function: Any) -> Any:
        if isinstance(function, staticmethod | classmethod):
            return type(function)(decorate(function.__func__))
        if isinstance(function, Vectorized):
            inherited = conventions if declared else function._conventions
            return Vectorized(function.__wrapped__, given.over(function._options), inherited)
        if not callable(function):
            raise TypeError(
                f"autograph takes a function, not {type(function).__name__}; options go by keyword"
            )
        return Vectorized(function, given, conventions)

    decorate.__pandas_udf__ = PandasEngine  # type: ignore[attr-defined]
    return decorate if function is ... else decorate(function)


autograph.__pandas_udf__ = PandasEngine  # type: ignore[attr-defined]
