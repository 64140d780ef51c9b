"""A call of a vectorized function: which arguments are arrays, and how it is evaluated on them."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, Protocol

import numpy as np
from autograph_runtime.execute.columns import Column, Nullable, Same, Skipped, Vectors, as_column
from autograph_runtime.execute.context import get_global_context
from autograph_runtime.execute.elements import broadcast, count
from autograph_runtime.execute.forms import map_leaves
from autograph_runtime.execute.options import Options
from autograph_runtime.execute.results import Results
from autograph_runtime.execute.sweep import SMALL

from autograph.calls.arguments import Arguments, split
from autograph.calls.choosing import Chooser
from autograph.calls.evaluation import Evaluation
from autograph.calls.gaps import warn_of_skipping
from autograph.calls.out import Out
from autograph.calls.report import Report, name_of
from autograph.calls.resident import ResidentCall, for_device_arrays
from autograph.calls.sources import WithSource
from autograph.calls.traced import Traced
from autograph.calls.traces import TraceCache
from autograph.calls.warm import WarmCall, WarmOut, warm_call
from autograph.containers import PLAIN, adapter_name, arrays, load_adapter, lone_adapter_name
from autograph.containers.protocol import Label
from autograph.conventions import Conventions, Dimensions, bind_sizes
from autograph.staging import registry
from autograph.staging.stage import CALLEE
from autograph.status import Level, Status, enter_call, leave_call


class Callee(Protocol):
    """What a call needs of the vectorized function."""

    _options: Options
    _conventions: Conventions
    _cache: TraceCache
    _hidden: tuple[Any, ...]

    @property
    def __wrapped__(self) -> Callable[..., Any]: ...


class Call:
    """`values` are the arguments, the last of them under `keywords`. `positions` are the arrays'.

    To a container it is a `ColumnFunction`, which may be evaluated many times, later, or in
    another process.
    """

    report: Report | None = None
    adapter: str | None = None
    out: Out | None = None
    _out_at: int | None = None  # where `out` was among the values
    _warned = False  # of skipping gaps that the function tests for
    _chooser: Chooser | None = None  # of a call on plain arrays

    def __init__(
        self,
        callee: Callee,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        level: Level,
        bound: bool = False,
    ) -> None:
        self.callee = callee
        if "out" in kwargs and not callee._cache.takes_out:
            self._out_at = len(args) + [*kwargs].index("out")
            if (out := (kwargs := {**kwargs}).pop("out")) is not None:
                self.out = Out(out, callee._conventions)
        self.values = [*args, *kwargs.values()]
        self.keywords = tuple(kwargs)
        self.disabled = level.context.status is Status.DISABLED
        self.allows_replay = self.disabled  # whatever `fallback` says
        self.options = callee._options.over(level.context.options).over(
            get_global_context().options
        )
        self.conventions = conventions = callee._conventions
        self.result_cores: Sequence[Dimensions] = (
            conventions.outputs if conventions.returns_rows else ()
        )
        candidates: Sequence[int] = range(bound, len(self.values))
        if conventions.excluded:
            excluded = self._excluded(len(args))
            candidates = [at for at in candidates if at not in excluded]
        cores = conventions.cores(candidates) if conventions.signature else {}
        self.positions = [at for at in candidates if self._is_array(at, cores)]
        if not level.in_call and all(isinstance(array, Column) for array in self.arrays):
            names = {at: lone_adapter_name(self.values[at]) for at in candidates}
            if adapter := next(filter(None, names.values()), None):
                own = [at for at, name in names.items() if name == adapter]
                self.positions, self.adapter = sorted([*self.positions, *own]), adapter
        if not self.positions and not level.in_call:
            self.positions = [at for at in candidates if isinstance(self.values[at], list)]
            for at in self.positions:
                self.values[at] = arrays.from_list(self.values[at])
        self.cores: Sequence[Dimensions] = [cores.get(at, ()) for at in self.positions]
        if self.adapter == "devices":
            self.options = for_device_arrays(self.options)

    @property
    def function(self) -> Callable[..., Any]:
        return self.callee.__wrapped__

    @property
    def name(self) -> str:
        return name_of(self.function)

    @property
    def arrays(self) -> list[Any]:
        return [self.values[at] for at in self.positions]

    def run(self) -> Any:
        if self.adapter:
            result = load_adapter(self.adapter).apply(self, self.arrays)
            return self.out.given if self.out else result
        return self.evaluate(self.arrays)

    def warmed(self, given: Sequence[Any], level: Level) -> WarmCall | WarmOut | None:
        """After `run`: a way to make calls like this one quickly. `given` are its arguments."""
        options, chooser, at = self.options, self._chooser, self._out_at
        if self.adapter or self.conventions.shapes_results or options.errors != "raise":
            return None
        if options.progress or not (chooser and (warmth := chooser.warm)):
            return None
        if at is None:
            return warm_call(given, chooser.arguments, warmth, level.context)
        if type(given[at]) is not np.ndarray or given[at].size > SMALL:
            return None
        call = warm_call([*given[:at], *given[at + 1 :]], chooser.arguments, warmth, level.context)
        return call and WarmOut(call, at)

    def plain_arguments(self) -> tuple[Sequence[Any], dict[str, Any]]:
        """The `args` and `kwargs` for the original function, in a call with no arrays."""
        return split(self.values, self.keywords)

    def preview(self) -> Traced:
        """A trace of its own, for arguments like these."""
        columns = self.arrays
        if self.adapter:
            columns = load_adapter(self.adapter).samples(self, columns)
        mask = self.options.errors == "mask"
        return self.callee._cache.preview(self._arguments(columns)[0], mask, fresh=True)

    def evaluate(
        self,
        columns: Sequence[Any],
        label: Label | None = None,
        typed: bool = False,
        scalars: bool = False,
    ) -> Any:
        arguments, sizes = self._arguments(columns)
        if arguments.gaps and self.options.missing == "skip" and not self._warned:
            self._warned = warn_of_skipping(self.function, self._places_with_gaps(columns))
        cache, out = self.callee._cache, self.out
        blocks = out.blocks(arguments, self.function) if out else ()
        evaluation = Evaluation(cache, self.options, self.allows_replay, self.report, label)
        chooser = Chooser(evaluation, self.disabled, explains=self.report is not None)
        self._chooser = None if self.adapter else chooser
        evaluation.open(arguments.size)
        token = enter_call()
        try:
            if out is None:
                chooser.run(arguments, results := self._results(arguments.size, typed, scalars))
            else:
                for block in blocks:
                    results = self._results(count(block), False)
                    chooser.run(arguments.block(block), results)
                    out.write(block, results, sizes)
            evaluation.warn()
        finally:
            evaluation.close()
            leave_call(token)
        return out.given if out else self._finish(results, arguments, arguments.shape, sizes)

    def declare(self, columns: Sequence[Any], typed: bool = False) -> Any:
        arguments, sizes = self._arguments(columns)
        results = self._results(0, typed)
        traced = self.callee._cache.preview(arguments, self.options.errors == "mask")
        if layout := traced.executable.layout:
            results.declare(layout, results.root)
        return self._finish(results, arguments, (0,), sizes)

    def predicts(self, columns: Sequence[Any]) -> bool:
        """Whether `declare` has seen every path by which an element can return."""
        mask = self.options.errors == "mask"
        return self.callee._cache.preview(self._arguments(columns)[0], mask).is_complete

    def resident(self, columns: Sequence[Any]) -> ResidentCall | None:
        if self.disabled or self.report or self.out or self.conventions.shapes_results:
            return None
        return ResidentCall.prepare(self.callee._cache, self._arguments(columns)[0], self.options)

    def shape(self, columns: Sequence[Any]) -> tuple[int, ...]:
        return self._arguments(columns)[0].shape

    def for_blocks(self, alone: bool) -> "Call":
        if self.report is not None:
            raise TypeError(
                "explain has to run the call: give it a computed sample, not a lazy array"
            )
        if self.out:
            raise TypeError("out cannot be written lazily: give it with computed arrays")
        call = object.__new__(Call)
        values = [None if at in self.positions else v for at, v in enumerate(self.values)]
        vars(call).update(vars(self), values=values)
        if not alone:
            threads = self.options.threads or 1
            call.options = Options(progress=False, threads=threads).over(self.options)
        return call

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "values": WithSource(self.values)}  # a callback is traced too

    def _excluded(self, count: int) -> set[int]:
        """Which of `count` positional arguments and the keywords `excluded` names."""
        excluded, names = self.conventions.excluded, self.callee._cache.parameters
        chosen = {*excluded, *(name for at, name in enumerate(names) if at in excluded)}
        given = [*names[:count], *[""] * (count - len(names)), *self.keywords]
        return {
            at for at, name in enumerate(given) if name in chosen or at < count and at in chosen
        }

    def _places_with_gaps(self, columns: Sequence[Any]) -> list[int | str]:
        places = [*range(len(self.values) - len(self.keywords)), *self.keywords]
        given = zip(self.positions, columns, strict=True)
        return [places[at] for at, c in given if isinstance(c, Skipped) or np.ma.is_masked(c)]

    def _is_array(self, at: int, cores: dict[int, Dimensions]) -> bool:
        """Find out what an argument is, and convert it if it is of an unusual class."""
        value = self.values[at]
        if type(value) is np.ndarray or (type(value) in PLAIN and at not in cores):
            return type(value) is np.ndarray
        if adapter := adapter_name(value, self.adapter):
            self.adapter = adapter
        elif at in cores:
            self.values[at] = np.asanyarray(value)
        elif isinstance(value, list) and cores:
            self.values[at] = arrays.from_list(value)
        elif not isinstance(value, np.ndarray | Column):
            if isinstance(value, np.generic):
                self.values[at] = arrays.scalar_item(value)
            return False
        return True

    def _arguments(self, given: Sequence[Any]) -> tuple[Arguments, dict[str, int]]:
        """The arguments with these in the arrays' places, and the lengths of core dimensions."""
        registry.load_optional()
        columns: dict[int, Column] = {}
        gaps, sizes = [], dict[str, int]()
        for at, core, array in zip(self.positions, self.cores, given, strict=True):
            original, mask = array, None
            if core:
                bind_sizes(core, array.shape, sizes)
            if isinstance(array, Skipped):
                mask, array = array.missing, array.values
            elif type(array) is not np.ndarray and isinstance(array, np.ndarray):
                array, mask = arrays.unmasked(array, len(core))
            columns[at] = Vectors(array, len(core)) if core else as_column(array)
            if mask is not None and self.options.missing == "pass" and np.ma.isMA(original):
                columns[at] = Nullable(columns[at], mask, np.ma.masked)
            elif mask is not None:
                gaps.append(mask)
        try:
            shape = broadcast([column.shape for column in columns.values()])
        except ValueError as error:
            raise ValueError(f"{error}{self._advice(columns)}") from None
        every = [columns[at] if at in columns else Same(v) for at, v in enumerate(self.values)]
        hidden = self.callee._hidden
        keywords = self.keywords + (CALLEE,) * len(hidden)
        return Arguments([*every, *map(Same, hidden)], keywords, shape, gaps), sizes

    def _advice(self, columns: dict[int, Column]) -> str:
        """The smallest array that fails to broadcast is usually a vector of parameters."""
        at = min(
            (at for at in columns if prod(columns[at].shape) != 1),
            key=lambda at: prod(columns[at].shape),
        )
        count, known = len(self.values) - len(self.keywords), self.callee._cache.parameters
        name = [*known[:count], *range(len(known), count), *self.keywords][at]
        return f"; if every element is to get the whole of {name!r}, use excluded={{{name!r}}}"

    def _results(self, size: int, typed: bool, scalars: bool = False) -> Results:
        typed = typed and not self.conventions.shapes_results
        return Results(size, self.conventions.returns_rows, typed, scalars)

    def _finish(
        self, results: Results, arguments: Arguments, shape: tuple[int, ...], sizes: dict[str, int]
    ) -> Any:
        result = self.conventions.finish(results, shape, sizes)
        if not arguments.gaps and self.options.errors != "mask":
            return result

        def masked(leaf: Any) -> Any:
            if not isinstance(leaf, Column):
                return arrays.masked(leaf, results.masked, shape)
            return Skipped(
                leaf, np.zeros(shape, bool) if results.masked is None else results.masked
            )

        return map_leaves(masked, result)
