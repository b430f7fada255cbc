"""``stringkernel demo``, which needs no extra and no file."""

from argparse import Namespace
from importlib.resources import files
from typing import TextIO

from stringkernel.cli.output.destinations import open_output
from stringkernel.cli.output.results import ResultWriter
from stringkernel.evaluation.answers import answer
from stringkernel.evaluation.baseline import scores_beside_baseline
from stringkernel.evaluation.metrics import FOLDS, target_scores
from stringkernel.kernels.subsequence.kernel import SubsequenceKernel
from stringkernel.svm.svc import SVC

NEW_TEXTS = [
    "Hè này nhà mình đặt tour ra đảo, ở khách sạn sát bãi biển.",
    "Nồi cá kho riềng phải đun nhỏ lửa thì mới thơm và đậm vị.",
    "Tiền đạo đội khách ghi bàn gỡ hòa ở phút cuối trận.",
    "Bản cập nhật phần mềm làm điện thoại hao pin hơn.",
]


def _show(stream: TextIO) -> None:
    corpus = files("stringkernel.cli").joinpath("demo_corpus.tsv").read_text("utf-8")
    rows = [line.split("\t") for line in corpus.splitlines()[1:]]
    texts, labels = map(list, zip(*rows, strict=True))
    print(
        f"Training on {len(texts)} Vietnamese sentences in {len(set(labels))} topics. They are "
        "model-written and model-labelled,\nso the scores illustrate the tool and prove nothing.\n",
        file=stream,
        flush=True,
    )
    model = SVC(probability=True)
    held_out = model.fit_cross_validated(texts, labels, cv=FOLDS).tolist()
    baseline, scores = scores_beside_baseline(model, texts, labels, held_out)
    exact = SVC(kernel := SubsequenceKernel())
    exact_scores = target_scores(
        labels, exact.fit_cross_validated(texts, labels, cv=FOLDS).tolist()
    )
    print(
        "default model  SVC(): linear SVMs and naive Bayes on word and character n-grams\n"
        f"exact kernel   SVC(SubsequenceKernel()): all subsequences of {kernel.length} characters, "
        f"with decay {kernel.decay};\n"
        f"               SMO trained an SVM for each topic, in {exact.n_iter_.sum():,} steps\n"
        f"baseline       TF-IDF with {baseline}\n\n"
        f"F1 by {FOLDS}-fold cross-validation, on the same folds:\n",
        file=stream,
    )
    table = ResultWriter(
        stream, "table", ("topic", "default model", "exact kernel", "baseline"), 100
    )
    table.write(
        (row[0], row[-2], other[-1], row[-1])
        for row, other in zip(scores, exact_scores, strict=True)
    )

    print("\nNew sentences, by the default model:\n", file=stream)
    answers = answer(model, NEW_TEXTS)
    reasons = [", ".join(str(span.text) for span in model.explain(t).top(1)) for t in NEW_TEXTS]
    table = ResultWriter(stream, "table", ("topic", "probability", "because of", "text"), 120)
    table.write(
        zip(
            answers.labels, answers.confidence.max(axis=1).tolist(), reasons, NEW_TEXTS, strict=True
        )
    )
    print("\nNext, on your own texts: stringkernel train DATA -o MODEL", file=stream)


def run(args: Namespace) -> None:
    """Train on the bundled corpus; show three models' scores, then some predictions."""
    with open_output(None) as stream:
        _show(stream)
