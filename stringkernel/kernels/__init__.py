"""Kernel objects, and the operators that compute their values."""
