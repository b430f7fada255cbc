"""Turn pages into their main text, on every core if there are many."""

from collections.abc import Generator, Iterator
from itertools import chain
from typing import TypeAlias

from stringkernel.datasets.decoding import Decoder
from stringkernel.datasets.formats.pages import main_text, main_texts
from stringkernel.datasets.layout import Record
from stringkernel.datasets.repairs import repair
from stringkernel.datasets.tables import Source
from stringkernel.runtime.processes import map_in_processes
from stringkernel.text.normal_forms import nfc

Entry: TypeAlias = tuple[Source, Record]

TASK_ROWS = 32
TASK_CHARACTERS = 500_000


def extract_text(html: str | bytes) -> str:
    """Return a web page's title, lead and body, as ``read_dataset`` reads a saved page.

    Bytes are decoded as a browser would decode them. A page without main text gives "". It needs
    the ``io`` extra, and never downloads anything.
    """
    if isinstance(html, bytes | bytearray):
        html = Decoder(None).decode_page(bytes(html))
    if not isinstance(html, str):
        raise TypeError(f"html must be one page, as str or bytes; got {type(html).__name__}")
    return nfc(repair(main_text(html), markup=True).strip())


def _tasks(entries: Iterator[Entry]) -> Iterator[tuple[list[Entry], list[str]]]:
    """Yield a few entries at a time, with the pages among them."""
    task: list[Entry] = []
    size = 0
    for entry in chain(entries, [None]):
        if entry:
            task.append(entry)
            size += len(entry[1].text)
        if not entry or len(task) == TASK_ROWS or size >= TASK_CHARACTERS:
            yield task, [record.text for _, record in task if record.is_html]
            task, size = [], 0


def with_main_texts(entries: Iterator[Entry]) -> Generator[Entry, None, None]:
    """Yield the entries in order, with each page's main text in place of its HTML."""
    for first in entries:
        if not first[1].is_html:  # nothing is read ahead until a page comes
            yield first
            continue
        for task, found in map_in_processes(main_texts, _tasks(chain([first], entries))):
            texts = iter(found)
            for source, record in task:
                yield source, record._replace(text=next(texts)) if record.is_html else record
