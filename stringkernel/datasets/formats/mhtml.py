"""A page that a browser saved as one file, which has the form of an e-mail message."""

from email import message_from_binary_file
from typing import Any

from stringkernel.datasets.decoding import Decoder


def mhtml_page(stream: Any, name: str, decoder: Decoder) -> str:
    """Return the HTML of the page itself, which comes before that of its frames."""
    try:
        parts = list(message_from_binary_file(stream).walk())
    except RecursionError:
        parts = []
    for part in parts:
        data = part.get_payload(decode=True) if part.get_content_type() == "text/html" else None
        if isinstance(data, bytes):
            return decoder.decode_page(data, f"text/html; charset={part.get_content_charset('')}")
    raise ValueError(f"{name} is not MHTML, or holds no page; save the page again as HTML")
