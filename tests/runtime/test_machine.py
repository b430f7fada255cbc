import numpy as np
import psutil
import pytest

import stringkernel
from stringkernel import SubsequenceKernel
from stringkernel.runtime import _cpu, _matrices, memory
from stringkernel.runtime.isa import available_isas, vector_module


def test_the_forced_instruction_set_is_loaded_and_reported(isa, capsys):
    stringkernel.show_config()
    assert f"instruction set  {isa}" in capsys.readouterr().out
    assert isa in vector_module("kernels.subsequence._dp", "float32").__name__


def test_an_unknown_instruction_set_is_an_error(monkeypatch):
    monkeypatch.setenv("STRINGKERNEL_ISA", "avx1024")
    with pytest.raises(ValueError, match="avx1024 cannot run here"):
        SubsequenceKernel().pair("abcde", "abcde")


def test_a_matrix_that_cannot_fit_is_refused_with_the_alternatives(monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 10**8)
    with pytest.raises(MemoryError, match=r"0\.20 GB.*out=path.*cache_size.*Nystroem"):
        SubsequenceKernel()(["abcde"] * 5000)


@pytest.mark.skipif(not psutil.LINUX, reason="control groups are Linux's")
def test_a_container_limit_counts_and_its_file_cache_does_not(tmp_path, monkeypatch):
    stat = "".join(
        f"{total}active_file 200\n{total}inactive_file 100\n{total}shmem 5\n"
        for total in ("", "total_")
    )
    for name, text in {"max": "1000", "used": "900", "memory.stat": stat}.items():
        (tmp_path / name).write_text(text)
    for *_, cached in list(memory._CGROUP_FILES.values()):
        files = (str(tmp_path), "max", "used", cached)
        monkeypatch.setattr(memory, "_CGROUP_FILES", {"": files, "memory": files})
        assert memory.available_bytes() == 400
    (tmp_path / "max").write_text("max")
    assert memory.available_bytes() > 10**6


@pytest.mark.skipif(not psutil.LINUX, reason="needs sparse files")
def test_offsets_pass_32_bits(tmp_path):
    n = 66_000
    matrix = np.memmap(tmp_path / "sparse", np.float32, "w+", shape=(n, n))
    texts = [""] * (n - 2) + ["cat", "car"]
    SubsequenceKernel(2).prepare(texts).accumulate(matrix, None, 1.0)
    _matrices.mirror(matrix, n - 2, n)
    assert matrix[-2:, -2:].ravel().tolist() == pytest.approx([1, 4 / 9, 4 / 9, 1])
    del matrix
    (tmp_path / "sparse").unlink()


def test_every_public_name_loads():
    for name in stringkernel.__all__:
        assert getattr(stringkernel, name).__name__ == name


def test_every_instruction_set_of_the_cpu_was_built():
    assert list(available_isas()) == (["baseline"] if psutil.WINDOWS else _cpu.instruction_sets())
