"""Hashed n-grams, the features of the default text model.

A `View` says which n-grams a text has. `count_ngrams` counts them once. The counts give weights
and normalised rows for any subset of the texts, and at last an `NGramVocabulary`, which scores new
texts and holds no training text. One native counter (``_counter.pyx``) serves all of these.
"""
