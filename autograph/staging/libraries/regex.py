"""`re`, for a constant pattern on a string that varies. What has no automaton calls `re` itself."""

import re
from collections.abc import Callable
from functools import partial, wraps
from itertools import chain
from operator import itemgetter
from types import FunctionType, MethodType
from typing import Any

from autograph_runtime.trace import memory
from autograph_runtime.trace.branches import cond, split, usable
from autograph_runtime.trace.mapped import mapped, pure_call
from autograph_runtime.trace.plain import is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Choice, Struct, type_of

from autograph.prelude.regex import matching, runs
from autograph.prelude.regex.automaton import Automaton, automaton_for, looks_for, template_words
from autograph.staging import calls, text
from autograph.staging.protocol import Overload, Overloads, StagedType, by_cases
from autograph.staging.types import matches

_FINDERS = ("match", "fullmatch", "search")
_SAMPLES: dict[type, Any] = {str: re.match("(1?)" * 9, "1"), bytes: re.match(b"(1?)" * 9, b"1")}


def _applies(pattern: Any, string: Any) -> bool:
    """Not where `string` is one of a few constants, for which `re` is asked now."""
    string = usable(string)
    options = [option for _, option in string.cases] if type(string) is Choice else [string]
    is_for_text = type(pattern) is re.Pattern and type(pattern.pattern) is str
    return is_for_text and text.is_text(string) and not is_static(tuple(options))


def _loaded(automaton: Automaton) -> Automaton:
    return automaton._replace(words=memory.data(automaton.words))


def _finder(pattern: Any, string: Any) -> Any:
    """What finds one match after another, if `re` is not needed."""
    if not _applies(pattern, string):
        return None
    return runs.run_for(pattern) or (found := automaton_for(pattern, "search")) and _loaded(found)


def _listed(pattern: Any, string: Any) -> matching.AllMatches | None:
    """For a caller that needs each match, of a pattern that has no automaton."""
    if not _applies(pattern, string):
        return None
    ask = wraps(pattern.finditer)(partial(matching.listing, pattern))
    return matching.AllMatches(mapped(ask, [_in_memory(string)], example=""), pattern.groups)


def _in_memory(string: Any) -> Any:
    return text.make(*text.parts(string))


def _first(method: str, pattern: Any, /, string: Any, *args: Any, **kwargs: Any) -> Any:
    if not _applies(pattern, string):
        return _in_python(getattr(re.Pattern, method), pattern, string, *args, **kwargs)
    string = _in_memory(string)
    if not (args or kwargs):
        if automaton := automaton_for(pattern, method):
            return _by_automata([], automaton, pattern, method, string)
        if automata := looks_for(pattern, method):
            return _by_automata(*automata, pattern, method, string)
    ask = wraps(getattr(pattern, method))(partial(_numbers_of, pattern, method))
    example = (0,) * (4 + 2 * pattern.groups)
    pos, endpos, *bounds = mapped(ask, (string, *args), kwargs, example=example)
    spans = memory.allocate(len(bounds))
    for index, bound in enumerate(bounds):
        memory.store(spans, index, bound, "text")
    origin = matches.Origin(pattern, method, (0,))
    return cond(bounds[0] >= 0, partial(matches.make, origin, string, spans, pos, endpos))


def _by_automata(
    looks: list[tuple[Automaton, bool]], last: Automaton, pattern: Any, method: str, string: Any
) -> Any:
    automaton, wanted = looks[0] if looks else (last, True)
    spans = calls.call(matching.spans_of, _loaded(automaton), string)
    start = memory.load(spans, 0, int, "text")
    if looks:
        then = partial(_by_automata, looks[1:], last, pattern, method, string)
    else:
        then = partial(matches.make, matches.Origin(pattern, method, last.certain), string, spans)
    return cond(start >= 0 if wanted else start < 0, then)


def _in_python(
    find: Callable[..., Any], pattern: Any, string: Any, *args: Any, **kwargs: Any
) -> Any:
    """For bytes, or a pattern that varies: one call asks if there is a match, and one gets it."""

    def ask(string: Any) -> Any:
        given = pattern, string, *args
        if is_static((*given, *kwargs.values())) or type_of(string) not in _SAMPLES:
            return pure_call(find, given, kwargs)
        finds = wraps(find)(lambda *args, **kwargs: find(*args, **kwargs) is not None)
        get = partial(mapped, find, given, kwargs, example=_SAMPLES[type_of(string)])
        return cond(mapped(finds, given, kwargs, example=True), get)

    return split(ask, string)


def _numbers_of(pattern: re.Pattern[str], method: str, *args: Any, **kwargs: Any) -> Any:
    """The part of the string that `re` looked at, and then the spans that it found."""
    if (found := getattr(pattern, method)(*args, **kwargs)) is None:
        return (-1,) * (4 + 2 * pattern.groups)
    return found.pos, found.endpos, *chain.from_iterable(found.regs)


def _match_maker(pattern: Any, automaton: Any, string: Any) -> Callable[[Any], Any]:
    """For spans that the search will write over."""

    def make(spans: Any) -> Any:
        own = memory.allocate(size := 2 * automaton.groups + 2)
        memory.copy(own, spans, size, "text")
        return matches.make(matches.Origin(pattern, "search", automaton.certain), string, own)

    return make


class _Callback(Struct):
    """A function of ours that the prelude is given, and that is run as it is.

    It may hold values of this trace, and as a struct of its own class it is never shared.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(FunctionType, label=function)


class _Callbacks(StagedType):
    def call(self, callback: _Callback, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return callback.label(*args)


def _findall(pattern: Any, /, string: Any) -> Any:
    if (automaton := _finder(pattern, string)) is None:
        return NotImplemented
    return calls.call(matching.find_all, automaton, _in_memory(string))


def _finditer(pattern: Any, /, string: Any) -> Any:
    if (automaton := _finder(pattern, string) or _listed(pattern, string)) is None:
        return NotImplemented
    make = _match_maker(pattern, automaton, string := _in_memory(string))
    return calls.call(matching.each_match, automaton, string, _Callback(make))


def _split(pattern: Any, /, string: Any, maxsplit: Any = 0) -> Any:
    if (automaton := _finder(pattern, string)) is None or text.as_index(maxsplit) is None:
        return NotImplemented
    return calls.call(matching.split, automaton, _in_memory(string), text.as_index(maxsplit))


def _subn(pattern: Any, /, repl: Any, string: Any, count: Any = 0) -> Any:
    is_function = type_of(repl) in (FunctionType, MethodType, partial)
    if text.as_index(count) is None or not (is_function or type(repl) is str):
        return NotImplemented
    automaton = _finder(pattern, string) or (is_function and _listed(pattern, string))
    if not automaton:
        return NotImplemented
    string, is_template = _in_memory(string), type(repl) is str
    is_short = is_template and len(repl) <= 1 and repl != "\\"
    if type(automaton) is runs.ClassRun and is_short and type(count) is int and count == 0:
        return calls.call(runs.substitute, automaton, string, repl)
    replacement: Any
    if is_template and (words := template_words(pattern, repl)) is not None:
        replacement = memory.data(words)
    elif is_function:
        make = _match_maker(pattern, automaton, string)
        replacement = _Callback(lambda spans: _replacement(calls.call(repl, make(spans))))
    else:
        return NotImplemented
    most = text.as_index(count)
    return calls.call(matching.substitute, automaton, string, replacement, is_template, most)


def _replacement(given: Any) -> Any:
    def one(option: Any) -> Any:
        if option is not None and not text.is_text(option):
            raise Unstageable("the function given to sub does not return a string")
        return "" if option is None else option

    return _in_memory(split(one, given))


def _sub(pattern: Any, /, repl: Any, string: Any, count: Any = 0) -> Any:
    both = _subn(pattern, repl, string, count)
    return NotImplemented if both is NotImplemented else split(itemgetter(0), both)


_METHODS: dict[str, Overload] = {
    **{method: partial(_first, method) for method in _FINDERS},
    "findall": _findall,
    "finditer": _finditer,
    "split": _split,
    "sub": _sub,
    "subn": _subn,
}


def _function(name: str) -> Overload:
    """`re.sub` and its kin compile the pattern, and call its method."""
    required = 2 if name in ("sub", "subn") else 1

    def overload(pattern: Any, *args: Any, flags: Any = 0, **kwargs: Any) -> Any:
        if len(args) == 2 and name not in ("split", "sub", "subn") and flags == 0:
            flags, args = args[1], args[:1]
        if name in _FINDERS and len(args) == 1 and not is_static((pattern, flags)):
            return _in_python(getattr(re, name), pattern, *args, flags, **kwargs)
        if len(args) > required or not is_static((pattern, flags)):  # which 3.13 warns of
            return NotImplemented
        compiled = pure_call(re.compile, (pattern, flags))
        return calls.call(getattr(re.Pattern, name), compiled, *args, **kwargs)

    return by_cases(overload, 1)


TYPES = [_Callbacks(_Callback)]
OVERLOADS: Overloads = {
    **{getattr(re.Pattern, name): by_cases(overload, 1) for name, overload in _METHODS.items()},
    **{getattr(re, name): _function(name) for name in _METHODS},
}
