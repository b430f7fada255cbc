"""The default text model: linear SVMs and naive Bayes on a few views of a text, stacked.

``training.py`` reads top to bottom. docs/default-model.md gives the reason for each part.
"""
