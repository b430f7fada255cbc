"""Texts as sparse vectors of subsequences, in three steps: count, weigh, normalise.

::

    counts = count(settings, corpus)             # counting.py
    weights = idf_weights(settings, vocabulary)  # weighting.py, from what vocabulary.py learnt
    rows, squared_norms = normalize(counts, weights)  # normalizing.py

The kernels with bounded gaps, the vectorizer and the TF-IDF baselines all take these steps.
"""
