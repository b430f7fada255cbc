"""Undo what exports do to text: mojibake, HTML entities and markup. Clean text is left alone."""

import re

from stringkernel.datasets.formats.pages import fragment_text, main_text
from stringkernel.runtime.extras import require

GROUP_SIZE = 32

# What the later bytes of a UTF-8 character look like in a one-byte encoding. Clean text puts the
# closing marks after an accented letter too (“ĐÃ”), and ftfy would take that for mojibake.
_SYMBOLS = "\x80-\x9f\xa1-\xba\xbc-\xbf€‚ƒ„†‡ˆ‰‹Œ‘“•˜™›œŸ"
_CLOSING = "\xa0…”’»–—"
_MOJIBAKE = (
    rf"(?<=[\x80-\x9f])|(?<=[\x80-\u04ff\u2000-\u22ff][{_SYMBOLS}])"
    rf"|(?<=[a-z][ÂÃ][{_CLOSING}])|(?<=á»[{_CLOSING}])"
)
# It starts with one set of rare characters, which is what ``re`` searches for fastest.
_SUSPECT = re.compile(f"[{_SYMBOLS}{_CLOSING}](?:{_MOJIBAKE})")
# &lt; and &gt; stay, so that a text about markup never becomes markup.
_ENTITY = re.compile(r"&(?!(?:lt|gt|LT|GT|#0*6[02]|#[xX]0*3[cCeE]);)#?[0-9A-Za-z]{1,24};")
_PAGE = re.compile(r"(?i)<(!doctype\s+html|html)\b")
_MARKUP = re.compile(r"(?i)</(p|div|span|a|b|i|u|em|strong|font|h[1-6]|li|td|body)>|<br ?/?>")
_AMPERSAND = re.compile(r"&(amp;)+")  # each round of escaping adds one


def repair(text: str, *, markup: bool) -> str:
    """Return the text that a damaged one stands for. With ``markup``, HTML becomes its text."""
    if markup and "<" in text and _MARKUP.search(text):
        text = (_PAGE.search(text, 0, 1000) and main_text(text)) or fragment_text(text)
    if markup and "&" in text:
        unescape = require("ftfy.fixes", "io").unescape_html
        text = _ENTITY.sub(lambda entity: unescape(entity[0]), _AMPERSAND.sub("&", text))
    if not text.isascii() and _SUSPECT.search(text):
        text = require("ftfy", "io").fix_encoding(text)
    return text


def repair_all(texts: list[str], *, markup: bool) -> list[str]:
    """Repair many texts. Clean ones cost one search, since they are looked at in groups."""
    repaired: list[str] = []
    for start in range(0, len(texts), GROUP_SIZE):
        whole = "\n".join(group := texts[start : start + GROUP_SIZE])
        if "<" in whole or "&" in whole or (not whole.isascii() and _SUSPECT.search(whole)):
            group = [repair(text, markup=markup) for text in group]
        repaired += group
    return repaired
