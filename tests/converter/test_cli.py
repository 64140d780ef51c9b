"""`autograph dump`."""

import runpy
import subprocess
import sys

import pytest
from converter.harness import load

from autograph.cli import main

MODEL = '''\
"""Prices, in €."""
from __future__ import annotations
import functools

@functools.cache
def price(n: Count):
    if n > 10:
        return "€€"
    return "€"

class Pipe:
    def loss(self, x):
        return x and 1

    def other(self):
        pass

half = lambda x: x and x / 2
'''


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    path = tmp_path / "model.py"
    path.write_text(MODEL, "utf-8")
    return path


@pytest.fixture
def dump(capsys):
    def run(*arguments):
        assert main(["dump", *arguments]) == 0
        return capsys.readouterr().out

    return run


def test_dumped_file_runs_and_keeps_its_head(dump):
    text = dump("model.py")
    assert text.splitlines()[:3] == [*MODEL.splitlines()[:2], "from autograph import ops as ag"]
    module = load(text)
    assert module["price"].__wrapped__(11) == "€€"
    assert (module["Pipe"]().loss(5), module["half"](3)) == (1, 1.5)


def test_dump_of_a_dump_is_the_same(dump, model):
    once = dump("model.py")
    model.write_text(once, "utf-8")
    assert dump("model.py") == once


def test_file_is_not_run(dump, model):
    model.write_text("raise SystemExit(3)\ndef f(x): return x or 1\n")
    assert "ag.or_" in dump("model.py:f")


def test_one_name(dump):
    assert "Pipe" not in dump("model.py:price")
    assert "other" not in dump("model.py:Pipe.loss")
    assert load(dump("model.py:half"))["half"](0) == 0


def test_module_target(dump):
    assert load(dump("colorsys:rgb_to_hsv"))["rgb_to_hsv"](1, 0, 0) == (0, 1, 1)


def test_full(dump):
    text = dump("model.py:price", "--full")
    assert "from autograph import staging as st" in text
    assert "st.compare('>', n, 10)" in text


@pytest.mark.parametrize(
    "content",
    [
        MODEL.encode("utf-8-sig"),
        MODEL.replace("\n", "\r\n").encode(),
        MODEL.replace("    ", "\t").encode(),
        ("# coding: cp1252\n" + MODEL).encode("cp1252"),
    ],
    ids=["bom", "crlf", "tabs", "coding line"],
)
def test_files_are_read_as_python_reads_them(dump, model, content):
    expected = dump("model.py")
    model.write_bytes(content)
    assert dump("model.py") == expected


@pytest.mark.parametrize(
    "target, content, message",
    [
        ("missing.py", b"", "cannot read missing.py"),
        (".", b"", "cannot read ."),
        ("model.py", b"\ndef f(:\n", "model.py:2: "),
        ("model.py", b"break\n", "model.py:1: "),
        ("model.py", b"\n\n\nx = '\xff'\n", "model.py"),
        ("model.py", b"\0", "null bytes"),
        ("model.py:g", b"def f(): pass\n", "model.py has no function named g"),
        ("no_such_module:f", b"", "cannot import no_such_module"),
        ("colorsys:nothing", b"", "colorsys has no function named nothing"),
        ("math:sqrt", b"", "not a function written in Python"),
    ],
)
def test_errors_take_one_line(capsys, model, target, content, message):
    model.write_bytes(content)
    assert main(["dump", target]) == 1
    output, errors = capsys.readouterr()
    assert not output and message in errors and errors.count("\n") == 1


@pytest.mark.parametrize("option, text", [("--help", "examples:"), ("--version", "autograph ")])
def test_as_a_module(option, text):
    assert text in subprocess.check_output([sys.executable, "-m", "autograph", option], text=True)


def test_stored_dump_still_runs(request):
    stored = runpy.run_path(str(request.path.with_name("stored_dump.txt")))
    assert [stored["collatz"](n) for n in (1, 27)] == [0, 111]
    assert [stored["first_factor"](n) for n in (2, 9, 35)] == [2, 3, 5]
    assert [stored["grade"](x) for x in (-1, 0, 0.5, 3, 20)] == ["low", "zero", "unit", 6, True]
    for x, error in (7, UnboundLocalError), (13, ValueError), (14, KeyError):
        with pytest.raises(error):
            stored["grade"](x)
    with pytest.raises(AssertionError, match="0 is not positive"):
        stored["collatz"](0)
