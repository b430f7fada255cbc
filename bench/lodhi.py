"""Repeat the Reuters experiment of Lodhi et al. (2002) and print our F1 beside the paper's.

Run it as ``STRINGKERNEL_DATA=folder python -m bench.lodhi``. The paper names neither its
documents, its stop list nor C, so this draws documents at random in the paper's proportions, uses
scikit-learn's English stop words, and reports two values of C.
"""

import sys

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.metrics import f1_score

from bench.corpora import data_folder, load
from stringkernel import SVC, SubsequenceKernel, TextCleaner

DRAWS = 10
COSTS = (1, 10)
SIZES = {"earn": (152, 40), "acq": (114, 25), "crude": (76, 15), "corn": (38, 10)}  # train, test
PAPER = {  # (length, decay): mean F1 for each topic above
    (3, 0.5): (0.925, 0.785, 0.881, 0.665),
    (4, 0.5): (0.932, 0.822, 0.905, 0.783),
    (5, 0.5): (0.936, 0.867, 0.936, 0.779),
    (6, 0.5): (0.936, 0.876, 0.901, 0.749),
    (8, 0.5): (0.934, 0.852, 0.828, 0.569),
    (5, 0.05): (0.944, 0.882, 0.945, 0.834),
    (5, 0.9): (0.914, 0.735, 0.758, 0.348),
}


def draw(labels, seed):
    """Return the rows of one training set and one test set."""
    rng, train, test = np.random.default_rng(seed), [], []
    for topic, (n_train, n_test) in SIZES.items():
        rows = rng.permutation(np.flatnonzero(labels == topic))
        train += rows[:n_train].tolist()
        test += rows[n_train : n_train + n_test].tolist()
    return train, test


def mean_f1(gram, labels, draws, C):
    """Return each topic's F1 against the rest, averaged over the draws."""
    scores = np.zeros(len(SIZES))
    for train, test in draws:
        for k, topic in enumerate(SIZES):
            model = SVC(kernel="precomputed", C=C)
            model.fit(gram[np.ix_(train, train)], labels[train] == topic)
            scores[k] += f1_score(labels[test] == topic, model.predict(gram[np.ix_(test, train)]))
    return scores / len(draws)


def main():
    if data_folder() is None:
        sys.exit("set STRINGKERNEL_DATA to the folder that holds reuters4")
    parts = [load("reuters4", split) for split in ("train", "test", "extra")]
    cleaner = TextCleaner(drop_punctuation=True, stop_words=sorted(ENGLISH_STOP_WORDS))
    texts = cleaner.transform([text for part in parts for text in part[0]])
    labels = np.concatenate([part[1] for part in parts])
    draws = [draw(labels, seed) for seed in range(DRAWS)]
    print("| length | decay | " + " | ".join(SIZES) + " |\n" + "|---" * (2 + len(SIZES)) + "|")
    for (length, decay), published in PAPER.items():
        gram = SubsequenceKernel(length, decay, dtype="float32")(texts)
        columns = zip(published, *(mean_f1(gram, labels, draws, C) for C in COSTS), strict=True)
        cells = [" / ".join(f"{f1:.3f}" for f1 in column) for column in columns]
        print(f"| {length} | {decay} | " + " | ".join(cells) + " |", flush=True)
    print(f"\nEach cell: the paper / {' / '.join(f'ours at C={C}' for C in COSTS)}")


if __name__ == "__main__":
    main()
