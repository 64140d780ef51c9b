"""A hash of data that is given at once. Its digest is one call of Python for each element."""

import hashlib
from functools import partial, wraps
from typing import Any

from autograph_runtime.trace.branches import split
from autograph_runtime.trace.mapped import mapped
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Struct, type_of

from autograph.staging.protocol import Overloads, StagedType, by_cases
from autograph.staging.types.bytestrings import as_text

_NAMES = "md5 sha1 sha224 sha256 sha384 sha512 sha3_256 sha3_512 blake2b blake2s"


class _Hash(Struct):
    """The hash of its one part. The label says how it was made. It is never updated."""


class _Digest(Struct):
    """A method of a `_Hash`, whose name ends the label."""


def _new(constructor: Any, data: Any, /, usedforsecurity: Any = True) -> Any:
    if type_of(data) is not bytes or type(usedforsecurity) is not bool:
        return NotImplemented
    cls = type(constructor(usedforsecurity=usedforsecurity))
    return _Hash(cls, data, label=(constructor, usedforsecurity))


def _digester(constructor: Any, usedforsecurity: bool, method: str) -> Any:
    """It takes the bytes as a string, which spares each element a call."""
    new = constructor if usedforsecurity else partial(constructor, usedforsecurity=False)
    finish = getattr(type(new()), method)
    return wraps(constructor)(lambda text: finish(new(text.encode("latin-1"))))


class _Hashes(StagedType):
    def attribute(self, value: _Hash, name: str) -> Any:
        if name not in ("digest", "hexdigest"):
            raise Unstageable(f"a hash's {name} is used, where only its digest is known")
        return _Digest(type(len), *value.parts, label=(*value.label, name))


class _Digests(StagedType):
    def call(self, method: _Digest, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if args or kwargs:
            raise Unstageable("a digest is given arguments")
        each = _digester(*method.label)
        return split(lambda data: mapped(each, [as_text(data)], example=each("")), *method.parts)


TYPES = [_Hashes(_Hash), _Digests(_Digest)]
OVERLOADS: Overloads = {
    constructor: by_cases(partial(_new, constructor))
    for constructor in (getattr(hashlib, name) for name in _NAMES.split())
}
