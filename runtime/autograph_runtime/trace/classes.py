"""What CPython's flags say of a class."""

_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9  # among `Py_TPFLAGS_*`


def is_sealed(cls: type) -> bool:
    """Whether its attributes cannot be set, as with most classes that are written in C."""
    return bool(cls.__flags__ & _IMMUTABLE_TYPE)


def has_no_static_base(cls: type) -> bool:
    """Whether it and its bases, `object` aside, were all made at run time, as `class` does."""
    return all(base.__flags__ & _HEAP_TYPE for base in cls.__mro__[:-1])
