"""Corpora for benchmarks: from the folder named by STRINGKERNEL_DATA, or generated look-alikes."""

import gzip
import json
import os
import zlib
from functools import cache
from pathlib import Path

import numpy as np

LATIN = "etaoinshrdlcumwfgypbvkjxqz"

# Training rows, test rows, mean characters and classes of the real corpora.
SHAPES = {
    "vsfc_sentiment": (11426, 3166, 59, 3),
    "vsmec": (5548, 693, 56, 7),
    "uts2017_bank": (1948, 492, 110, 14),
    "vi_news25": (82431, 10000, 220, 25),
    "vnexpress6": (2000, 600, 3117, 6),
    "vntc10": (3000, 1000, 2236, 10),
    "vntc27": (8391, 3597, 2236, 27),
    "sms_spam": (3074, 1000, 80, 2),
    "cr": (2635, 1130, 97, 2),
    "mr": (7108, 3554, 115, 2),
    "subj": (7000, 3000, 128, 2),
    "agnews_7600": (5320, 2280, 235, 4),
    "banking77": (10003, 3080, 60, 77),
    "reuters8": (5485, 2189, 677, 8),
    "ohsumed": (3357, 4043, 1258, 23),
    "surnames": (11887, 5093, 7, 18),
    "arabic_dialects": (14000, 1524, 117, 5),
    "wisesight": (21628, 2671, 90, 4),
    "waimai": (8381, 3592, 25, 2),
    "thucnews_titles": (10000, 10000, 19, 10),
    "vntc10_full": (33759, 10000, 2236, 10),
    "reuters4": (380, 90, 852, 4),
    "dna_ctcf": (2000, 2000, 100, 2),
}
TEXT_CORPORA = list(SHAPES)[:20]
VIETNAMESE = TEXT_CORPORA[:7]


def data_folder():
    """Return the folder of real corpora, or None if the user named none."""
    folder = os.environ.get("STRINGKERNEL_DATA")
    return Path(folder) if folder else None


def generate(n_rows, mean_size, n_classes, seed=0, dna=False):
    """Return texts of Zipf-distributed words, a tenth of them typical of the class, and labels."""
    words_rng, rng = np.random.default_rng(0), np.random.default_rng(seed)
    letters = np.array(list("ACGT" if dna else LATIN))
    shares = np.ones(4) if dna else 1 / np.arange(3, 3 + len(letters))
    words = np.array(
        [
            "".join(words_rng.choice(letters, size, p=shares / shares.sum()))
            for size in words_rng.integers(2, 8, 20_000)
        ]
    )
    labels = rng.integers(n_classes, size=n_rows)
    sizes = np.full(n_rows, mean_size) if dna else mean_size * rng.lognormal(-0.25, 0.7, n_rows)
    texts = []
    for label, size in zip(labels, sizes.astype(int) + (not dna), strict=True):
        ranks = (len(words) ** rng.random(size // 3 + 2)).astype(int)
        ranks += (rng.random(len(ranks)) < 0.1) * 500 * (label + 1)
        texts.append(("" if dna else " ").join(words[ranks % len(words)])[:size])
    return texts, [f"class {label}" for label in labels]


@cache
def load(name, split="train"):
    """Return (texts, labels) of ``<folder>/<name>/<split>.jsonl.gz``, or generated ones."""
    if (folder := data_folder()) is None:
        n_train, n_test, mean_size, n_classes = SHAPES[name]
        n_rows, seed = (
            n_train if split == "train" else n_test,
            zlib.crc32(f"{name}{split}".encode()),
        )
        return generate(n_rows, mean_size, n_classes, seed, dna=name == "dna_ctcf")
    with gzip.open(folder / name / f"{split}.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return [row["text"] for row in rows], [row["label"] for row in rows]


def spliced(name, n_rows):
    """Return texts that each join halves of two training texts of one class, and their labels."""
    texts, labels = load(name)
    rng, words = np.random.default_rng(0), [text.split() for text in texts]
    rows, others = rng.integers(len(texts), size=(2, n_rows))
    pools = {label: np.flatnonzero(np.array(labels) == label) for label in set(labels)}
    joined = []
    for row, other in zip(rows, others, strict=True):
        pool = pools[labels[row]]
        first, second = words[row], words[pool[other % len(pool)]]
        joined.append(" ".join(first[: len(first) // 2 + 1] + second[len(second) // 2 :]))
    return joined, [labels[row] for row in rows]
