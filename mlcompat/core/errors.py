"""The errors that mlcompat raises."""


class OptionError(ValueError, TypeError):
    """An argument has an unknown name, or a value that is not allowed."""


class NotSupportedError(OptionError):
    """MATLAB has this feature and mlcompat does not."""


class DataError(ValueError, TypeError):
    """The data cannot be used as given."""


class FileError(ValueError):
    """A file, or text pasted from MATLAB, cannot be read."""


class FitError(ValueError):
    """A fit diverged or went non-finite."""


class FoldError(ValueError):
    """A user's function failed on a fold, or gave a result that does not fit."""


class SizeError(ValueError):
    """A request is past a stated size limit."""
