import pytest


@pytest.fixture(scope="session")
def iris(table):
    flowers = table("fisheriris")
    return flowers.iloc[:, :4].to_numpy(), flowers.species.to_numpy(str)
