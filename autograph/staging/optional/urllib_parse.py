"""Cutting and quoting URLs. The caches of `urllib.parse` never change an answer."""

from functools import partial
from typing import Any
from urllib import parse

from autograph_runtime.trace import logic
from autograph_runtime.trace.branches import cond
from autograph_runtime.trace.mapped import mapped, pure_call
from autograph_runtime.trace.plain import is_static

from autograph.prelude.text import urls
from autograph.staging import calls, operators, text
from autograph.staging.protocol import Overloads, or_pure


def _cut(function: Any, url: Any, /, *args: Any, **kwargs: Any) -> Any:
    if args or kwargs or not text.is_text(url) or is_static(url):
        return NotImplemented
    is_ordinary, *parts = calls.call(urls.split, url)
    if function is parse.urlparse:
        is_ordinary = logic.both(is_ordinary, operators.compare("not in", ";", parts[2]))
        parts.insert(3, "")
    example = function("")
    in_python = partial(mapped, function, [url], example=example)
    return cond(is_ordinary, partial(example._make, parts), in_python)


def _unquote(string: Any, /, encoding: Any = "utf-8", errors: Any = "replace") -> Any:
    if not text.is_text(string) or is_static(string):
        return NotImplemented
    in_python = partial(pure_call, parse.unquote, (string, encoding, errors))
    return cond(operators.compare("in", "%", string), in_python, lambda: string)


OVERLOADS: Overloads = {
    **{cut: or_pure(cut, partial(_cut, cut)) for cut in (parse.urlparse, parse.urlsplit)},
    parse.unquote: or_pure(parse.unquote, _unquote),
}
PURE = [parse.quote, parse.quote_plus, parse.unquote]
