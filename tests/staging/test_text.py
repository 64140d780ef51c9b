"""Strings that differ from element to element, each operation compared with CPython."""

import base64
import hashlib
import itertools
import math
import operator
import os
import unicodedata
import urllib.parse
import zlib
from typing import NamedTuple

import numpy as np
import pytest
from staging.compare import assert_matches_python, matches_python

from autograph import autograph

WORDS = [
    *("", " ", "a", "Z", "7", "ab", "abab", "a,b", ",", ",a,,b,", "  two  words ", "x\ty\nz\r\n"),
    *("12", "-7", " +42 ", "007", "1_000", "1.5", "-.25e3", "1e400", "nan", "-inf", "0x1f", "٣٤"),
    *(
        "Straße",
        "ΟΔΟΣ",
        "ǆ",
        "İ",
        "naïve café",
        "日本語",
        "😀a😀",
        "a\0b\0",
        "\ud800x",
        "o'neil-SMITH",
    ),
    *("kg", "lb", "{}", "%s", "abcdefghijklmnopqrstuvwxyz" * 3, "9" * 18),
]
S = np.array(WORDS * 2, object)
T = np.array(WORDS[::-1] + [word[1:3] for word in WORDS], object)
K = np.arange(len(S)) % 11 - 4
N = np.array([0, 1, -1, 9, 10, -10, 255, 1234567, -(10**12), 2**63 - 1, 1 - 2**63] * 2)
X = np.array(
    [0.0, -0.0, 0.5, 2.675, -1234.565, 1e-7, 1e22, 0.1 + 0.2, math.inf, math.nan, 99.995] * 2
)

UNITS = {"kg": 1.0, "lb": 0.45, "": 0.0, "日本語": 3.0, "Straße": 4.0, "ab": 5.0, 7: 6.0}
SWAPS = {chr(point): chr(point + 1) * (point % 3) for point in (*range(97, 123), 0x1F600)}
TABLE = {**str.maketrans("ab😀", "bé\0", ", "), ord("Z"): "two", -1: "never"}
NAMES = [f"name {i}" for i in range(100)]


class Point(NamedTuple):
    x: int
    y: float


def cases(**functions):
    return pytest.mark.parametrize("function", functions.values(), ids=functions)


def attempt(function, *args):
    try:
        return function(*args)
    except (ValueError, IndexError, TypeError, KeyError) as error:
        return type(error).__name__


@cases(
    basics=lambda s, t, k: (len(s), bool(s), s + t, "<" + s + ">", s * k, 2 * s, s or t, s == None),  # noqa: E711
    index=lambda s, t, k: (attempt(lambda: s[k]), attempt(lambda: s[-1]), attempt(ord, s)),
    slices=lambda s, t, k: (s[k:], s[:k], s[1:-1], s[k : k + 2], s[-3:k], "constant text"[k:]),
    strides=lambda s, t, k: (s[::-1], s[k::2], s[:k:-3], s[:: k or 1]),
    compare=lambda s, t, k: (s == t, s != "ab", s < t, s >= "a", s[:1] <= t[:1], max(s, t)),
    contains=lambda s, t, k: (t in s, "," in s, "ab" in s, s in "xaby", s[:1] in "0123456789"),
    search=lambda s, t, k: (s.find(t), s.rfind("a", k), s.count(t), attempt(s.index, "b", 0, k)),
    ends=lambda s, t, k: (s.startswith(t), s.endswith(("b", t)), s.removeprefix("a")),
    strip=lambda s, t, k: (s.strip(), s.lstrip(t), s.rstrip(",ab 7Z"), s.partition(",")),
    case=lambda s, t, k: (s.upper(), s.lower(), s.title(), s.capitalize(), s.swapcase()),
    classes=lambda s, t, k: (s.isdigit(), s.isalpha(), s.isupper(), s.isspace(), s.istitle()),
    replace=lambda s, t, k: (s.replace("a", ""), s.replace(t, "--"), s.replace("", t, k)),
    pad=lambda s, t, k: (s.zfill(k), s.center(k, "*"), attempt(s.rjust, 5, t)),
    join=lambda s, t, k: ("-".join(s), t.join((s, "x", s)), ", ".join(c for c in s if c != "a")),
    iterate=lambda s, t, k: (
        sum(map(ord, s)),
        any(a == b for a, b in zip(s, reversed(t), strict=False)),
    ),
    parse=lambda s, t, k: (attempt(int, s), attempt(float, s), attempt(int, s[:9], 16)),
    characters=lambda s, t, k: (attempt(chr, 40 * k), "0123456789abcdef"[k], "xyz"[k % 3]),
    keys=lambda s, t, k: (UNITS.get(s, -1.0), s in UNITS, s in ("a", "ab"), s in {"a", "Z"}),
    tables=lambda s, t, k: (NAMES[k] + s, "".join(SWAPS.get(c, c) for c in s)),
    choices=lambda s, t, k: (("a", "bb", "ccc")[k % 3] + s, s.strip("a" if k else "b")),
    texts=lambda s, t, k: (f"{s}:{t!r:>6}|{s:*^7.2}|{k}", "%-4s|%s" % (s, k)),  # noqa: UP031
    encode=lambda s, t, k: (attempt(s.encode), attempt(lambda: s.encode("ascii").decode() + t)),
    split=lambda s, t, k: ("|".join(s.split()), len(s.split(",", k)), s.rsplit("a", 1)[-1]),
    lines=lambda s, t, k: ("/".join(s.splitlines()), "".join(sorted(s)), (list(s) + [t])[-1]),
    translate=lambda s, t, k: (s.translate(TABLE), t.translate(str.maketrans("", "", "a1"))),
    unicode=lambda s, t, k: (
        "".join(c for c in unicodedata.normalize("NFKD", s) if not unicodedata.combining(c)),
        attempt(unicodedata.category, s[:k]),
        s.encode("ascii", "ignore").decode(),
    ),
    checksum=lambda s, t, k: attempt(
        lambda: sum(w * int(c) for w, c in zip(itertools.cycle((1, 3)), s))
    ),
    libraries=lambda s, t, k: (
        operator.methodcaller("strip", t)(os.fspath(s)),
        attempt(urllib.parse.quote, s[-1:]),
    ),
    paths=lambda s, t, k: (os.path.basename(s + "/" + t), os.path.splitext(s), os.path.dirname(s)),
    mapped=lambda s, t, k: ("{a}:{b:>3}".format_map({"a": s, "b": k}), repr(s), repr(t + "\\")),
    in_cpython=lambda s, t, k: (unicodedata.normalize("NFD", s).upper(), s.expandtabs(2), hash(s)),
)
def test_operations(function, engine):
    assert_matches_python(function, S, T, K, engine=engine)


@cases(
    plain=lambda n, x: (str(n), repr(x), str(n > 0), f"{n}{x}", hex(n), bin(n)),
    ints=lambda n, x: f"{n:+05d} {n:,} {n:#X} {n:^9} {n > 0:d} {n:.1f}",
    floats=lambda n, x: f"{x:.2f} {x:>+12,.1f} {x:.0%} {x:e} {x:.{n % 3}f}",
    scientific=lambda n, x: f"{x:.2e} {x:+,g} {n:12.3G} {x / 7:.0E}",
    method=lambda n, x: "{1:.1f} {0:{w}} {p.x!r} {{}}".format(n, x, w=4, p=Point(n, x)),
    percent=lambda n, x: ("%5d|%-8.2f|%x|%s%%|%g" % (n, x, n, x, x), "%(n)03d" % {"n": n}),  # noqa: UP031
    wrong=lambda n, x: (attempt(lambda: "%d" % (x % 7)), attempt(lambda: f"{n:c}")),  # noqa: UP031
)
def test_numbers_as_text(function, engine):
    assert_matches_python(function, N, X, engine=engine)


B = np.array([word.encode("utf-8", "surrogatepass") for word in S], object)


@cases(
    basics=lambda b, k: (len(b), b + b"!", b * k, b[k:], b[::-1], b == b"ab", b < b"a", not b),
    items=lambda b, k: (attempt(lambda: b[k]), sum(b), attempt(lambda: 30 * k in b), b"ab" in b),
    methods=lambda b, k: (b.find(b"a", k), b.replace(b",", b"::"), b.partition(b","), b.hex()),
    in_cpython=lambda b, k: (b.upper().strip(), int.from_bytes(b[:4], "big"), attempt(b.decode)),
    digests=lambda b, k: (hashlib.md5(b).hexdigest()[:8], hashlib.sha256(b + b"!").digest()[k]),
    codes=lambda b, k: (zlib.crc32(b), base64.b64encode(b).decode()),
    made=lambda b, k: (attempt(lambda: bytes([k, 65, k > 0])), bytes(x ^ 1 for x in b[:3])),
)
def test_bytes(function, engine):
    assert_matches_python(function, B, K, engine=engine)


URLS = [f"HTTP://me@Host{n}.org:{n}/a/b?q={n}+x&r=%2{n}#top" for n in range(20)]
URLS += ["", "a/b;c?d", "//[::1]:80/", "//[", " http://é.fr", "1a:b", "mailto:x", "//x:y"]


@cases(
    parse=lambda u: attempt(lambda: "|".join(urllib.parse.urlparse(u))),
    host=lambda u: attempt(lambda: urllib.parse.urlsplit(u).hostname),
    options=lambda u: attempt(lambda: urllib.parse.urlsplit(u, "ftp").scheme),
    unquote=lambda u: (urllib.parse.unquote(u), urllib.parse.unquote_plus(u[:-9])),
)
def test_urls(function, engine):
    assert_matches_python(function, np.array(URLS, object), engine=engine)


@matches_python(S)
def test_text_grows_in_a_loop(s):
    out, previous = "", None
    for character in s:
        if character != previous:
            out += character.upper() if previous is None else character
        previous = character
    return out or None


@pytest.mark.parametrize("base", [10, 16])
def test_a_long_numeral_is_a_wide_int(base, engine):
    digits = "9081726354" * 5
    numerals = [sign + digits[:n] for n in range(1, 45) for sign in ("", " -")]
    numerals += ["0" * 60 + "7", "1_" * 12 + "1", "9" * 30 + "x", " " * 30]
    read = lambda s: attempt(lambda: int(s, base) % (10**17 + 3))  # noqa: E731
    assert_matches_python(read, np.array(numerals, object), engine=engine)


def test_a_hash_that_is_updated_replays():
    def digest(s):
        (state := hashlib.md5(b"salt")).update(s.encode())
        return state.hexdigest()

    words = np.array(NAMES, object)
    assert autograph(digest, fallback="allow")(words).tolist() == [*map(digest, NAMES)]


def test_a_changed_table_is_seen(engine):
    table, words = {ord("a"): "x"}, np.array(NAMES, object)
    f = autograph(lambda s: s.translate(table), engine=engine, fallback="error")
    assert f(words)[0] == "nxme 0"
    table[ord("a")] = None
    assert f(words)[0] == "nme 0"


def test_errors_are_cpythons(engine):
    assert_matches_python(lambda s: int(s), S, engine=engine)
    assert_matches_python(lambda s: UNITS[s], S, engine=engine)
