import re
from pathlib import Path

import pytest

import stringkernel as sk
from tests.datasets.samples import table, write
from tests.linear.test_encoder import LABELS, TEXTS, library  # noqa: F401

pytestmark = pytest.mark.usefixtures("library")


def test_an_encoder_is_trained_with_and_explained_as_a_row(run):
    rows = [(text, "xyz"[label]) for text, label in zip(TEXTS, LABELS, strict=True)]
    rows = [row for row in rows if row[0] == row[0].strip()]
    write(Path("a.csv"), table([("text", "label"), *rows[:150]]))
    trained = run("train", "a.csv", "-o", "m", "--encoder", "small", "--format", "csv")
    assert re.search(r"chose \d+% encoder: SVM", trained.err)
    assert float(trained.rows[-1]["f1"]) > 0.9 > 0.5 > float(trained.rows[-1]["baseline_f1"])

    text, label = rows[-1]
    assert run("predict", "m", "--text", text, "--format", "csv").rows[0]["label"] == label
    why = sk.load("m").explain(text)
    *_, last = shown = run("explain", "m", "--text", text, "--format", "csv").rows
    assert (last["text"], float(last["contribution"])) == ("(encoder)", pytest.approx(why.encoder))
    parts = [row["contribution"] for row in shown] + [last["rest"], last["intercept"]]
    assert sum(map(float, parts)) == pytest.approx(why.score)

    lines = run("explain", "m", "--text", text, "--format", "table").out.strip().splitlines()[1:]
    assert lines[-3].split() == [f"{why.encoder:+.3f}", "(encoder)"]
    assert sum(float(line.split()[0]) for line in lines) == pytest.approx(round(why.score, 3))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["nobody/nothing"], "cannot load the encoder 'nobody/nothing'"),
        (["small", "--length", "3"], "leave out the kernel's options"),
        ([""], "encoder must be"),
    ],
)
def test_a_bad_encoder_is_named_and_leaves_no_model(run, options, message):
    assert message in run("train", "train.csv", "-o", "m", "--encoder", *options, status=1).err
    assert not Path("m").exists()
