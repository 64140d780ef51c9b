"""Attribute access, by Python's descriptor protocol."""

import collections
import threading
from collections.abc import Callable
from functools import partial
from types import (
    BuiltinFunctionType,
    ClassMethodDescriptorType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
    WrapperDescriptorType,
)
from typing import Any

import numpy as np
from autograph_runtime.errors import an_instance
from autograph_runtime.trace import exceptions
from autograph_runtime.trace.active import UNBOUND
from autograph_runtime.trace.branches import cond, only, split, where
from autograph_runtime.trace.instances import Instance
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.plain import is_atom_type
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import (
    Compound,
    InMemory,
    Mutable,
    Struct,
    Symbol,
    type_of,
)

from autograph.staging import calls, elements, registry
from autograph.staging.lookup import (
    MISSING,
    class_attribute,
    is_inherited,
    noted,
    read_entry,
    require_known_getter,
    special,
)

_BUILT_IN_METHODS = (MethodDescriptorType, WrapperDescriptorType)
_OWN = (Mutable, Instance)
_STORED = (MemberDescriptorType, GetSetDescriptorType)
_PLAIN_DATA = ("__name__", "__qualname__", "args")
_GENERIC_GETTERS = (object.__getattribute__, SimpleNamespace.__getattribute__)
_TupleField = type(collections.namedtuple("_", "field").field)  # type: ignore[attr-defined]

Thunk = Callable[[], Any]


class Super(Struct):
    """`super(label, parts[0])`."""


def users_method(value: Any, name: str) -> Any:
    """`special`, bound, if it is not one of a built-in class."""
    found = special(value, name)
    if found is None or is_inherited(found, name):
        return None
    return _bind(found, value, type_of(value))


def _no_attribute() -> Any:
    exceptions.throw(exceptions.opaque(AttributeError))


def get_attr(value: Any, name: str, missing: Thunk = _no_attribute) -> Any:
    return split(lambda one: _get_attr(one, name, missing), value)


def _get_attr(value: Any, name: str, missing: Thunk) -> Any:
    if (found := registry.type_for(value).attribute(value, name)) is not NotImplemented:
        return found
    if type(value) is ModuleType:
        if (found := read_entry(vars(value), name)) is not MISSING:
            return found
    elif type(value) is threading.local and not name.startswith("__"):
        read = partial(getattr, value, name, MISSING)  # guards are checked on the calling thread
        found = current().assumptions.read_variable(value, name, read)
        return missing() if found is MISSING else noted(found)
    elif type(value) is Super:
        (instance,) = value.parts
        is_class = issubclass(type(instance), type) and issubclass(instance, value.label)
        cls = instance if is_class else type_of(instance)
        found = class_attribute(cls, name, after=value.label)
        return (
            missing() if found is MISSING else _bind(found, _CLASS if is_class else instance, cls)
        )
    if method := users_method(value, "__getattribute__"):
        return calls.call(method, name)
    require_known_getter(value)
    if type(value) is MethodType:
        return generic_get_attr(value, name, partial(get_attr, value.__func__, name, missing))
    if issubclass(type(value), ModuleType) and "__getattr__" in vars(value):
        missing = partial(calls.unsupported, f"{value.__name__}.{name} is computed on first use")
    hook = users_method(value, "__getattr__")
    if hook is None:
        return generic_get_attr(value, name, missing)
    if missing is not _no_attribute:
        raise Unstageable("getattr with a default meets a __getattr__ method")
    return generic_get_attr(value, name, partial(calls.call, hook, name))


_CLASS: Any = object()  # in place of an instance, when a class's own attribute is read


def generic_get_attr(value: Any, name: str, missing: Thunk = _no_attribute) -> Any:
    """`object.__getattribute__` and `type.__getattribute__`."""
    cls = type_of(value)
    if name == "__class__":
        return cls
    shared = class_attribute(cls, name)
    if type(value) in _OWN and _is_field(shared):
        return _present(value.get(name), missing)
    if _is_element(value) and type(shared) is MemberDescriptorType:
        return _present(elements.stored(value, name, partial(_stored_or_missing, shared)), missing)
    if shared is not MISSING and _is_data_descriptor(shared):
        if missing is not _no_attribute and type(shared) not in _STORED:
            return _or_else(partial(_bind, shared, value, cls), missing)
        return _bind(shared, value, cls, missing)

    def inherited() -> Any:
        return missing() if shared is MISSING else _bind(shared, value, cls)

    if type(value) in _OWN:
        return _present(value.get(name), inherited)
    if _is_element(value) and cls.__dictoffset__:
        return _present(elements.stored(value, name, partial(_own_entry, name)), inherited)
    if type(value) is Compound and cls.__dictoffset__ and not hasattr(type(shared), "__get__"):
        # Its type has declined the name, but a real instance may have it all the same.
        read = partial(pure_call, getattr, (value, name))
        return cond(pure_call(hasattr, (value, name)), read, missing)
    if issubclass(type(value), type):
        own = class_attribute(value, name)
        return inherited() if own is MISSING else _bind(own, _CLASS, value)
    own = _instance_entry(value, name)
    return inherited() if own is MISSING else own


def _or_else(read: Thunk, missing: Thunk) -> Any:
    """`read()`, or `missing()` where that raises AttributeError."""
    box, heap = Mutable(object, {}), current().path.heap
    error = exceptions.attempt(lambda: heap.write(box, "value", read()), (AttributeError,))
    present = partial(only, box.get("value"), lambda option: option is not UNBOUND)
    return cond(where(error, lambda option: option is None), present, missing)


def _is_field(descriptor: Any) -> bool:
    if type(descriptor) is MemberDescriptorType:
        return hasattr(descriptor.__objclass__, "__slots__")
    return descriptor is vars(BaseException)["args"]


def _is_data_descriptor(attribute: Any) -> bool:
    return hasattr(type(attribute), "__set__") or hasattr(type(attribute), "__delete__")


def _is_element(value: Any) -> bool:
    """Whether this is a plain object for each lane, whose attributes Python has to read."""
    if type(value) is not Symbol or is_atom_type(value.type):
        return False
    if class_attribute(value.type, "__getattribute__") not in _GENERIC_GETTERS:
        raise Unstageable(f"an attribute is read from {an_instance(value.type)} that varies")
    return True


def _own_entry(name: str, instance: Any) -> Any:
    return object.__getattribute__(instance, "__dict__").get(name, MISSING)


def _present(field: Any, missing: Thunk) -> Any:
    """A field's value where it has one, and `missing()` elsewhere."""

    def is_set(option: Any) -> bool:
        return option is not UNBOUND and option is not MISSING

    return cond(where(field, is_set), partial(only, field, is_set), missing)


def _instance_entry(value: Any, name: str) -> Any:
    cls, tracer = type_of(value), current()
    if not cls.__dictoffset__ or isinstance(value, Compound | InMemory):
        return MISSING
    if cls is not type(value) or tracer.path.heap.made(value):
        raise Unstageable(f"the attribute {name} of this {cls.__name__} is not known")
    namespace = tracer.assumptions.read(
        value, "__dict__", partial(object.__getattribute__, value, "__dict__")
    )
    return read_entry(namespace, name)


def _bind(attribute: Any, instance: Any, cls: type, missing: Thunk = _no_attribute) -> Any:
    """What `attribute`, found in `cls`, gives when it is read from `instance`."""
    kind = type(attribute)
    if kind is staticmethod:
        return attribute.__func__
    if kind is classmethod:
        return MethodType(attribute.__func__, cls)
    if kind is ClassMethodDescriptorType:
        return MethodType(attribute, cls)
    if kind is BuiltinFunctionType or not hasattr(kind, "__get__"):
        return attribute
    if kind in _BUILT_IN_METHODS or registry.type_for(attribute).binds:
        return attribute if instance is _CLASS else MethodType(attribute, instance)
    if type(getter := class_attribute(kind, "__get__")) is FunctionType:
        return calls.call(getter, attribute, None if instance is _CLASS else instance, cls)
    if instance is _CLASS:
        return attribute
    if isinstance(attribute, property) and attribute.fget is not None:
        return calls.call(attribute.fget, instance)
    if kind is _TupleField:
        return attribute.__get__(instance)
    if kind in _STORED:
        return _stored(attribute, instance, missing)
    raise Unstageable(f"an attribute is computed by {an_instance(kind)}")


def _stored(descriptor: Any, instance: Any, missing: Thunk) -> Any:
    """An attribute that a class written in C, or one with slots, provides."""
    cls, name = type_of(instance), descriptor.__name__
    if type(instance) is Symbol and cls in (float, np.float64) and name in ("real", "imag"):
        return instance if name == "real" else cls(0)
    if type(instance) is Symbol and issubclass(cls, np.generic) and name in ("shape", "ndim"):
        return descriptor.__get__(np.False_)
    if cls is type(instance) and not is_atom_type(cls) or issubclass(cls, type):
        is_plain_data = type(descriptor) is MemberDescriptorType or name in _PLAIN_DATA
        if is_plain_data and not current().path.heap.made(instance):
            value = current().assumptions.read_variable(
                instance, name, partial(_stored_or_missing, descriptor, instance)
            )
            return missing() if value is MISSING else value
        raise Unstageable(f"the attribute {name} of {an_instance(cls)} is not known")
    return pure_call(getattr, (instance, name))


def _stored_or_missing(descriptor: Any, instance: Any) -> Any:
    try:
        return descriptor.__get__(instance)
    except AttributeError:
        return MISSING


def set_attr(target: Any, name: str, value: Any) -> None:
    def assign(one: Any) -> None:
        if method := users_method(one, "__setattr__"):
            calls.call(method, name, value)
        else:
            generic_set_attr(one, name, value)

    split(assign, target)


def generic_set_attr(target: Any, name: str, value: Any) -> None:
    """`object.__setattr__`."""
    cls = type_of(target)
    shared = class_attribute(cls, name)
    if isinstance(shared, property) and shared.fset is not None:
        calls.call(shared.fset, target, value)
    elif type(setter := class_attribute(type(shared), "__set__")) is FunctionType:
        calls.call(setter, shared, target, value)
    else:
        _write(target, name, shared, value)


def del_attr(target: Any, name: str) -> None:
    def delete(one: Any) -> None:
        shared = class_attribute(type_of(one), name)
        if users_method(one, "__delattr__") or type(one) not in _OWN:
            raise Unstageable(f"the attribute {name} is deleted")
        _present(one.get(name), _no_attribute)
        _write(one, name, shared, UNBOUND)

    split(delete, target)


def _write(target: Any, name: str, shared: Any, value: Any) -> None:
    cls = type_of(target)
    has_room = _is_field(shared) or (cls.__dictoffset__ and not _is_data_descriptor(shared))
    if type(target) not in _OWN or not has_room:
        raise Unstageable(f"the attribute {name} of an outside {cls.__name__} is changed")
    if type(target) is Instance:
        target.put(name, value)
    else:
        current().path.heap.write(target, name, value)
