"""Scores of predictions, and the SVM beside the baselines."""
