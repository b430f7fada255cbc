"""Call one function, which carries a lot of data, many times on a Dask cluster."""

import uuid
from collections.abc import Callable, Generator, Sequence
from itertools import islice
from typing import Any

from distributed import SchedulerPlugin, WorkerPlugin, as_completed, get_worker

from stringkernel.runtime.threads import thread_limit

TASKS_A_THREAD = 3  # in flight, so that workers stay busy and results do not pile up


class _Carrier(WorkerPlugin):
    """Dask hands a plugin to each worker once, also to one that joins or restarts later."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function


class _Janitor(SchedulerPlugin):
    """Drops a carrier once its client is gone, since Dask keeps plugins for ever."""

    def __init__(self, carrier: str, client: str) -> None:
        self.carrier, self.client, self.name = carrier, client, f"{carrier}-janitor"

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.name)
            if self.carrier in scheduler.worker_plugins:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.carrier)


def _call(carrier: str, item: Any) -> tuple[Any, Any]:
    plugin = get_worker().plugins[carrier]
    assert isinstance(plugin, _Carrier)
    with thread_limit(1):  # the worker's own threads fill its cores
        return item, plugin.function(item)


def map_unordered(
    client: Any, function: Callable[[Any], Any], items: Sequence[Any]
) -> Generator[tuple[Any, Any], None, None]:
    """Yield ``(item, function(item))`` as the results arrive."""
    name = f"stringkernel-{uuid.uuid4().hex}"
    janitor = _Janitor(name, client.id)
    client.register_plugin(janitor)
    client.register_plugin(_Carrier(function), name=name)
    waiting, arrivals = iter(items), as_completed(loop=client.loop)
    running: set[Any] = set()

    def top_up() -> None:
        room = TASKS_A_THREAD * max(1, sum(client.nthreads().values())) - len(running)
        for item in islice(waiting, max(0, room)):
            future = client.submit(_call, name, item)
            running.add(future)
            arrivals.add(future)

    try:
        top_up()
        for future in arrivals:
            result = future.result()
            running.remove(future)
            top_up()
            yield result
    finally:
        client.cancel(list(running))
        client.unregister_worker_plugin(name)
        client.unregister_scheduler_plugin(janitor.name)
