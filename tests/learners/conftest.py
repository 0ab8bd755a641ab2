import pytest

_CAR_COLUMNS = {
    "A": "Acceleration",
    "C": "Cylinders",
    "D": "Displacement",
    "H": "Horsepower",
    "Y": "Model_Year",
    "W": "Weight",
}


@pytest.fixture(scope="session")
def iris(table):
    data = table("fisheriris")
    return data.iloc[:, :4].to_numpy(), data.iloc[:, 4].to_numpy(str)


@pytest.fixture(scope="session")
def ionosphere(table):
    data = table("ionosphere", header=None)
    return data.iloc[:, :-1].to_numpy(float), data.iloc[:, -1].to_numpy(str)


@pytest.fixture(scope="session")
def cars(table):
    """Give the columns of carsmall that some letters stand for, and MPG."""
    data = table("carsmall")
    return lambda letters: (
        data[[_CAR_COLUMNS[letter] for letter in letters]].to_numpy(float),
        data.MPG.to_numpy(),
    )
