"""The operators of the staging pipeline, with their plain Python meaning and no tracer."""

import builtins
import importlib
import operator
import sys
from collections.abc import Mapping, Sequence

_BINARY = {
    "+": "add", "-": "sub", "*": "mul", "@": "matmul", "/": "truediv", "//": "floordiv",
    "%": "mod", "**": "pow", "<<": "lshift", ">>": "rshift", "|": "or", "^": "xor", "&": "and",
}  # fmt: skip
_UNARY = {"+": operator.pos, "-": operator.neg, "~": operator.invert}
_COMPARE = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge, "is": operator.is_, "is not": operator.is_not,
    "in": lambda a, b: a in b, "not in": lambda a, b: a not in b,
}  # fmt: skip
_MATCH_THEMSELVES = (bool, bytearray, bytes, dict, float, frozenset, int, list, set, str, tuple)


class Unsupported(BaseException):
    pass


def unsupported(reason):
    raise Unsupported(reason)


def call(f, /, *args, **kwargs):
    return f(*args, **kwargs)


def binary(symbol, a, b):
    return getattr(operator, f"__{_BINARY[symbol]}__")(a, b)


def formula(steps, /, **variables):
    pending = list(steps)

    def last():
        if (step := pending.pop()) not in _BINARY:
            return lambda: variables.get(step, step)
        right, left = last(), last()
        return lambda: binary(step, left(), right())

    return last()()


def inplace(symbol, a, b):
    return getattr(operator, f"__i{_BINARY[symbol]}__")(a, b)


def unary(symbol, a):
    return _UNARY[symbol](a)


def compare(symbol, a, b):
    return _COMPARE[symbol](a, b)


def _unchanged(value):
    return value


spread = spread_keywords = define = enter = own_cells = _unchanged
get_attr, set_attr, del_attr = getattr, setattr, delattr
get_item, set_item, del_item = operator.getitem, operator.setitem, operator.delitem
make_slice, iterate, length = slice, iter, len
collect_list, collect_tuple, collect_dict = list, tuple, dict
collect_set = unordered_set = set


def load_global(name):
    namespace = sys._getframe(1).f_globals
    if name in namespace:
        return namespace[name]
    if hasattr(builtins, name):
        return getattr(builtins, name)
    raise NameError(f"name {name!r} is not defined")


def load_cell(read):
    return read()


def new_list(*items):
    return list(items)


def extended(owner, iterable):
    return [*owner, *iterable]


def new_set(*items):
    return set(items)


def new_dict(*pairs):
    return dict(pairs)


def spread_pairs(mapping):
    return {**mapping}.items()


def unpack(value, count, star=None):
    names = [f"x{i}" for i in range(count)]
    targets = "".join(f"*{x}," if i == star else f"{x}," for i, x in enumerate(names))
    namespace = {"value": value}
    exec(f"[{targets}] = value", namespace)
    return tuple(namespace[x] for x in names)


def concat(*parts):
    return "".join(parts)


def format_value(value, conversion, spec):
    return format({"": _unchanged, "s": str, "r": repr, "a": ascii}[conversion](value), spec)


def import_module(name, top):
    return __import__(name) if top else importlib.import_module(name)


def import_from(module, name, level):
    return getattr(__import__(module, sys._getframe(1).f_globals, None, [name], level), name)


def try_(body, handlers, otherwise, final):
    try:
        body()
    except BaseException as error:
        for types, handler in handlers:
            if types is None or isinstance(error, types()):
                handler(error)
                break
        else:
            raise
    else:
        if otherwise:
            otherwise()
    finally:
        if final:
            final()


def reraise():
    raise


def generator(producer, *args):
    """Run the whole producer when its first item is asked for."""
    items = []
    producer(items.append, *args)
    yield from items


def is_sequence(subject):
    return isinstance(subject, Sequence) and not isinstance(subject, (str, bytes, bytearray))


def is_mapping(subject):
    return isinstance(subject, Mapping)


def match_class(subject, cls, positional, keywords):
    if not isinstance(subject, cls):
        return None
    itself = (subject,) if positional and cls in _MATCH_THEMSELVES else ()
    names = (*(cls.__match_args__[:positional] if positional and not itself else ()), *keywords)
    if not all(hasattr(subject, name) for name in names):
        return None
    return (*itself, *(getattr(subject, name) for name in names))


def match_keys(subject, keys):
    return tuple(subject[key] for key in keys) if all(key in subject for key in keys) else None


def match_rest(subject, keys):
    return {key: value for key, value in subject.items() if key not in keys}


def star_items(subject, start, after):
    return list(subject)[start : len(subject) - after]


def own_keywords(keywords):
    return keywords
