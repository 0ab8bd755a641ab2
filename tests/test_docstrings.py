"""Every example in a docstring runs, with ``ml`` and ``np`` imported."""

import doctest
import importlib
import pkgutil

import numpy as np
import pytest

import mlcompat as ml

MODULES = [module.name for module in pkgutil.walk_packages(ml.__path__, "mlcompat.")]


@pytest.mark.parametrize("name", MODULES)
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    module = importlib.import_module(name)
    assert not doctest.testmod(module, globs={"ml": ml, "np": np}, optionflags=flags).failed
