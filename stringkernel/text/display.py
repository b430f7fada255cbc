"""Show a user's text safely."""

import re

_LINE_BREAKS = re.compile("[\t-\r\x85\u2028\u2029]")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Return ``text`` on one line, with nothing that could steer a terminal or fail to encode."""
    return _UNPRINTABLE.sub("\ufffd", _LINE_BREAKS.sub(" ", text))
