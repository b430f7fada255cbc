import gc
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from stringkernel import SVC, SubsequenceKernel
from tests.oracles import random_texts

TEXTS = random_texts(np.random.default_rng(0), 150, 60, "abcdefg  ", shortest=20)
LABELS = [text.count("a") % 3 for text in TEXTS]

pytestmark = pytest.mark.parametrize(
    "kernel",
    ["auto", SubsequenceKernel(range(2, 6)), SubsequenceKernel(2, unit="word", idf="symbol")],
    ids=["sparse", "dp", "words"],
)


@pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")
def test_many_threads_predict_with_one_model(kernel):
    model = SVC(kernel).fit(TEXTS, LABELS)
    batches = [[*TEXTS[k : k + 9], f"unseen{k} words ahead"] for k in range(48)]
    expected = list(map(model.decision_function, batches))
    cold = pickle.loads(pickle.dumps(model))  # so that the threads also race to pack its texts
    with ThreadPoolExecutor(12) as pool:
        assert_array_equal(list(pool.map(cold.decision_function, batches)), expected)


@pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")
def test_repeated_fits_hold_no_more_memory(kernel):
    def held_after(repeats):
        for _ in range(repeats):
            SVC(kernel).fit(TEXTS, LABELS).explain(TEXTS[0])
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    held_after(1)
    tracemalloc.start()
    try:
        before, after = held_after(2), held_after(8)
    finally:
        tracemalloc.stop()
    assert after - before < 40_000
