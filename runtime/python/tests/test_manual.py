import doctest
from pathlib import Path

import pytest
from conftest import need

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    "page", ["docs/python.md", "docs/numba.md", "docs/derivatives.md", "runtime/python/kernelc/__init__.py"]
)
def test_the_examples_print_what_they_show(page, monkeypatch):
    need("pyarrow")
    monkeypatch.chdir(ROOT)
    results = doctest.testfile(page, module_relative=False)
    assert results.attempted and not results.failed
