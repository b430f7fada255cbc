"""Texts and labels from files and folders.

Start at ``read.py``. It finds the files, and ``formats/dispatch.py`` hands each to its reader.
"""
