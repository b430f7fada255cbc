import pickle
import random
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from stringkernel import SubsequenceVectorizer, TextCleaner
from stringkernel.text.alignment import align_nfc, joins_previous, spread
from tests import oracles

AWKWARD = (
    "aAeoOuUyqh òÓụÚẾệđÐðßİǰΐᾳﬁŉ\u0300\u0301\u0323\u0302\u031b\u0345\u0338=.,^'\t\n\xa0\u2003"
    "\u200b\u200d\xad\ufe0f\0\ud800\udc00👩❤\U000e0067\u1100\u1161\u11a8가\u0958\u09c7\u09be\u212b"
    "𝐨𝚤ıⓐก\u0e48\u0307\u0336ǆ"
)
OPTIONS = [
    {},
    {"keep_case": True},
    {"strip_accents": True},
    {"drop_punctuation": True},
    {"keep_variants": True},
    {"stop_words": ["a", "h", "ò"]},
]


def clean(text, **options):
    return TextCleaner(**options).transform([text])[0]


def random_texts(alphabet=AWKWARD, count=2000):
    rng = random.Random(0)
    return ["".join(rng.choices(alphabet, k=rng.randrange(12))) for _ in range(count)]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("hòa khỏe thúy họa lũy", "hoà khoẻ thuý hoạ luỹ"),
        ("HÒA KHỎE THÚY", "hoà khoẻ thuý"),
        ("hòan qúy", "hoàn quý"),
        ("quý già hoàn lúa của thuở huế ngoài", "quý già hoàn lúa của thuở huế ngoài"),
        ("hò a", "hò a"),
        ("Vie\u0323\u0302t Vie\u0302\u0323t Viê\u0323t", "việt việt việt"),
        ("\u0110i \u00d0i \u0189i \u00f0i", "đi đi đi đi"),
        (" \ta\u00a0b\r\n\u3000c \u200b d ", "a b c d"),
        ("\ufeffhò\u200ba ma\xadi e\u200b\u0301", "hoà mai é"),
        ("Straße ΟΔΟΣ οδος", "strasse οδοσ οδοσ"),
        ("İstanbul I\u0307zmir KIZ kız", "istanbul izmir kiz kiz"),
        ("𝐁𝐢𝐞\u0302\u0309𝐧 𝓷𝓱à ｃａ ⓒⓐ 🅒🅰 ᴄᴀ c\u0336a\u0332 𝟐𝟎 ﬁ", "biển nhà ca ca ca ca ca 20 fi"),
        ("m² ½ ㅋㅋ น้ำ", "m² ½ ㅋㅋ น้ำ"),
        ("ภาษา\u200bไทย ខ្ញុំ\u200bទៅ", "ภาษา ไทย ខ្ញុំ ទៅ"),
        ("a\0b\0", "a\0b\0"),
        ("A\ud800 \ud83d\ude00", "a\ud800 \ud83d\ude00"),
        ("👩\u200d💻 👍🏽 ❤\ufe0f a\u200db", "👩\u200d💻 👍🏽 ❤ ab"),
        ("\u1112\u1161\u11ab", "한"),
        ("ß" * 5000, "s" * 10000),
        ("q" + "\u0301\u0323" * 20_000, "q" + "\u0323" * 20_000 + "\u0301" * 20_000),
        ("\u200b \n", ""),
        ("", ""),
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_defaults(given, expected):
    assert clean(given) == expected


@pytest.mark.parametrize(
    ("options", "given", "expected"),
    [
        ({"keep_case": True}, "HÒA Hòa Ðà", "HOÀ Hoà Đà"),
        ({"keep_variants": True}, "𝐚 İ ı ก\u200bก", "𝐚 i\u0307 ı กก"),
        ({"keep_case": True}, "𝐀 İ ı", "A İ ı"),
        ({"strip_accents": True}, "Đường phở Ðà が ≠", "duong pho da が ≠"),
        ({"strip_accents": True, "keep_case": True}, "Đà", "Da"),
        ({"drop_punctuation": True}, "“Hay”, rất—hay… $5 👍!", "hay rất hay 5 👍"),
        ({"stop_words": "english"}, "The theory of the sea", "theory sea"),
        ({"stop_words": ["Bởi", "bởi vì", "hòa"]}, "bởi vì HOÀ bởi vìa, hoàn", "vìa, hoàn"),
        ({"stop_words": {"क", "c++"}}, "का क c++ cc", "का cc"),
        ({"stop_words": ["và"], "strip_accents": True}, "va và vá", ""),
        ({"stop_words": [""]}, "a, b", "a, b"),
    ],
)
def test_options(options, given, expected):
    assert clean(given, **options) == expected


def test_matches_the_standard_library_where_no_special_rule_applies():
    alphabet = "bEßǰᾳŉệ\u0300\u0323\u0302\u0345 \n\u1100\u1161\u11a8\u0958\u09c7\u09be\u212b\ud800"
    for text in random_texts(alphabet):
        folded = unicodedata.normalize("NFD", text).casefold()
        assert clean(text) == " ".join(unicodedata.normalize("NFC", folded).split())


@pytest.mark.parametrize("options", OPTIONS)
def test_is_composed_idempotent_and_blind_to_normal_form(options):
    cleaner, texts = TextCleaner(**options), random_texts()
    cleaned = cleaner.transform(texts)
    assert cleaned == [unicodedata.normalize("NFC", text) for text in cleaned]
    assert cleaner.transform(cleaned) == cleaned
    for form in ("NFC", "NFD"):
        assert cleaner.transform([unicodedata.normalize(form, text) for text in texts]) == cleaned


@pytest.mark.parametrize("options", OPTIONS)
def test_alignment_gives_the_same_text_and_ordered_spans(options):
    cleaner, texts = TextCleaner(**options), random_texts(count=500)
    for text, expected in zip(texts, cleaner.transform(texts), strict=True):
        cleaned, offsets = cleaner.align(text)
        assert cleaned == expected
        assert offsets.shape == (len(cleaned), 2)
        assert all(0 <= start < end <= len(text) for start, end in offsets)
        assert (np.diff(offsets, axis=0) >= 0).all()


def test_offsets_point_at_the_spelling_that_was_given():
    text = "  The HO\u0300A  ß"
    cleaned, offsets = TextCleaner(stop_words="english").align(text)
    assert cleaned == "hoà ss"
    assert [text[start:end] for start, end in offsets] == ["H", "O\u0300", "A", " ", "ß", "ß"]
    shares = spread(np.arange(1.0, 7), offsets, len(text))
    assert shares.tolist() == [0, 0, 0, 0, 0, 0, 1, 1, 1, 3, 4, 0, 11]


def test_nfc_alignment():
    for text in random_texts(count=500):
        normal, offsets = align_nfc(text)
        spans = dict.fromkeys(map(tuple, offsets))
        assert normal == unicodedata.normalize("NFC", text)
        assert normal == "".join(unicodedata.normalize("NFC", text[a:b]) for a, b in spans)
        assert spread(np.ones(len(normal)), offsets, len(text)).sum() == pytest.approx(len(normal))


def test_every_character_that_composes_backwards_is_known():
    for char in map(chr, range(min(sys.maxunicode, 0x1FFFF))):
        if unicodedata.combining(char):
            assert joins_previous(char)
        if unicodedata.is_normalized("NFC", char):
            assert all(map(joins_previous, unicodedata.normalize("NFD", char)[1:]))


def test_other_inputs():
    assert TextCleaner().transform([b"A  B", ["A", 1], np.str_("A")]) == [b"A  B", ["A", 1], "a"]
    assert TextCleaner().align(b"AB")[1].tolist() == [[0, 1], [1, 2]]
    with pytest.raises(TypeError, match=r"pass \[X\]"):
        TextCleaner().transform("one text")
    with pytest.raises(TypeError, match="row 1"):
        TextCleaner().transform(["a", None])


@pytest.mark.parametrize(
    "options", [{"keep_case": "yes"}, {"stop_words": "vietnamese"}, {"stop_words": [1]}]
)
def test_bad_parameters(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        TextCleaner(**options).fit(["a"])


def test_works_as_an_estimator():
    cleaner = pickle.loads(pickle.dumps(clone(TextCleaner(strip_accents=True))))
    pipeline = make_pipeline(cleaner, SubsequenceVectorizer(2)).fit(["ĐÀ"])
    assert pipeline.transform(["da"]).toarray().tolist() == [[1.0]]


def test_threads_share_the_tables():
    texts = [f"{chr(0x4E00 + n)}\u0301 É" * 5 for n in range(2000)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(TextCleaner().transform, [texts] * 4))
    assert results == [[text.lower() for text in texts]] * 4


@pytest.mark.parametrize("strip_accents", [False, True])
def test_a_large_batch_is_cleaned_like_each_of_its_texts(strip_accents):
    rng = np.random.default_rng(0)
    alphabets = "oòaỦyĐ  \n", "ab  ", "oa\u0300ß\u200b𝐚 \0\ud800"
    texts = [text for letters in alphabets for text in oracles.random_texts(rng, 900, 200, letters)]
    texts.insert(500, "Hòa  " * 40_000)
    cleaner = TextCleaner(strip_accents=strip_accents)
    expected = [cleaner.transform([text])[0] for text in texts]
    assert cleaner.transform(texts) == expected
