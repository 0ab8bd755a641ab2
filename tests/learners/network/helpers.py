import warnings

import numpy as np

import mlcompat as ml


def warnings_of(call):
    """Give the result of a call, and the text of each warning that it gave."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = call()
    return result, [str(each.message) for each in caught]


def repaired(fit, *data, **options):
    model, [message] = warnings_of(lambda: fit(*data, **options))
    assert 'ml.repairs("off")' in message
    return model


def assert_left_alone(fit, X, y, **options):
    ml.rng(1)
    model, messages = warnings_of(lambda: fit(X, y, **options))
    ml.rng(1)
    with ml.repairs("off"):
        assert np.array_equal(model.predict(X), fit(X, y, **options).predict(X))
    assert not messages
