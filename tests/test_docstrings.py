"""Every example in a docstring runs, with ``ml`` and ``np`` imported."""

import doctest
import importlib
import pkgutil

import numpy as np
import pytest

import mlcompat as ml

MODULES = [
    importlib.import_module(module.name)
    for module in pkgutil.walk_packages(ml.__path__, "mlcompat.")
]
WITH_EXAMPLES = [
    module
    for module in MODULES
    if any(each.examples for each in doctest.DocTestFinder().find(module))
]


@pytest.mark.parametrize("module", WITH_EXAMPLES, ids=lambda module: module.__name__)
def test_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    results = doctest.testmod(module, globs={"ml": ml, "np": np}, optionflags=flags)
    assert results.attempted and not results.failed
