"""Texts as sparse vectors of subsequences: count, weigh, normalise."""
