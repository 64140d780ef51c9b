"""URLs, cut as RFC 3986 says. `urllib` has rules of its own for odd ones, which vary by release."""

import string

from autograph.prelude.memory import code, view
from autograph.prelude.text.cases import isascii, lower
from autograph.prelude.text.cutting import lstrip, partition
from autograph.prelude.text.searching import contains, position_of, startswith

_IN_SCHEME = string.ascii_letters + string.digits + "+-."


def split(url: str, /) -> tuple[bool, str, str, str, str, str]:
    """Whether it is an ordinary one, and then what `urlsplit` gives."""
    least = 0x7F
    for i in range(len(url)):
        least = min(least, code(url, i))
    is_ordinary, scheme, host = least > 0x20, "", ""
    rest = lstrip(url, _IN_SCHEME)
    if len(rest) < len(url) and startswith(rest, ":"):
        scheme, url = lower(view(url, 0, len(url) - len(rest))), view(rest, 1, len(rest))
        is_ordinary &= code(scheme, 0) >= ord("a")
    url, _, fragment = partition(url, "#")
    url, _, query = partition(url, "?")
    if startswith(url, "//"):
        end = position_of(url, ord("/"), 2, len(url))
        host, url = view(url, 2, end), view(url, end, len(url))
        is_ordinary &= isascii(host) and not contains(host, "[") and not contains(host, "]")
    return is_ordinary, scheme, host, url, query, fragment
