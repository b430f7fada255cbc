"""Folds, and choosing among candidate models by cross-validation."""
