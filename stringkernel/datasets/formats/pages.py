"""The main text of a web page."""

import re
import warnings
from contextlib import suppress
from functools import cache
from typing import Any

from stringkernel.runtime.extras import require

_BLOCK = re.compile(r"(?i)</?(p|div|br|li|t[rdh]|h[1-6]|title|blockquote|figcaption)\b[^<>]*>")
_TAG = re.compile(r"<[/!]?[A-Za-z][^<>]*>")  # unlike "<3" or "a < b"


@cache
def _trafilatura() -> Any:
    with warnings.catch_warnings():  # about its downloader, which is never used here
        warnings.simplefilter("ignore")
        return require("trafilatura", "io")


def main_text(html: str) -> str:
    """Return a page's title, lead and body, without menus or comments; "" if it has no body."""
    page = _trafilatura().bare_extraction(
        html,
        with_metadata=True,
        include_comments=False,
        date_extraction_params={"extensive_search": False},
    )
    if page is None or not page.text:
        return ""
    # The body of some sites includes the title and lead; that of most Vietnamese ones does not.
    body = page.text.removeprefix(f"{page.title}\n")
    # The title comes first even if a link further down repeats it: models weigh the start more.
    lead = page.description if page.description and page.description not in body else None
    title = page.title if page.title and not body.startswith(page.title) else None
    return "\n".join([*dict.fromkeys(filter(None, (title, lead))), body])


def main_texts(pages: list[str]) -> list[str]:
    """Return the main text of each page, and "" for one that trafilatura fails on."""
    _trafilatura()
    texts = [""] * len(pages)
    for at, page in enumerate(pages):
        with suppress(Exception):  # no page of a crawl may cost the others their answers
            texts[at] = main_text(page)
    return texts


def fragment_text(html: str) -> str:
    """Return all the text of a piece of HTML, with a line for each block."""
    tools = require("w3lib.html", "io")
    html = tools.remove_tags_with_content(tools.remove_comments(html), ("script", "style"))
    lines = _TAG.sub("", _BLOCK.sub("\n", html)).split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))
