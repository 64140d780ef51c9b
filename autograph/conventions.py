"""The arguments that `np.vectorize` takes: `otypes`, `excluded` and `signature`."""

import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

import numpy as np
from autograph_runtime.errors import an_instance
from autograph_runtime.execute.results import Results

Dimensions = tuple[str, ...]

_CORE = r"\((?:\w+(?:,\w+)*)?\)"
_CORES = f"{_CORE}(?:,{_CORE})*"


class Conventions:
    wants_lists = False  # `otypes=[list]`

    def __init__(
        self,
        otypes: str | Iterable[Any] | None = None,
        excluded: Iterable[str | int] | None = None,
        signature: str | None = None,
    ) -> None:
        self.wants_lists = isinstance(otypes, list | tuple) and [*map(id, otypes)] == [id(list)]
        self.otypes = None if otypes is None else _parse_otypes(otypes)
        self.excluded = _parse_excluded(excluded)
        self.signature = signature
        self.inputs, self.outputs = ([], []) if signature is None else _parse(signature)
        if self.otypes and self.outputs and len(self.otypes) != len(self.outputs):
            raise ValueError(
                f"otypes has {len(self.otypes)} types, but the signature {signature!r} has"
                f" {len(self.outputs)} results"
            )
        self.returns_rows = any(self.outputs)
        self.shapes_results = bool(self.otypes or self.signature)

    def cores(self, positions: Sequence[int]) -> dict[int, Dimensions]:
        """The core dimensions of the arguments at these positions, for those that have any."""
        if len(positions) != len(self.inputs):
            raise TypeError(
                f"the signature {self.signature!r} is for {len(self.inputs)} arguments, but the"
                f" call has {len(positions)}; name any others in `excluded`"
            )
        return {at: core for at, core in zip(positions, self.inputs, strict=True) if core}

    def finish(self, results: Results, shape: tuple[int, ...], sizes: dict[str, int]) -> Any:
        """The call's result, in the declared shapes and dtypes. `sizes` are of core dimensions."""
        if not (self.otypes or self.returns_rows):
            return results.finish(results.root, shape)
        count = len(self.otypes or self.outputs)
        slots, form = [results.root], None
        if count > 1 and not results.root.pieces:
            slots *= count
        elif count > 1:
            form = results.common_form(results.root)
            if form is None or len(form.keys) != count:
                declared = "otypes" if self.otypes else "the signature"
                raise ValueError(
                    f"{declared} declares {count} results, but an element has another number"
                )
            slots = results.root.parts(form)
        arrays = []
        for i, slot in enumerate(slots):
            dtype = self.otypes[i] if self.otypes else None
            core = self.outputs[i] if self.outputs else ()
            if core and not slot.pieces:
                array = np.zeros((*shape, *(_size(name, sizes) for name in core)))
            else:
                objects = dtype is not None and dtype.kind == "O" and not core
                array = _stacked(results.finish(slot, shape, objects), core, shape, sizes)
            arrays.append(array if dtype is None else cast(array, dtype))
        return arrays[0] if count == 1 else form.hold(arrays) if form else tuple(arrays)


def bind_sizes(core: Dimensions, shape: tuple[int, ...], sizes: dict[str, int]) -> None:
    """Record in `sizes` the lengths of the last dimensions of `shape`, which must agree with it."""
    if len(shape) < len(core):
        raise ValueError(f"an array of shape {shape} lacks the core dimensions ({','.join(core)})")
    for name, size in zip(core, shape[len(shape) - len(core) :], strict=True):
        if (known := sizes.setdefault(name, int(name) if name.isdigit() else size)) != size:
            raise ValueError(f"the core dimension {name!r} has both length {known} and {size}")


def cast(array: Any, dtype: np.dtype[Any]) -> np.ndarray:
    """`array.astype(dtype)`, which may round a float but must lose nothing else."""
    if not isinstance(array, np.ndarray):
        raise ValueError(
            f"otypes has one type, but the function returns {an_instance(type(array))}"
        )
    if array.dtype == dtype:
        return array
    if dtype.kind in "UT":
        text = array.astype(np.dtypes.StringDType())
        if dtype.kind == "T" or not dtype.itemsize:
            return text
        result = text.astype(dtype)
        lost = result != text
    elif dtype.kind in "mM":
        times = [_time(item, dtype) for item in array.ravel().tolist()]
        return np.array(times, dtype).reshape(array.shape)
    elif dtype.kind in "SV" and not dtype.names:
        items = [_bytes(item) for item in array.ravel().tolist()]
        result = np.array(items, dtype).reshape(array.shape)
        lost = result.astype(object) != np.array(items, object).reshape(array.shape)
    else:
        real = array.dtype.kind == "c" and dtype.kind not in "cO"
        source = array.real if real else array
        try:
            with np.errstate(all="ignore"):
                result = source.astype(dtype)
        except (TypeError, ValueError, OverflowError) as error:
            raise ValueError(
                f"otypes asks for {dtype}, but a result does not fit: {error}"
            ) from None
        lost = (array.imag != 0) if real else np.False_
        if dtype.kind in "biu" and array.dtype.kind != "T":
            lost = lost | (result != source)
        elif dtype.kind in "fc" and array.dtype.kind in "ifc":
            lost = lost | (np.isinf(result) & ~np.isinf(source))
        elif dtype.kind in "fc" and array.dtype.kind == "O":
            lost = np.isinf(result) & (result != source)
    if lost.any():
        raise _unfit(array[lost].tolist()[0], dtype)
    return result


def _time(value: Any, dtype: np.dtype[Any]) -> Any:
    """A result as a date or duration of this dtype. A whole number counts its ticks."""
    if value is None or value != value:
        return dtype.type("NaT")
    if getattr(value, "tzinfo", None) is not None:
        raise _unfit(value, dtype)
    try:
        if isinstance(value, int | float):
            exact = time = np.array(int(value), dtype)[()]
            kept = int(value) == value and not np.isnat(time)
        else:
            exact = dtype.type(getattr(value, "asm8", value))  # pandas' types have nanoseconds
            time = exact.astype(dtype)
            kept = type(value) is not timedelta or exact.item() == value
    except (TypeError, ValueError, OverflowError):
        raise _unfit(value, dtype) from None
    if not kept or time.astype(exact.dtype).tobytes() != exact.tobytes():
        raise _unfit(value, dtype)
    return time


def _bytes(value: Any) -> bytes:
    return bytes(value) if isinstance(value, bytes | bytearray) else str(value).encode("ascii")


def _unfit(value: Any, dtype: np.dtype[Any]) -> ValueError:
    return ValueError(f"otypes asks for {dtype}, which cannot hold the result {value!r}")


def _stacked(result: Any, core: Dimensions, shape: tuple[int, ...], sizes: dict[str, int]) -> Any:
    """Nested tuples of arrays as one array, with the core dimensions last."""
    if not core:
        return result
    if not isinstance(result, tuple):
        raise ValueError(
            f"the results are not all rows of one length, as dimension {core[0]!r} needs"
        )
    bind_sizes(core[:1], (len(result),), sizes)
    parts = [_stacked(part, core[1:], shape, sizes) for part in result]
    if not all(isinstance(part, np.ndarray) for part in parts):
        raise ValueError("a result has more dimensions than the signature gives it")
    return np.stack(parts, len(shape)) if parts else np.zeros((*shape, 0))


def _size(name: str, sizes: dict[str, int]) -> int:
    if name not in sizes and not name.isdigit():
        raise ValueError(
            f"no element has a result that could give the length of dimension {name!r}"
        )
    return sizes[name] if name in sizes else int(name)


def _parse(signature: str) -> tuple[list[Dimensions], list[Dimensions]]:
    compact = "".join(signature.split()) if isinstance(signature, str) else ""
    if not re.fullmatch(f"{_CORES}->{_CORES}", compact):
        raise ValueError(f'signature must be like "(n),()->()", not {signature!r}')
    inputs, outputs = (
        [tuple(re.findall(r"\w+", core)) for core in re.findall(_CORE, side)]
        for side in compact.split("->")
    )
    return inputs, outputs


def _parse_otypes(otypes: str | Iterable[Any]) -> tuple[np.dtype[Any], ...]:
    try:
        if dtypes := tuple(np.dtype(otype) for otype in otypes):
            return dtypes
    except TypeError:
        pass
    raise ValueError(f"otypes must be a list of dtypes or a string of type codes, not {otypes!r}")


def _parse_excluded(excluded: Iterable[str | int] | None) -> frozenset[str | int]:
    if excluded is None:
        return frozenset()
    if isinstance(excluded, Iterable) and not isinstance(excluded, str):
        given = list(excluded)
        if all(isinstance(item, str | int) for item in given):
            return frozenset(given)
    raise TypeError(f"excluded must be a set of parameter names and positions, not {excluded!r}")
