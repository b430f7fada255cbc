import re
import sys
import unicodedata
from html import unescape

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from stringkernel import (
    SVC,
    SVR,
    Explanation,
    NuSVC,
    OneClassSVM,
    RBFKernel,
    SubsequenceKernel,
    TextCleaner,
)
from stringkernel.base import NoEvidenceWarning
from tests.topics import TRAIN

MESSY = unicodedata.normalize("NFD", "  Khách SẠN ở Khánh Hòa,\u200b Straße \ud800 và  biển 👍\n")
HOSTILE = '<script>"a"&</script>\x1b[2J\x9b\u202e\ud800\nok'


def explanation(text, values):
    return Explanation(text, np.array(values, float), 0.5, sum(values) + 0.5, "<b>\x1b")


@pytest.mark.parametrize(
    "model",
    [
        SVC(),
        NuSVC(preprocess=TextCleaner(strip_accents=True, stop_words=["và"])),
        SVC(SubsequenceKernel(range(2, 5)), preprocess=None),
        SVC(SubsequenceKernel(3, unit="byte") + 2 * SubsequenceKernel(1, unit="word")),
    ],
    ids=["default", "cleaned", "exact", "sum"],
)
def test_contributions_add_up_to_each_class_score(model):
    scores = model.fit(*TRAIN).decision_function([MESSY])[0]
    assert model.explain(MESSY).label == model.predict([MESSY])[0]
    for label, score in zip(model.classes_, scores, strict=True):
        found = model.explain(MESSY, label)
        assert (found.text, found.score, len(found.contributions)) == (MESSY, score, len(MESSY))
        assert found.contributions.sum() + found.intercept == pytest.approx(score, abs=1e-5)
        assert all(span.text == MESSY[span.start : span.end] for span in found.top())


def test_models_with_one_score():
    texts, is_travel = TRAIN[0], np.array(TRAIN[1]) == "du lịch"
    binary = SVC().fit(texts, is_travel)
    score = binary.decision_function([MESSY])[0]
    cases = [(binary.explain(MESSY, True), score), (binary.explain(MESSY, False), -score)]
    regressor, detector = SVR().fit(texts, is_travel * 1.0), OneClassSVM().fit(texts)
    cases.append((regressor.explain(MESSY), regressor.predict([MESSY])[0]))
    cases.append((detector.explain(MESSY), detector.decision_function([MESSY])[0]))
    for found, expected in cases:
        assert found.score == expected
        assert found.contributions.sum() + found.intercept == pytest.approx(expected, abs=1e-4)
    assert binary.explain("phở bò").label is False
    assert len(regressor.top_features(k=3)) == 3


@pytest.mark.parametrize("kernel", ["auto", SubsequenceKernel(5)])
@pytest.mark.parametrize("planted", [0, 1])
def test_a_planted_motif_is_found(kernel, planted):
    rng = np.random.default_rng(0)

    def dna(size):
        return "".join(rng.choice(list("ACGT"), size))

    labels = np.arange(300) % 2
    texts = [dna(15) + ("GATTACA" if y == planted else dna(7)) + dna(15) for y in labels]
    model = SVC(kernel).fit(texts, labels)
    (span,) = model.explain(dna(20) + "GATTACA" + dna(20), planted).top(1)
    assert 17 <= span.start <= 21
    assert 26 <= span.end <= 30
    features = model.top_features(k=2)
    assert features[planted] == model.top_features(planted, 2)
    for name in features[planted]:  # a part of the motif, or a window with it on either strand
        assert name in "gattaca" or "GATTACA" in name or "TGTAATC" in name


@pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")
def test_no_evidence():
    model = SVC(SubsequenceKernel(3)).fit(*TRAIN)
    with pytest.warns(NoEvidenceWarning):
        empty = model.explain("")
    for found in (empty, model.explain("日本語です")):
        assert not found.has_evidence
        assert (found.score, found.top()) == (found.intercept, [])
        assert "no evidence" in str(found)
        assert "no evidence" in found._repr_html_()


def test_the_score_of_an_rbf_kernel_adds_up():
    found = SVC(RBFKernel(SubsequenceKernel(2))).fit(*TRAIN).explain("đi biển")
    assert found.contributions.sum() > 0
    assert found.contributions.sum() + found.intercept == pytest.approx(found.score)


@pytest.mark.parametrize("model", [SVC(multiclass="ovo"), SVC(multiclass="end")])
def test_scores_that_cannot_be_split(model):
    with pytest.raises(TypeError, match="cannot be split"):
        model.fit(*TRAIN).explain("biển")


def test_bad_calls():
    with pytest.raises(NotFittedError):
        SVC().explain("biển")
    model = SVC().fit(*TRAIN)
    with pytest.raises(ValueError, match=r"label must be one of .*'du lịch'"):
        model.explain("biển", "travel")
    with pytest.raises(TypeError, match="one text"):
        model.explain(None)
    with pytest.raises(TypeError, match="one text"):
        model.explain(["biển xanh", "phở bò"])


def test_spans_are_whole_words_and_grow_over_strong_neighbours():
    found = explanation("aa bb cc dd ee", [1, 0, 0, 4, 4, 1, 0, 3, 0, -2, -2, 0, 1, 1])
    assert found.top() == [("bb cc", 3, 8, 12), ("ee", 12, 14, 2), ("aa", 0, 2, 1)]
    assert found.top(1) == found.top()[:1]
    assert found.top(against=True) == [("dd", 9, 11, -4)]


@pytest.mark.parametrize("text", [b"ab\xff<", ["a", "b", 3, "<"]])
def test_bytes_and_tokens(text):
    found = explanation(text, [0, 2, 2, -1])
    assert found.top() == [(text[1:3], 1, 3, 4)]
    assert "&lt;" in found.to_html()


def test_hostile_text_stays_text():
    found = explanation(HOSTILE, np.arange(len(HOSTILE)) % 5 - 2.0)
    harmless = '<script>"a"&</script>\ufffd[2J\ufffd\ufffd\ufffd\nok'
    assert unescape(re.sub("</?span[^>]*>", "", found.to_html())) == harmless
    assert set(re.findall(r"<(\w+)", found.to_html())) == {"span"}
    assert "&lt;b&gt;\ufffd" in found._repr_html_()
    assert re.sub("\x1b\\[[0-9;]+m", "", found.to_ansi()) == harmless
    assert str(found).replace("\n", "").isprintable()


def test_markup_never_parts_a_mark_from_its_letter():
    assert "e\u0301" in explanation("e\u0301x", [1, -1, 0]).to_html()


def test_colour_only_on_a_terminal(capsys, monkeypatch):
    found = explanation("ab", [1, -1])
    monkeypatch.delenv("NO_COLOR", raising=False)
    found.show()
    assert "\x1b" not in capsys.readouterr().out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    found.show()
    assert found.to_ansi() in capsys.readouterr().out
