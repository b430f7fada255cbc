"""The exact subsequence kernel: dynamic programming, dense features, and the choice between."""
