"""Methods as functions: ``loss(Mdl, X, y)`` is ``Mdl.loss(X, y)``, as in MATLAB.

They import no learner. Their options and results depend on the class of the first argument, and
are documented with its method, as in ``help(Mdl.loss)``.
"""
