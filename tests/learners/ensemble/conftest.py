"""The reference data is that of the trees."""

from tests.learners.tree.conftest import cars, ionosphere, iris

__all__ = ["cars", "ionosphere", "iris"]
