"""What `unicodedata` is commonly asked of each character or string."""

import unicodedata

import numpy as np

from autograph.prelude.memory import Table, code, fails, in_cpython, lookup, view
from autograph.prelude.text.cases import isascii
from autograph.prelude.text.characters import every_character

_CATEGORIES = "CnCcCfCoCsLlLmLoLtLuMcMeMnNdNlNoPcPdPePfPiPoPsScSkSmSoZlZpZs"
_PLACES = {_CATEGORIES[at : at + 2]: at for at in range(0, len(_CATEGORIES), 2)}

_COMBINING = Table(
    lambda: np.frombuffer(bytes(map(unicodedata.combining, every_character())), np.uint8)
)
_CATEGORY = Table(
    lambda: np.frombuffer(
        bytes(map(_PLACES.__getitem__, map(unicodedata.category, every_character()))), np.uint8
    )
)


def combining(character: str, /) -> int:
    if len(character) != 1:
        fails(TypeError, unicodedata.combining, character)
    return lookup(_COMBINING, code(character, 0))


def category(character: str, /) -> str:
    if len(character) != 1:
        fails(TypeError, unicodedata.category, character)
    at = lookup(_CATEGORY, code(character, 0))
    return view(_CATEGORIES, at, at + 2)


def normalize(form: str, text: str, /) -> str:
    if form in ("NFC", "NFD", "NFKC", "NFKD") and isascii(text):
        return text
    return in_cpython(str, unicodedata.normalize, form, text)  # type: ignore[arg-type]
