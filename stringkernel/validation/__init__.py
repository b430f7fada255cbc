"""Checks on what a model is given. ``training_set.py`` applies them all, for every model."""
