import unicodedata

import numpy as np

from stringkernel.text._tokens import is_plain_latin
from stringkernel.text.alignment import joins_previous
from stringkernel.text.normal_forms import nfc, nfd
from tests.oracles import random_texts


def test_forms_agree_with_unicodedata_also_on_piles_of_marks():
    alphabet = "aệ 한\u1100\u1161" + "\u0301\u0323\u0302\u0344\u0f73\u20d0" * 30
    for text in random_texts(np.random.default_rng(0), 60, 400, alphabet):
        assert nfc(text) == unicodedata.normalize("NFC", text)
        assert nfd(text) == unicodedata.normalize("NFD", text)


def test_the_quick_check_passes_only_characters_that_nfc_leaves_alone():
    plain = "".join(filter(is_plain_latin, map(chr, range(0x11000))))
    assert set("aộđ“–€") < set(plain)
    assert unicodedata.normalize("NFC", plain) == plain
    assert not any(map(joins_previous, plain))
