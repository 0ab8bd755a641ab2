"""Fixtures for all tests."""

import os
from pathlib import Path

import matplotlib
import numba
import pytest
from hypothesis import settings

import mlcompat as ml

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="Fail if any test is skipped.")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--fail-on-skip") and reporter and reporter.stats.get("skipped"):
        for report in reporter.stats["skipped"]:
            reporter.write_line(
                f"\nFAILED, as it was skipped: {report.nodeid} {report.longrepr[2]}"
            )
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def fresh_start():
    import matplotlib.pyplot as plt

    ml.rng(0)
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def reference_folder():
    """The folder of other people's data sets, which we may not ship."""
    folder = os.environ.get("MLCOMPAT_TEST_DATA")
    if not folder:
        pytest.skip("MLCOMPAT_TEST_DATA does not name the folder of reference data")
    return Path(folder)


@pytest.fixture(scope="session")
def table(reference_folder):
    """Read one of the reference CSV files."""
    import pandas as pd

    return lambda name, **options: pd.read_csv(reference_folder / f"{name}.csv", **options)


@pytest.fixture
def threads(monkeypatch):
    """Set the number of threads."""
    return lambda count: monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", count)
