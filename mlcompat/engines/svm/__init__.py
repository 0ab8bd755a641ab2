"""Support vector machines.

`solver` takes MATLAB's path, for fitcsvm and fitrsvm. The package `libsvm` takes LIBSVM's, for the
toolbox's svmc. Both use the same `kernel`, `rows`, `cache` and `decisions`.
"""
