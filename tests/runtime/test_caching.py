from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from stringkernel.runtime.caching import cached_property


def test_threads_that_compute_a_value_at_once_share_one():
    barrier = Barrier(2, timeout=10)

    class Model:
        @cached_property
        def operator(self):
            barrier.wait()
            return object()

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda model: model.operator, [model := Model()] * 2)
    assert first is second is model.operator
