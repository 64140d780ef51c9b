"""Every way of calling. Each function is compared with CPython, with replay forbidden."""

import functools
import math
import operator

import numpy as np
from staging.compare import FLOATS, INTS, matches_python

from autograph import autograph


def weigh(*values, scale=1.0, **extra):
    bonus = extra.pop("bonus", 0)
    return scale * sum(values) + bonus + len(extra)


@matches_python(FLOATS, INTS)
def test_star_arguments(x, k):
    options = {"scale": x, "other": 1}
    return weigh(*(x, k), **options) if k > 0 else weigh(x, bonus=k)


def doubled(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return 2 * function(*args, **kwargs)

    return wrapper


@doubled
def ramp(x, low=0.0):
    return x - low if x > low else 0.0


@matches_python(FLOATS)
def test_decorators(x):
    @doubled
    def inner(y):
        return ramp(y, low=1.0)

    return inner(x), ramp(x)


above_two = functools.partial(ramp, low=2.0)


@matches_python(FLOATS)
def test_partials(x):
    return above_two(x), functools.partial(ramp, low=x)(3.0)


@functools.lru_cache
def leap(year):
    return year % 4 == 0


@matches_python(INTS)
def test_cached_function(k):
    return 366 if leap(k) else 365


class Shape:
    sides = 0

    def __init__(self, size):
        self._size = size

    @property
    def size(self):
        return self._size

    @size.setter
    def size(self, value):
        self._size = max(value, 0.0)

    @staticmethod
    def unit(x):
        return x / (1 + abs(x))

    @classmethod
    def count(cls):
        return cls.sides

    def perimeter(self):
        return self.count() * self.size


class Square(Shape):
    sides = 4

    def __init__(self, size):
        super().__init__(abs(size))
        self.__hidden = 1

    def perimeter(self):
        return super().perimeter() + self.__hidden


@matches_python(FLOATS)
def test_methods_and_properties(x):
    shape = Square(x) if x < 2 else Shape(x)
    shape.size -= 1
    return shape.perimeter(), Shape.unit(x), Square.count(), isinstance(shape, Square)


class Vector:
    __slots__ = ("x", "y")

    def __init__(self, x, y):
        self.x, self.y = x, y

    def __add__(self, other):
        if not isinstance(other, Vector):
            return NotImplemented
        return Vector(self.x + other.x, self.y + other.y)

    def __rmul__(self, factor):
        return Vector(factor * self.x, factor * self.y)

    def __abs__(self):
        return math.hypot(self.x, self.y)

    def __eq__(self, other):
        return self.x == other.x

    def __getitem__(self, i):
        return (self.x, self.y)[i]

    def __bool__(self):
        return self.x > 0

    def __call__(self, t):
        return self.x * t


@matches_python(FLOATS, INTS)
def test_operator_methods(x, k):
    step = position = Vector(x, 1.0)
    while abs(position) < 9:
        position = position + 0.5 * step
    return position[k % 2], position != step, not position, position(2)


def bisection(f, low, high, args=()):
    for _ in range(60):
        middle = (low + high) / 2
        if f(middle, *args) > 0:
            high = middle
        else:
            low = middle
        if high - low < 1e-6:
            return middle
    raise RuntimeError("no convergence")


@matches_python(FLOATS)
def test_callback_given_to_a_solver(x):
    return bisection(lambda t, a: t**3 + t - a - x, -9.0, 9.0, args=(1.0,))


@matches_python(FLOATS)
def test_solver_inside_its_own_callback(x):
    def inner(t):
        return bisection(lambda u: u - t, -99.0, 99.0) - x

    return bisection(inner, -9.0, 9.0)


STEPS = {0: math.sin, 1: abs, 2: ramp}


@matches_python(FLOATS, INTS)
def test_callable_chosen_per_element(x, k):
    return STEPS.get(k % 4, operator.neg)(x)


@matches_python(FLOATS)
def test_imports_inside_a_function(x):
    import math as m
    from operator import mul

    if x > 100:
        import no_such_module  # noqa: F401
    return mul(m.floor(x), 2)


def is_even(k):
    return True if k == 0 else is_odd(k - 1)


def is_odd(k):
    return False if k == 0 else is_even(k - 1)


def fibonacci(k):
    return k if k < 2 else fibonacci(k - 1) + fibonacci(k - 2)


@matches_python(INTS, FLOATS)
def test_recursion(k, x):
    def power(n):
        return 1 if n == 0 else x * power(n - 1)

    return is_even(abs(k)), fibonacci(k), power(abs(k)), fibonacci(7)


@autograph
def clipped(x):
    return min(x, 1.0)


@matches_python(FLOATS)
def test_one_vectorized_function_calls_another(x):
    return clipped(x) + 1


@matches_python(FLOATS, INTS)
def test_nonlocal_in_a_loop(x, k):
    total = 0

    def add(value):
        nonlocal total
        total += value

    for i in range(k):
        add(x if i % 2 else i)
    return total


@matches_python(FLOATS)
def test_closure_made_in_a_branch(x):
    if x > 0:
        root = math.sqrt(x)

        def shift(t):
            return t + root
    else:
        shift = functools.partial(operator.mul, x - 1)
    return shift(2.0)


@matches_python(np.arange(6), 3)
def test_scalar_argument_that_has_to_be_static(k, size):
    slots = [0] * size
    for i in range(size):
        slots[i] = k * i
    return tuple(slots)


def _volume(width, height, depth=1):
    return width * height * depth


@matches_python(np.array(["2x3", "4x5x6", "7", "8x9", "1x2x3x4"]))
def test_a_varying_number_of_arguments(size):
    sides = [int(side) for side in size.split("x")]
    return _volume(*sides) if 1 < len(sides) < 4 else max(*[0, *sides])
