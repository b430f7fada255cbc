"""What only a real process shows: imports, pipes and signals."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import stringkernel

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and pipes that close")


def start(*arguments, python=()):
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    return subprocess.Popen(
        [sys.executable, *python, "-m", "stringkernel", *map(str, arguments)],
        cwd=Path(stringkernel.__file__).parents[1],
        env=environment,
        encoding="utf-8",
        preexec_fn=(lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        if os.name == "posix"
        else None,
        **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
    )


def answer(process, text):
    print(text, file=process.stdin, flush=True)
    return process.stdout.readline()


@pytest.mark.parametrize("arguments", [["--version"], ["--help"], ["train", "--help"]])
def test_help_and_version_import_nothing_heavy(arguments):
    out, imports = start(*arguments, python=["-X", "importtime"]).communicate()
    assert "stringkernel" in out
    assert "stringkernel.cli" in imports
    assert "numpy" not in imports
    assert "sklearn" not in imports


@posix
def test_predict_answers_as_lines_arrive_and_stops_quietly_when_the_pipe_closes(model):
    with start("predict", model, "--batch-size", "1", "--format", "jsonl") as process:
        assert '"label": "du lịch"' in answer(process, "đặt tour ra đảo, ở khách sạn sát biển")
        process.stdout.close()
        print("thêm một dòng", file=process.stdin, flush=True)
        assert (process.wait(60), process.stderr.read()) == (141, "")


@posix
def test_ctrl_c_is_one_line(model):
    with start("predict", model, "--batch-size", "1", "--format", "jsonl") as process:
        assert answer(process, "đi biển")
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (130, "interrupted\n")
