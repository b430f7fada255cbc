"""Data set readers and model files."""
