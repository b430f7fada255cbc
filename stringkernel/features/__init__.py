"""Texts as sparse vectors of subsequences, in three steps: count, weigh, normalise.

::

    counts = count(settings, corpus)                            # counting.py
    weights = idf_weights(counts, counts.vocabulary())          # weighting.py, vocabulary.py
    rows, squared_norms = normalize(counts, weights, columns)   # normalizing.py

The kernels with bounded gaps, the vectorizer and the TF-IDF baselines all take these steps.
"""
