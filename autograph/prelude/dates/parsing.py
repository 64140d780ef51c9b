"""Reading the numbers of a date from text, by a layout that is known in advance."""

from autograph.prelude.memory import code

#: The characters that may stand at a place, the fewest and most digits of a number, or the most
#: letters of a word.
Step = str | tuple[int, int] | int

MOST_LETTERS = 12

END, MATCHED = -1, -2


def read(text: str, layout: tuple[Step, ...]) -> tuple[int, tuple[int, ...]]:
    """MATCHED and the numbers; or else the first code point that does not fit, or END.

    >>> read("7/2020", ((1, 2), "/", (4, 4))), read("7-2020", ((1, 2), "/", (4, 4)))
    ((-2, (7, 2020)), (45, (7, 0)))
    """
    numbers: tuple[int, ...] = ()
    i, outcome = 0, MATCHED
    for step in layout:
        if isinstance(step, str):
            point = _at(text, i)
            fits = (point == ord(step[0])) | (point == ord(step[-1]))
            i += fits
        elif isinstance(step, int):
            number, stop = word(text, i, step)
            fits, point = stop > i, _at(text, stop)
            numbers, i = (*numbers, number), stop
        else:
            number, stop = _number(text, i, step[1])
            fits, point = stop - i >= step[0], _at(text, stop)
            numbers, i = (*numbers, number), stop
        outcome = outcome if fits | (outcome != MATCHED) else point
    return outcome if (i == len(text)) | (outcome != MATCHED) else _at(text, i), numbers


def word(text: str, i: int, most: int) -> tuple[int, int]:
    """The ASCII letters at `i` as a number in base 32, whatever their case, and where they end."""
    number = 0
    for _ in range(most):
        letter = (_at(text, i) | 32) - 96
        is_letter = (letter >= 1) & (letter <= 26)
        number, i = number * 32 + letter if is_letter else number, i + is_letter
    return number, i


def _number(text: str, i: int, most: int) -> tuple[int, int]:
    number = 0
    for _ in range(most):
        digit = _at(text, i) - 48
        is_digit = (digit >= 0) & (digit <= 9)
        number, i = number * 10 + digit if is_digit else number, i + is_digit
    return number, i


def _at(text: str, i: int) -> int:
    return code(text, i) if i < len(text) else END
