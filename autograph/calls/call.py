"""A call of a vectorized function: which arguments are arrays, and how it is evaluated on them."""

from collections.abc import Callable, Sequence
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
from autograph_runtime.context import get_global_context
from autograph_runtime.execute.elements import Elements, broadcast
from autograph_runtime.execute.results import Results

from autograph.calls.evaluation import Evaluation
from autograph.calls.feeds import Arguments, Categorical, Codes, Feed, Plain, Rows, array_feed
from autograph.calls.report import Report
from autograph.calls.shortcut import shortcut
from autograph.containers import PLAIN, adapter_name, arrays, load_adapter
from autograph.conventions import Dimensions, bind_sizes
from autograph.status import Level, Status, enter_call, leave_call

if TYPE_CHECKING:
    from autograph.function import Vectorized


class Call:
    """`values` are the arguments, the last of them under `keywords`. `positions` are the arrays'.

    A container adapter replaces those with NumPy arrays and calls `evaluate`, perhaps many times,
    later, or in another process.
    """

    report: Report | None = None
    cores: dict[int, Dimensions] = {}  # of the arguments that a signature makes rows of
    adapter: str | None = None

    def __init__(
        self,
        function: "Vectorized[..., Any]",
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        level: Level,
        bound: bool = False,
    ) -> None:
        self.function = function
        self.values = [*args, *kwargs.values()]
        self.keywords = tuple(kwargs)
        self.disabled = level.context.status is Status.DISABLED
        self.options = function._options.over(level.context.options).over(
            get_global_context().options
        )
        self.positions: list[int] = []
        candidates: Sequence[int] = range(bound, len(self.values))
        conventions = self.conventions = function._conventions
        if conventions.excluded:
            excluded = function._excluded_positions(len(args), self.keywords)
            candidates = [at for at in candidates if at not in excluded]
        if conventions.signature:
            self.cores = conventions.cores(candidates)
        for at in candidates:
            cls = type(self.values[at])
            if cls is np.ndarray:
                self.positions.append(at)
            elif cls not in PLAIN or at in self.cores:
                self._sort(at)
        if not self.positions and not level.in_call:
            self.positions = [at for at in candidates if isinstance(self.values[at], list)]
            for at in self.positions:
                self.values[at] = arrays.from_list(self.values[at])

    def _sort(self, at: int) -> None:
        """Find out what an argument of an unusual class is."""
        value = self.values[at]
        if adapter := adapter_name(value, self.adapter):
            self.adapter = adapter
        elif at in self.cores:
            self.values[at] = np.asanyarray(value)
        elif isinstance(value, list) and self.cores:
            self.values[at] = arrays.from_list(value)
        elif not isinstance(value, np.ndarray):
            if isinstance(value, np.generic):
                self.values[at] = arrays.scalar_item(value)
            return
        self.positions.append(at)

    @property
    def arrays(self) -> list[Any]:
        return [self.values[at] for at in self.positions]

    def with_arrays(self, columns: Sequence[Any]) -> "Call":
        call = object.__new__(Call)
        vars(call).update(vars(self), values=list(self.values))
        for at, column in zip(self.positions, columns, strict=True):
            call.values[at] = column
        return call

    def without_arrays(self) -> "Call":
        return self.with_arrays([None] * len(self.positions))

    def __getstate__(self) -> dict[str, Any]:
        from autograph.pickling import WithSource

        return {**vars(self), "values": WithSource(self.values)}  # a callback is traced too

    def run(self) -> Any:
        return (
            load_adapter(self.adapter).apply(self) if self.adapter else self.evaluate(self.arrays)
        )

    def samples(self) -> list[Any]:
        return load_adapter(self.adapter).samples(self) if self.adapter else self.arrays

    def evaluate(self, columns: Sequence[Any], label: Callable[[int], str] | None = None) -> Any:
        """The result for these ndarrays, masked arrays or categoricals in the arrays' places."""
        if columns and not (self.disabled or self.report or self.conventions.shapes_results):
            if (result := shortcut(self, columns)) is not None:
                return result
        arguments, sizes = self.arguments(columns)
        conventions, shape = self.conventions, arguments.shape
        results = Results(prod(shape), conventions.returns_rows)
        evaluation = Evaluation(self.function._cache, arguments, self.options, results)
        evaluation.label, evaluation.report = label, self.report
        token = enter_call()
        try:
            evaluation.run(get_global_context(), self.disabled)
        finally:
            leave_call(token)
        result = conventions.finish(results, shape, sizes)
        if self.report:
            self.report.elements += prod(shape)
            self.report.masked += 0 if results.masked is None else int(results.masked.sum())
        if arguments.missing or self.options.errors == "mask":
            return arrays.masked(result, results.masked, shape)
        return result

    def declare(self, columns: Sequence[Any]) -> Any:
        """The result that is to be expected for columns like these, with no element evaluated."""
        arguments, sizes = self.arguments(columns)
        results, shape = Results(0, self.conventions.returns_rows), (0,)
        mask = self.options.errors == "mask"
        if layout := self.function._cache.preview(arguments, mask).executable.layout:
            results.declare(layout, results.root)
        result = self.conventions.finish(results, shape, sizes)
        return arrays.masked(result, None, shape) if arguments.missing or mask else result

    def arguments(self, columns: Sequence[Any]) -> tuple[Arguments, dict[str, int]]:
        """The feeds for these columns, and the lengths of their core dimensions."""
        data: dict[int, Any] = {}
        masks, shapes, sizes = [], [], dict[str, int]()
        for at, column in zip(self.positions, columns, strict=True):
            array, core = (
                column.codes if type(column) is Categorical else column,
                self.cores.get(at),
            )
            if core:
                bind_sizes(core, array.shape, sizes)
            shapes.append(array.shape[: -len(core)] if core else array.shape)
            if type(array) is not np.ndarray:
                array, mask = arrays.unmasked(array, len(core or ()))
                masks += [] if mask is None else [mask]
            data[at] = column if type(column) is Categorical else array
        shape = broadcast(shapes)
        feeds: list[Feed] = []
        for at, value in enumerate(self.values):
            if at not in data:
                feeds.append(Plain(value))
            elif at in self.cores:
                feeds.append(Rows(data[at], len(self.cores[at]), shape))
            elif type(data[at]) is Categorical:
                feeds.append(Codes(data[at], shape))
            else:
                feeds.append(array_feed(data[at], shape))
        missing = [Elements(mask, shape) for mask in masks] if masks else ()
        return Arguments(feeds, self.keywords, shape, missing), sizes

    def plain_arguments(self) -> tuple[Sequence[Any], dict[str, Any]]:
        """The `args` and `kwargs` for the original function, in a call with no arrays."""
        count = len(self.values) - len(self.keywords)
        return self.values[:count], dict(zip(self.keywords, self.values[count:], strict=True))
