"""The subsequence kernel of Lodhi et al., from kernel.py down.

With ``max_gap``, bounded.py multiplies listed features. Without it, exact.py asks planner.py to
choose between dynamic programming (dp.py) and dense features (dense.py).
"""
