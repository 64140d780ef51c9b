"""Guarded reads of namespaces and classes. None of them runs the user's code."""

import abc
import ctypes
import math
import types
import typing
from functools import partial
from typing import Any

from autograph_runtime.errors import an_instance
from autograph_runtime.trace.active import Marker
from autograph_runtime.trace.classes import is_sealed
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import MODELS, Symbol, is_tuple, type_of

from autograph.staging import registry
from autograph.staging.protocol import StagedType

MISSING: Any = object()
_LAZY_IMPORT = getattr(types, "LazyImportType", None)  # new in 3.15
_GETATTRO = 58  # Py_tp_getattro
_slot = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_int)(
    ("PyType_GetSlot", ctypes.pythonapi)
)
# Many classes have a `__getattribute__` of their own that wraps the C function of `object`'s.
_KNOWN_GETTERS = {
    _slot(cls, _GETATTRO) for cls in (object, type, super, types.ModuleType, types.MethodType)
}
_INSTANCE_CHECKS = (type.__instancecheck__, abc.ABCMeta.__instancecheck__)


def read_entry(namespace: Any, name: Any, holder: Any = None) -> Any:
    """An entry of an outside dict, or MISSING, under a guard."""
    if type(namespace) is dict and in_prelude(namespace):
        return namespace.get(name, MISSING)
    reader = partial(dict.get, namespace) if isinstance(namespace, dict) else namespace.get
    assumptions, reader = current().assumptions, partial(reader, name, MISSING)
    if holder is None:
        value = assumptions.read_variable(namespace, name, reader)
    else:  # a class, whose attribute may be a descriptor
        value = assumptions.read(holder, name, reader)
    if type(value) is _LAZY_IMPORT:
        raise Unstageable(f"{name} is imported lazily, and importing has effects")
    return value if namespace is vars(math) else noted(value)


def in_prelude(namespace: dict[str, Any]) -> bool:
    """Whether these are the globals of one of our own definitions, which never change."""
    package = namespace.get("__package__")
    return type(package) is str and package.startswith("autograph.prelude")


def noted(value: Any) -> Any:
    """Count a read of outside data."""
    if not (value is MISSING or callable(value) or type(value) is types.ModuleType):
        current().assumptions.data_reads += 1
    return value


def class_attribute(cls: type, name: str, after: type | None = None) -> Any:
    """What `name` is in the first class of `cls`'s MRO that has it, or MISSING."""
    bases = cls.__mro__
    if not is_sealed(cls):
        current().assumptions.read(cls, ("mro",), partial(getattr, cls, "__mro__"))
    for base in bases[bases.index(after) + 1 :] if after else bases:
        if is_sealed(base):
            found = vars(base).get(name, MISSING)
        else:
            found = read_entry(vars(base), name, base)
        if found is not MISSING:
            return found
    return MISSING


def special(value: Any, name: str) -> Any:
    """The method that the interpreter would use for an operator, unbound, or None."""
    if type(value) is Symbol and value.type is object:
        raise Unstageable("the class of an object that varies is not known")
    if not is_sealed(type(value)) and not isinstance(value, (*MODELS, Marker)):
        if not is_tuple(value):  # an assignment to `__class__` can change it
            current().assumptions.read(value, "__class__", partial(type, value))
    found = class_attribute(type_of(value), name)
    return None if found is MISSING else found


def staged_type(value: Any, name: str) -> StagedType:
    """The staged type that provides the special method `name` for this value."""
    if (staged := registry.type_for(value)) is not registry.PLAIN:
        return staged
    method = special(value, name)
    return registry.type_for(value, method.__objclass__) if is_inherited(method, name) else staged


def is_inherited(method: Any, name: str) -> bool:
    """Whether it is a built-in class's method of this name, unlike `__getattr__ = dict.get`."""
    is_built_in = type(method) in (types.WrapperDescriptorType, types.MethodDescriptorType)
    return is_built_in and method.__name__ == name


def require_known_getter(value: Any) -> None:
    """Refuse a value whose attributes C code finds in a way of its own, as a proxy's are."""
    getter = special(value, "__getattribute__")
    if is_inherited(getter, "__getattribute__"):
        if _slot(getter.__objclass__, _GETATTRO) not in _KNOWN_GETTERS:
            raise Unstageable(f"the attributes of {an_instance(type_of(value))} are not known")


def require_plain_classes(classes: Any) -> None:
    """Refuse classes for which `isinstance` depends on more than the object's class."""
    if type(classes) is tuple or type(classes) is types.UnionType:
        for cls in classes if type(classes) is tuple else typing.get_args(classes):
            require_plain_classes(cls)
    elif not isinstance(classes, type) or type(classes).__instancecheck__ not in _INSTANCE_CHECKS:
        raise Unstageable("isinstance is given something other than ordinary classes")
    elif isinstance(classes, abc.ABCMeta):  # the token changes with every `register`
        current().assumptions.read(abc, "token", abc.get_cache_token)
