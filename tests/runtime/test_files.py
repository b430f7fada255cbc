import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from stringkernel.runtime.files import replacing


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out"
    path.write_bytes(b"old")

    def write():
        with replacing(path) as stream:
            stream.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


@pytest.mark.skipif(os.name != "posix", reason="needs modes and symbolic links")
def test_links_and_private_modes_survive(tmp_path):
    path, link = tmp_path / "out", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    with replacing(link) as stream:
        stream.write(b"new")
    assert (link.is_symlink(), path.read_bytes(), path.stat().st_mode & 0o777) == (
        True,
        b"new",
        0o600,
    )


def test_an_error_names_the_users_path(tmp_path):
    with (
        pytest.raises(FileNotFoundError, match=r"missing.+out"),
        replacing(tmp_path / "missing/out"),
    ):
        pass


def test_a_read_only_file_is_not_replaced(tmp_path):
    (tmp_path / "out").touch(0o444)
    with pytest.raises(PermissionError, match=r"read-only.*out"), replacing(tmp_path / "out"):
        pass


ENDED_WHILE_WRITING = """
import signal, sys
from stringkernel.runtime.files import replacing

signal.signal(int(sys.argv[2]), signal.SIG_DFL)
with replacing(sys.argv[1] + "/a"), replacing(sys.argv[1] + "/b"):
    signal.raise_signal(int(sys.argv[2]))
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_still_ends_the_process_and_leaves_no_draft(tmp_path, name):
    number = getattr(signal, name).value
    command = [sys.executable, "-c", ENDED_WHILE_WRITING, tmp_path, str(number)]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == -number
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("handler", [signal.SIG_DFL, signal.SIG_IGN, print])
def test_a_programs_signal_handlers_are_as_it_left_them(tmp_path, handler):
    before = signal.signal(signal.SIGTERM, handler)
    with replacing(tmp_path / "out"):
        assert handler == signal.SIG_DFL or signal.getsignal(signal.SIGTERM) == handler
    assert signal.signal(signal.SIGTERM, before) == handler
