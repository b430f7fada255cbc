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


def shell(line, *arguments):
    """Run a line of sh in which "$@" is the command."""
    command = ["sh", "-c", line, "sh", sys.executable, "-m", "stringkernel", *map(str, arguments)]
    folder = Path(stringkernel.__file__).parents[1]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


@posix
def test_a_log_gets_the_results_at_its_end_and_no_warning_although_stderr_is_closed(
    tmp_path, model
):
    (log := tmp_path / "log").write_text("earlier\n")
    arguments = ("predict", model, "--text=", "--text=a", "--format=jsonl", "-o", "/dev/stdout")
    assert shell(f'"$@" >>"{log}" 2>&- <&-', *arguments).returncode == 0
    assert [line[:7] for line in log.read_text().splitlines()] == ["earlier", '{"sourc', '{"sourc']


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_is_one_line(model):
    ended = shell('"$@" >/dev/full', "predict", model, "--text=a")
    assert (ended.returncode, ended.stderr) == (
        1,
        "error: standard output: No space left on device\n",
    )
