"""A short, seeded run of the fuzzer of derivatives. `derivatives.py` makes long ones."""

from collections import Counter

import pytest
from autograph_runtime.ir import opcodes

pytest.importorskip("mpmath")

from fuzz.derivatives import check, passes


def test_generated_programs_agree_with_differences():
    results = [check(0, number) for number in range(15)]
    assert [text for _, text in results if text] == []
    assert passes(sum((counts for counts, _ in results), Counter()), len(results))


def test_a_rule_that_is_slightly_wrong_is_noticed(monkeypatch):
    rules = lambda d, r, a, b: d * b, lambda d, r, a, b: d * a * 1.00001
    monkeypatch.setattr(opcodes.Mul, "derivative", rules)
    assert any(check(0, number)[0]["wrong"] for number in range(5))
