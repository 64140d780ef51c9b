"""Statements. Each function is compared with CPython, with replay forbidden."""

import dataclasses
import decimal
import math
import operator

import numpy as np
import pytest
from staging.compare import FLOATS, INTS, assert_matches_python, matches_python

from autograph import FallbackError, autograph


@matches_python(np.arange(2, 50))
def test_else_runs_only_without_break(n):
    for d in range(2, n):
        if n % d == 0:
            break
    else:
        d = n
    return d


@matches_python(INTS, INTS[::-1])
def test_jumps_out_of_nested_loops(a, b):
    total = 0
    for i in range(a, b, 1 if a < b else -2):
        if i % 3 == 0:
            continue
        while i > 4:
            i -= 3
            if i == total:
                return -total
        total += i
    return total


@matches_python(INTS)
def test_name_bound_on_some_paths(k):
    if k > 0:
        bonus = k
    if k < -3:
        return 0
    return bonus


@matches_python(FLOATS, INTS)
def test_and_or_and_chains(x, k):
    return k and x, k or x or None, not k, 0 < k <= 12 // k, (y := k + 1) > 2 < (y := y * 2), y


@dataclasses.dataclass
class Pair:
    left: int
    right: int


@matches_python(INTS)
def test_match(k):
    subject = [Pair(k, 1), {"k": k, "rest": 2}, (k, 2, 3), "text", None, k / 2][k % 6]
    match subject:
        case Pair(0, _):
            return 0
        case Pair(left, right=right) if left > right:
            return left
        case {"k": value, **rest}:
            return value + len(rest)
        case [first, *others]:
            return first + sum(others)
        case "text" | None:
            return -1
        case float(half):
            return half
    return -2


@matches_python(INTS)
def test_starred_targets(k):
    first, *middle, (a, b) = (k, 1, 2, (3, k)) if k % 2 else (0, (k, k))
    return first, sum(middle), a - b


@matches_python(FLOATS, INTS)
def test_generators_under_reductions(x, k):
    return (
        sum(x / i for i in range(1, k) for _ in range(i % 3)),
        any(6 // i == k for i in range(k, -1, -1) if i or k < 0),
        all(x > v for v in (0, 1, k)),
        min((abs(x - i), i) for i in range(4)),
        max(range(k), key=lambda i: i * x % 5, default=-1),
    )


@matches_python(np.array([1e16, 0.1, -1e16, math.inf, 3.0]))
def test_sum_rounds_as_this_python_does(x):
    return sum([x, 1.0, -x, 0.1, 0.2]), sum([x, 1, -x], 0.5), sum([x, np.float64(1.0), 0.1])


def halvings(k):
    while k > 0:
        yield k
        k //= 2
    yield from (0, -1)


@matches_python(INTS * 9)
def test_generator_functions(k):
    for value in halvings(k):
        if value % 2:
            break
    return value, sum(halvings(k)), len(list(halvings(k)))


@matches_python(FLOATS * 200)
def test_switching_algorithm_on_overflow(x):
    try:
        return 1 / (1 + math.exp(x))
    except OverflowError:
        return math.exp(-x)


class Shortfall(LookupError):
    def __init__(self, amount):
        super().__init__(f"short by {amount}")
        self.amount = amount


def withdraw(balance, amount):
    if amount > balance:
        raise Shortfall(amount - balance)
    return balance - amount


@matches_python(INTS)
def test_try_with_every_clause(k):
    trail, log = 0, []
    for amount in range(4):
        try:
            try:
                log.append(amount)
                k = withdraw(k, amount)
                trail += 12 // (k - 2)
                log.append(-1)
            except ZeroDivisionError:
                continue
            except Shortfall:
                trail += 100
                raise
            else:
                trail += 1000
            finally:
                trail *= 2
        except LookupError as error:
            return trail, error.amount, len(log), str(error)
    return trail, 0, len(log), ""


@matches_python(INTS)
def test_failed_lookups_and_asserts_are_caught(k):
    try:
        assert k != 1, "one"
        return (5, 6, 7)[k] + {0: 1, 2: 3}[k]
    except (IndexError, AssertionError):
        return -1
    except KeyError as error:
        return error.args[0] * 10


@matches_python(INTS)
def test_an_unmatched_handler_lets_the_exception_out(k):
    try:
        return 10 % k
    except KeyError:
        return 0


@matches_python(FLOATS)
def test_unsupported_code_that_no_element_reaches(x):
    if x > 100:
        with open("nowhere") as file:
            print(file.read())
    return x


def test_a_bare_except_does_not_see_the_tracers_shortcomings():
    def identify(k):
        try:
            return id(k) * 0 + 1
        except:  # noqa: E722
            return -1

    assert autograph(identify, fallback="allow")(INTS).tolist() == [1] * len(INTS)


@pytest.mark.parametrize("keyword", ["elif", "if"])
def test_a_ladder_of_a_thousand_arms(tmp_path, keyword, engine):
    arms = "".join(f"    {keyword} x < {i}:\n        return x * {i}\n" for i in range(1, 1000))
    source = tmp_path / "ladder.py"
    source.write_text(f"def ladder(x):\n    if x < 0:\n        return 0\n{arms}    return -x\n")
    namespace = {}
    exec(compile(source.read_text(), source, "exec"), namespace)
    assert_matches_python(namespace["ladder"], np.linspace(-5, 1005, 300), engine=engine)


@matches_python(INTS, INTS[::-1])
def test_a_handler_catches_from_the_middle_of_a_long_formula(a, b):
    try:
        return 3 * a - b * b + 7 // (a - 1) - b % (a + 2) * -2
    except ZeroDivisionError:
        return a - b


@matches_python(INTS)
def test_a_long_formula_of_lists_and_strings(k):
    xs, ys, dash, n = [k], [1, k * k], "-", k % 3
    return sum(xs * 2 + ys * n + xs + ys * 2), dash * n + dash * 2 + dash * (n + 1)


def test_each_line_of_a_long_formula_takes_its_own_blame():
    def f(x):
        return (
            x * x * x * x * x * x * x
            + 1 / (x * x + x * x * x - 2 * x)
            + 1 / (x * x + x * x * x - 2 * x - 8)
        )  # fmt: skip

    ops = autograph(f).graph(FLOATS).operations
    lines = [op.source.line - f.__code__.co_firstlineno for op in ops if op.type == "Div"]
    assert lines == [3, 4]


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "pow", "or_", "lt", "eq"])
def test_a_handler_catches_an_operator_that_refuses_its_operands(name, engine):
    apply = getattr(operator, name)

    def f(k, caught):
        a = None if k % 3 == 0 else f"n{k}" if k % 3 == 1 else k
        b = None if k % 4 == 0 else k / 2 if k % 4 == 1 else f"{k}" if k % 4 == 2 else k % 5
        try:
            return str(apply(a, b))
        except caught:
            return "refused"

    for caught in TypeError, KeyError:
        assert_matches_python(lambda k: f(k, caught), np.arange(1, 25), engine=engine)  # noqa: B023


@matches_python(np.arange(6))
def test_a_handler_catches_a_unary_operator_that_refuses_its_operand(k):
    try:
        return ~(k / 2 if k % 2 else -f"{k}" if k > 2 else k)
    except TypeError:
        return 99


@matches_python(np.arange(6))
def test_a_format_is_not_refused_for_its_types_alone(k):
    try:
        return "%s!" % (None if k % 2 else k)
    except TypeError:
        return "refused"


@pytest.mark.parametrize("name", ["add", "mul", "truediv", "mod", "pow", "and_", "lt", "eq"])
@pytest.mark.parametrize("other", [None, 2.5, 3, "x"])
def test_a_handler_catches_an_operator_that_refuses_a_decimal(name, other, engine):
    apply = getattr(operator, name)

    def f(price):
        try:
            return str(apply(price, other))
        except TypeError:
            return "refused"

    prices = np.array([decimal.Decimal(k) / 4 for k in range(1, 25)])
    assert_matches_python(f, prices, engine=engine)


def test_a_trapped_comparison_of_a_decimal_with_a_float_keeps_its_class():
    def f(price):
        try:
            return int(price < 2.5)
        except decimal.FloatOperation:
            return -1
        except TypeError:
            return -2

    prices = np.array([decimal.Decimal(k) for k in range(24)])
    with decimal.localcontext(traps=[decimal.FloatOperation]):
        assert autograph(f, fallback="allow")(prices).tolist() == [-1] * 24


def test_a_call_that_always_fails_is_refused_with_its_error():
    def f(k):
        try:
            return len((1,) + k)
        except TypeError:
            return 0

    with pytest.raises(FallbackError, match="TypeError: can only concatenate tuple"):
        autograph(f, fallback="error")(np.arange(5))


def test_the_message_of_an_operations_exception_is_named_as_the_cause():
    def f(k):
        try:
            return str(6 // k)
        except ZeroDivisionError as error:
            return str(error)

    with pytest.raises(FallbackError, match="the message of a ZeroDivisionError"):
        autograph(f, fallback="error")(np.arange(5))
