"""Kernels on DNA, proteins and other sequences, which compare windows letter by letter.

``kernel`` holds the parameters and ``operator`` chooses a route: ``transform`` for DNA, or
``pairs`` for any alphabet. docs/hamming-engine.md describes both.
"""
