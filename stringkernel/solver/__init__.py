"""The dual problem of an SVM, and the ways to solve it. Nothing here knows a text or a label.

Start at ``solve.py``. It hands a stored Gram matrix to ``smo.py``, whose native loop in
``_smo.pyx`` chooses and moves pairs of variables, and any other to ``decomposition.py``.
A matrix with fast products goes first to ``warm_start.py`` or to ``quasi_newton.py``.
"""
