import pytest

import stringkernel as sk
from tests.topics import LABELS, TEST, TEXTS, TRAIN

FOREIGN = ["Привет мир", "今天 天气", "Привет, мир 2024!", "日本語"]
BROKEN = [text.encode().decode("latin-1") for text in TEST[0][:20]]
ESCAPED = [text.encode("ascii", "backslashreplace").decode() for text in TEST[0][:20]]


@pytest.mark.parametrize(
    "model",
    [
        sk.SVC(),
        sk.SVC(sk.SubsequenceKernel((1, 2))),
        sk.KNeighborsClassifier(),
        sk.NearestCentroid(),
    ],
    ids=["default", "exact", "neighbours", "centroid"],
)
def test_spaces_digits_and_stray_letters_are_no_evidence(model):
    model.fit(*TRAIN)
    assert not model.has_evidence(FOREIGN + BROKEN + ESCAPED).any()
    assert model.has_evidence(TEST[0]).all()
    assert model.has_evidence([" ".join(text.split()[:3]) for text in TEST[0]]).mean() > 0.9
    with pytest.warns(sk.NoEvidenceWarning, match="row 0"):
        model.predict([FOREIGN[0], TEST[0][0]])


@pytest.mark.parametrize("n_copies", [1, 30])
def test_a_model_of_few_texts_is_lenient(n_copies):
    model = sk.SVC().fit(TEXTS[::60] * n_copies, LABELS[::60] * n_copies)
    assert model.has_evidence(TEST[0]).all()
    assert not model.has_evidence(FOREIGN[:2]).any()


@pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")
def test_an_explanation_agrees_with_its_model():
    found = sk.SVC().fit(*TRAIN).explain(FOREIGN[0])
    assert not found.has_evidence
    assert "no evidence" in str(found)


@pytest.mark.filterwarnings("ignore::stringkernel.NoEvidenceWarning")
@pytest.mark.parametrize("kind", [sk.KNeighborsClassifier, sk.NearestCentroid])
def test_unseen_content_makes_a_text_distant(kind):
    padded = [TEXTS[0], TEXTS[0] + " " + " ".join(f"мир{chr(0x430 + k)}" for k in range(30))]
    model = kind().fit(TEXTS, LABELS)
    if kind is sk.KNeighborsClassifier:
        cosines = 1 - model.kneighbors(padded, 1)[0].ravel()
    else:
        cosines = model.decision_function(padded).max(axis=1)
    assert cosines[1] < 0.7 * cosines[0]
