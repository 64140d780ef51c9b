"""Each function of the prelude's `str`, called beside the real one."""

import inspect
import math
import random
import sys
import typing
import unicodedata
import urllib.parse
from collections.abc import Sequence

import pytest

from autograph.prelude.text import (
    METHODS,
    building,
    characters,
    coding,
    formatting,
    parsing,
    searching,
    unicode,
    urls,
)
from autograph.prelude.text.specs import parse_percent, parse_spec

ALPHABETS = ["ab", "a, \t", "aB1_ -+'", "ßΣσǅİﬁéÉ a", "\n\r\x0b\x1c\x85\u2028a", "1²٣½\0😀\ud800"]


def a_text(draw, alphabet, longest=8):
    return "".join(draw.choices(alphabet, k=draw.randint(0, longest)))


def an_argument(draw, annotation, alphabet):
    if annotation in (Sequence[str], tuple[str, ...]):
        return tuple(a_text(draw, alphabet, 2) for _ in range(draw.randint(0, 3)))
    if options := typing.get_args(annotation):
        return an_argument(draw, draw.choice(options), alphabet)
    if annotation is str:
        return a_text(draw, alphabet, draw.randint(1, 3))
    return {int: draw.randint(-9, 12), bool: draw.random() < 0.5, type(None): None}[annotation]


def outcome(function, *args):
    try:
        return repr(function(*args))
    except (ValueError, TypeError, OverflowError) as error:
        return type(error), error.args


@pytest.mark.parametrize("name", METHODS)
def test_method(name):
    draw = random.Random(name)
    _, *parameters = inspect.signature(METHODS[name]).parameters.values()
    required = sum(parameter.default is parameter.empty for parameter in parameters)
    for _ in range(1500):
        alphabet = draw.choice(ALPHABETS)
        given = parameters[: draw.randint(required, len(parameters))]
        args = a_text(draw, alphabet), *(an_argument(draw, p.annotation, alphabet) for p in given)
        assert outcome(METHODS[name], *args) == outcome(getattr(str, name), *args), args


@pytest.mark.parametrize("name", ["upper", "lower", "title", "capitalize", "casefold", "swapcase"])
def test_case_of_every_character_that_has_one(name):
    real = getattr(str, name)
    changing = [c for c in characters.every_character() if real(c) != c]
    for text in (*changing, *(f"a{c}b" for c in changing)):
        assert METHODS[name](text) == real(text)


def test_operators():
    draw = random.Random(0)
    for _ in range(2000):
        alphabet = draw.choice(ALPHABETS)
        a, b, times = a_text(draw, alphabet, 4), a_text(draw, alphabet, 3), draw.randint(-1, 3)
        order = searching.compare(a, b)
        assert (order < 0, order == 0, searching.equal(a, b)) == (a < b, a == b, a == b)
        assert searching.contains(a, b) == (b in a)
        assert (building.concat(a, b, a), building.repeat(a, times)) == (a + b + a, a * times)
        assert building.stride(a, len(a) - 1, (len(a) + 1) // 2, -2) == a[::-2]
    assert searching.find("ab" * 400, "ba" * 200) == 1
    for point in (-1, 0, 97, 0xD800, sys.maxunicode, sys.maxunicode + 1, 2**40):
        assert outcome(building.character, point) == outcome(chr, point)


def test_building_piece_by_piece():
    draw, state, pieces = random.Random(0), ([], 0, 0), []
    for alphabet in ALPHABETS * 20:
        pieces.append(text := a_text(draw, alphabet, 20))
        state = building.appended(*state, text)
        assert building.finish(*state[:2]) == "".join(pieces)
        table = {c: a_text(draw, alphabet, 2) for c in a_text(draw, alphabet)}
        assert building.translated(text, table) == text.translate(str.maketrans(table))
        table = {old: new[:1] for old, new in table.items()}
        shifts = building.shifts_for((*table.items(),))
        assert building.shifted(text, shifts) == text.translate(str.maketrans(table))
        assert formatting.quoted(text) == repr(text)


def test_unicodedata():
    draw = random.Random(0)
    texts = [a_text(draw, alphabet + "\u0301", 2) for alphabet in ALPHABETS * 50]
    for text in (*texts, *characters.every_character()[::251], chr(sys.maxunicode)):
        form = draw.choice(["NFC", "NFD", "NFKC", "NFKD", "nfc"])
        for name, args in ("category", [text]), ("combining", [text]), ("normalize", [form, text]):
            ours, real = getattr(unicode, name), getattr(unicodedata, name)
            assert outcome(ours, *args) == outcome(real, *args)


def test_significant_digits():
    draw = random.Random(0)
    for _ in range(6000):
        digits = draw.choice(["1", "9" * draw.randint(1, 15), str(draw.getrandbits(46))])
        digits = digits[: (count := draw.randint(1, 14))] + draw.choice(["", "5"])  # ties
        number = float(f"{digits}e{draw.randint(-35, 24)}")
        number = math.nextafter(number, draw.choice([0, number, number, math.inf]))
        text = draw.choice([f".{count - 1}e", f",.{min(count, 13)}G"])
        assert formatting.format_float(number, parse_spec(text, float)) == format(number, text)


def test_urls():
    draw, ordinary = random.Random(0), 0
    pieces = [*"::/?#@.;aZ1+é", "//", "://", "http", "80"] * 4 + [*" \t\0[]\u2100\x7f"]
    for _ in range(5000):
        is_ordinary, *parts = urls.split(url := a_text(draw, pieces))
        assert not is_ordinary or (*parts,) == urllib.parse.urlsplit(url), url
        ordinary += is_ordinary
    assert ordinary > 3000


def test_digests_spread():
    assert len({searching.digest(str(n)) % 1024 for n in range(1024)}) > 550


NUMERALS = [
    *"0123456789" * 3,
    *"..--+eE_ \t\x1c\0x٣\u2003",
    *("inf", "NaN", "Infinity", "0x", "0b", "f", "9" * 17, "0" * 25, "9007199254740993"),
]


def test_reading_numbers():
    draw = random.Random(0)
    for _ in range(20_000):
        text, base = a_text(draw, NUMERALS, 6), draw.choice([10, 10, 16, 2, 36, 0, 1])
        assert outcome(parsing.to_float, text) == outcome(float, text), text
        assert outcome(parsing.to_int, text, base) == outcome(int, text, base), text


def test_long_numerals():
    draw, plain = random.Random(0), 0
    for _ in range(3000):
        text, base, size = a_text(draw, NUMERALS, 4), draw.choice([10, 16]), draw.randint(1, 9)
        sign, high, middle, low = parsing.in_runs(text, base, size)
        if sign:
            assert sign * ((high * base**size + middle) * base**size + low) == int(text, base)
            plain += 1
    assert plain > 500


def a_number(draw, cls):
    if cls is int:
        return draw.choice([0, 2**63 - 1, 1 - 2**63, draw.randint(-99, 99), draw.getrandbits(40)])
    edge = draw.choice([0.0, -0.0, math.inf, math.nan, 1e300, 5e-324, 2.675, 1e-4, 1e15, 0.9999995])
    rough = draw.uniform(-1, 1) * 10 ** draw.randint(-6, 19)
    return draw.choice([edge, rough, round(rough, draw.randint(0, 6)), draw.randint(-99, 99) / 16])


def test_numbers_as_text():
    draw = random.Random(0)
    for _ in range(3000):
        whole, real = a_number(draw, int), a_number(draw, float)
        assert (formatting.int_text(whole), formatting.float_text(real)) == (str(whole), str(real))
    assert formatting.int_text(-(2**63)) == str(-(2**63))


FORMATTERS = {
    str: formatting.format_text,
    int: formatting.format_int,
    float: formatting.format_float,
}
SPEC_PARTS = [
    ["", "", "<", ">", "^", "=", "*^", "0=", "0<"],
    ["", "", "+", " ", "-"],
    ["", "", "", "#"],
    ["", "", "0"],
    ["", "3", "12"],
    ["", "", ",", "_"],
    ["", "", ".0", ".1", ".2", ".15", ".16"],
    ["", "", *"sdffF%xXobeg"],
]


@pytest.mark.parametrize("cls", FORMATTERS)
def test_format(cls):
    draw, known = random.Random(0), 0
    for _ in range(12_000):
        text = "".join(map(draw.choice, SPEC_PARTS))
        value = a_text(draw, "aé") if cls is str else a_number(draw, cls)
        if spec := parse_spec(text, cls):
            assert FORMATTERS[cls](value, spec) == format(value, text), (value, text)
            known += 1
    assert known > 200


def test_percent_fields_mean_what_their_specifications_do():
    draw, known = random.Random(0), 0
    pieces = [["a%"], ["", "-", "0", "+", " 0", "-0", "#"], ["", "6"], ["", ".2"], "sdixXofer%"]
    for _ in range(3000):
        template = "".join(map(draw.choice, pieces)) + " 100%%"
        parts = parse_percent(template)
        fields = [part for part in parts or () if not isinstance(part, str)]
        if len(fields) == 1:
            convert, spec = fields[0].convert, fields[0].spec
            value = a_number(draw, int if convert is int else draw.choice([int, float]))
            texts = [p if isinstance(p, str) else format(convert(value), spec) for p in parts]
            assert "".join(texts) == template % value, template
            known += 1
    assert known > 500


def test_coding():
    def latin(data):
        return data.decode("latin-1")

    draw = random.Random(0)
    for alphabet in [*ALPHABETS, "\x7f\x80\u07ff\u0800\uffff\U00010000\U0010ffff"] * 50:
        text = a_text(draw, alphabet)
        data = text.encode("utf-8", "surrogatepass")[: draw.randint(0, 20)]
        data += bytes(
            draw.choices(b"\x80\x8f\xbf\xc0\xc2\xe0\xf0\xf4\xf8", k=draw.choice([0, 2, 4]))
        )
        numbers = [draw.randint(-1, 256) for _ in range(draw.randint(0, 60))]
        for ours, argument, real in [
            (coding.to_utf8, text, lambda text: latin(text.encode())),
            (coding.to_ascii, text, lambda text: latin(text.encode("ascii"))),
            (coding.from_utf8, latin(data), lambda text: text.encode("latin-1").decode()),
            (coding.from_ascii, latin(data), lambda text: text.encode("latin-1").decode("ascii")),
            (coding.only_ascii, text, lambda text: latin(text.encode("ascii", "ignore"))),
            (coding.to_hex, latin(data), lambda text: text.encode("latin-1").hex()),
            (coding.from_numbers, numbers, lambda numbers: latin(bytes(numbers))),
        ]:
            assert outcome(ours, argument) == outcome(real, argument)
