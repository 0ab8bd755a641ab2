import warnings


def warnings_of(call):
    """Give the result of a call, and the text of each warning that it gave."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = call()
    return result, [str(each.message) for each in caught]
