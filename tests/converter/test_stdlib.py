"""A sample of `stdlib_check.py`."""

import subprocess
import sys

import pytest
from converter import stdlib_check


@pytest.mark.parametrize("name", ["bisect", "contextlib", "dataclasses", "fnmatch", "shlex"])
def test_file_converts_and_prints(name):
    stdlib_check.check_file(stdlib_check.STDLIB / f"{name}.py")


@pytest.mark.parametrize("name", ["colorsys", "fractions", "textwrap"])
def test_cpython_tests_pass_on_converted_module(name):
    if not stdlib_check.has_cpython_tests(name):
        pytest.skip("this Python has no test package")
    run = subprocess.run(
        [sys.executable, stdlib_check.__file__, name], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
