"""The examples in the manual run, and its links lead somewhere."""

import doctest
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS = {
    "README": ["pandas"],
    "science": ["scipy"],
    "containers": ["pandas", "polars", "xarray", "dask.array", "duckdb", "pyarrow"],
    "native": ["llvmlite"],
}


def name_of(page):
    return page.stem


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```pycon" in p.read_text("utf-8")], ids=name_of
)
def test_examples(page):
    for package in NEEDS.get(page.stem, ()):
        pytest.importorskip(package)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed, tried = doctest.testfile(str(page), False, optionflags=flags, encoding="utf-8")
    assert tried and not failed


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
