"""The functions that have no effect, and read nothing but their arguments."""

import _statistics
import abc
import builtins
import cmath
import datetime
import math
import operator
import os.path
import re
import struct
import typing
import unicodedata
from collections.abc import Iterator
from fractions import Fraction
from types import UnionType
from typing import Any

import numpy as np
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current


def _public(owner: Any, *, but: str = "") -> Iterator[Any]:
    names = [name for name in vars(owner) if name not in but.split()]
    return (vars(owner)[name] for name in names if callable(vars(owner)[name]))


def _named(owner: Any, names: str) -> Iterator[Any]:
    return (getattr(owner, name) for name in names.split() if hasattr(owner, name))


_MODULE_JUNK = "__loader__"
_CLOCK = "now today utcnow fromtimestamp utcfromtimestamp astimezone timestamp strftime __format__"
_ITERATORS = "__iter__ __reversed__ finditer scanner"

_PURE = [
    *_public(math, but=_MODULE_JUNK),
    *_public(cmath, but=_MODULE_JUNK),
    *_named(builtins, "abs all any ascii bin bool bytes chr complex divmod float format frozenset"),
    *_named(builtins, "hash hex int len max min oct ord pow range repr round slice sorted str sum"),
    *_named(operator, "index"),
    *_public(_statistics, but=_MODULE_JUNK),
    *(m for cls in (int, float, complex, str, bytes) for m in _public(cls, but=_ITERATORS)),
    *_named(tuple, "count index"),
    *_named(list, "count index"),
    *_named(range, "count index"),
    *_public(frozenset, but=_ITERATORS),
    *_named(datetime, "date time datetime timedelta timezone"),
    *(
        method
        for cls in _named(datetime, "date time datetime timedelta")
        for method in _public(cls, but=_CLOCK)
    ),
    Fraction,
    *_named(Fraction, "limit_denominator as_integer_ratio"),
    *_named(re, "compile match fullmatch search sub split findall escape"),
    *_public(re.Pattern, but=_ITERATORS),
    *_public(re.Match),
    *_named(struct, "pack unpack calcsize"),
    *_named(unicodedata, "normalize category name lookup"),
    *_named(os.path, "basename dirname splitext"),
    *_named(
        np, "array asarray asanyarray zeros ones full arange linspace zeros_like ones_like dtype"
    ),
    *_named(
        np, "sum prod min max amin amax mean median std var dot inner cross cumsum cumprod diff"
    ),
    *_named(
        np, "all any argmin argmax sort argsort clip where round around isclose allclose real imag"
    ),
    *_named(
        np, "interp polyval searchsorted digitize sinc i0 nan_to_num angle ndim size shape isscalar"
    ),
    *_named(np, "iscomplex isreal atleast_1d concatenate count_nonzero trapezoid finfo iinfo"),
    *_named(np.linalg, "norm det"),
    *_named(np.ndarray, "sum prod min max mean std var dot all any argmin argmax item tolist copy"),
    *_named(np.ndarray, "astype cumsum searchsorted"),
    *_named(np.generic, "item astype any all sum min max round conjugate"),
    *np.sctypeDict.values(),
]
_BY_ID = {id(function): function for function in _PURE}


def is_pure(function: Any) -> bool:
    if type(function) is np.ufunc:  # one from np.frompyfunc has only the loop for objects
        return any("O" not in loop for loop in function.types)
    return id(function) in _BY_ID


def require_plain_classes(classes: Any) -> None:
    """Refuse classes for which `isinstance` depends on more than the object's class."""
    if type(classes) is tuple or type(classes) is UnionType:
        for cls in classes if type(classes) is tuple else typing.get_args(classes):
            require_plain_classes(cls)
    elif not isinstance(classes, type) or type(classes).__instancecheck__ not in _CHECKS:
        raise Unstageable("isinstance is given something other than ordinary classes")
    elif isinstance(classes, abc.ABCMeta):  # the token changes with every `register`
        current().read(abc, "token", abc.get_cache_token)


_CHECKS = (type.__instancecheck__, abc.ABCMeta.__instancecheck__)
