import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stringkernel import SVC, GappedKmerKernel, SpectrumKernel, SubsequenceKernel, gram
from stringkernel.kernels.gram import file as gram_file
from stringkernel.kernels.gram.tiled import Tiling
from tests.oracles import random_texts

X = random_texts(np.random.default_rng(0), 200, 30)
KERNEL = SubsequenceKernel([2, 3])
WHOLE = KERNEL(X)


@pytest.fixture
def computed(monkeypatch):
    """List the tiles that get computed, and interrupt the one after ``computed.limit``."""

    class Corners(list):
        limit = None

    corners, compute = Corners(), Tiling.compute

    def watched(tiling, corner):
        if len(corners) == corners.limit:
            corners.limit = None
            raise KeyboardInterrupt
        corners.append(corner)
        return compute(tiling, corner)

    monkeypatch.setattr(Tiling, "compute", watched)
    return corners


@pytest.mark.parametrize(
    "kernel", [KERNEL, SpectrumKernel(2, idf="subsequence", dtype="float32").fit(X) + KERNEL]
)
@pytest.mark.parametrize("Y", [None, X[:70], []])
def test_a_file_holds_the_kernel(tmp_path, kernel, Y):
    matrix = gram(kernel, X, Y, out=tmp_path / "k.npy")
    assert isinstance(matrix, np.memmap)
    assert not matrix.flags.writeable
    assert_allclose(matrix, kernel(X, Y), rtol=1e-5)
    assert_array_equal(np.load(tmp_path / "k.npy"), matrix)
    assert [path.name for path in tmp_path.iterdir()] == ["k.npy"]


def test_an_interrupted_file_resumes_without_repeating_a_tile(tmp_path, computed):
    path, computed.limit = tmp_path / "k.npy", 4
    with pytest.raises(KeyboardInterrupt):
        gram(KERNEL, X, out=path)
    assert not path.exists()
    for kernel, texts in [(SubsequenceKernel([2, 3], 0.4), X), (KERNEL, [*X[:-1], "abc"])]:
        with pytest.raises(ValueError, match="other texts or parameters"):
            gram(kernel, texts, out=path)
    same = SubsequenceKernel(np.array([2, 3]), np.float32(0.5), dtype="float64", n_jobs=1)
    for _ in range(2):
        assert_allclose(gram(same, tuple(X), out=path), WHOLE, rtol=1e-12)
        assert len(computed) == len(set(computed)) == 10


def test_other_idf_weights_are_another_matrix(tmp_path):
    gram(SubsequenceKernel(2, idf="symbol").fit(X), X, out=tmp_path / "k.npy")
    with pytest.raises(FileExistsError, match="not the matrix of these texts"):
        gram(SubsequenceKernel(2, idf="symbol").fit(X[:9]), X, out=tmp_path / "k.npy")


def test_an_existing_file_is_replaced_only_on_request_and_only_when_whole(tmp_path, computed):
    path, computed.limit = tmp_path / "k.npy", 2
    path.write_text("precious")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        gram(KERNEL, X, out=path)
    with pytest.raises(KeyboardInterrupt):
        gram(KERNEL, X, out=path, overwrite=True)
    assert path.read_text() == "precious"
    assert_allclose(gram(KERNEL, X, out=path, overwrite=True), WHOLE, rtol=1e-12)


def test_refused_texts_leave_no_file_to_block_the_corrected_call(tmp_path):
    kernel, path = GappedKmerKernel(4, 3, 1), tmp_path / "k.npy"
    with pytest.raises(ValueError, match="not DNA"):
        gram(kernel, ["ACGTAC", "MKVLWE"], out=path)
    assert_allclose(gram(kernel, ["ACGTAC"], out=path), [[1]])


def test_a_damaged_partial_file_and_a_full_disk_are_named(tmp_path, monkeypatch):
    (tmp_path / "k.npy.partial").write_bytes(b"\x93NUMPY")
    with pytest.raises(ValueError, match="damaged"):
        gram(KERNEL, X, out=tmp_path / "k.npy")
    usage = gram_file.shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(gram_file.shutil, "disk_usage", lambda path: usage)
    with pytest.raises(OSError, match="its disk has"):
        gram(KERNEL, X, out=tmp_path / "other.npy")


DIES_WHILE_WRITING = """
import os, sys
from stringkernel.kernels.gram.tiled import Tiling
from tests.kernels.gram.test_tiled import KERNEL
from tests.kernels.gram.test_tiled import X, gram

def placements(tiling, corner, tile, real=Tiling.placements):
    for placement in real(tiling, corner, tile):
        yield placement
        if corner == (64, 128):
            os._exit(9)

Tiling.placements = placements
gram(KERNEL, X, out=sys.argv[1])
"""


def test_a_kill_in_the_middle_of_a_tile_loses_nothing(tmp_path, computed):
    command = [sys.executable, "-c", DIES_WHILE_WRITING, tmp_path / "k.npy"]
    assert subprocess.run(command, cwd=Path(__file__).parents[3]).returncode == 9
    assert_allclose(gram(KERNEL, X, out=tmp_path / "k.npy"), WHOLE, rtol=1e-12)
    assert (64, 128) in computed
    assert (0, 0) not in computed


def test_a_stored_format_1_file_resumes(tmp_path, computed):
    stored = Path(__file__).parents[1] / "format1.npy.partial"
    (tmp_path / "k.npy.partial").write_bytes(stored.read_bytes())
    texts = [f"{n:b}" for n in range(70)]
    kernel = SubsequenceKernel(2, idf="symbol").fit(texts)
    assert_allclose(gram(kernel, texts, texts[:3], tmp_path / "k.npy"), kernel(texts, texts[:3]))
    assert computed == [(64, 0)]


def test_a_file_trains_a_model(tmp_path):
    y = [text.count("a") > text.count("b") for text in X]
    matrix = gram(KERNEL, X, out=tmp_path / "k.npy")
    scores = [SVC(kernel="precomputed").fit(m, y).decision_function(m) for m in (matrix, WHOLE)]
    assert_allclose(*scores, atol=1e-2)


def test_a_cluster_gives_the_same_matrix_although_a_worker_dies(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    placements = Tiling.placements
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        victims = [psutil.Process(next(iter(cluster.workers.values())).pid)]

        def kill_then_place(tiling, corner, tile):
            if victims:
                victims.pop().kill()
            return placements(tiling, corner, tile)

        monkeypatch.setattr(Tiling, "placements", kill_then_place)
        assert_allclose(gram(KERNEL, X, client=client), WHOLE, rtol=1e-12)
        assert not victims
        on_disk = gram(KERNEL, X, X[:99], out=tmp_path / "k.npy", client=client)
        assert_allclose(on_disk, WHOLE[:, :99], rtol=1e-12)
        assert not [name for name in cluster.scheduler.worker_plugins if "stringkernel" in name]
        assert not [name for name in cluster.scheduler.plugins if "stringkernel" in name]


@pytest.mark.parametrize("is_twin", [True, False])
def test_another_call_at_the_same_time_never_gives_a_wrong_matrix(tmp_path, monkeypatch, is_twin):
    path, compute = tmp_path / "k.npy", Tiling.compute

    def meddle(tiling, corner):
        monkeypatch.undo()
        if is_twin:
            gram(KERNEL, X, out=path)
        else:
            (tmp_path / "k.npy.partial").unlink()
            (tmp_path / "k.npy.partial").write_text("another call's")
        return compute(tiling, corner)

    monkeypatch.setattr(Tiling, "compute", meddle)
    if is_twin:
        assert_allclose(gram(KERNEL, X, out=path), WHOLE, rtol=1e-12)
    else:
        with pytest.raises(OSError, match="deleted or replaced"):
            gram(KERNEL, X, out=path)


DIES_ON_A_CLUSTER = """
import os, sys
from distributed import Client
from stringkernel.kernels.gram.dask import map_unordered

for _ in map_unordered(Client(sys.argv[1]), "a private text".count, "aeiou"):
    os._exit(9)
"""


def test_a_killed_clients_texts_leave_the_cluster():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, **options) as cluster:
        command = [sys.executable, "-c", DIES_ON_A_CLUSTER, cluster.scheduler_address]
        assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == 9
        places = [
            cluster.scheduler.worker_plugins,
            cluster.scheduler.plugins,
            cluster.workers[0].plugins,
        ]
        for _ in range(200):
            if not (
                left := [name for each in places for name in list(each) if "stringkernel" in name]
            ):
                break
            time.sleep(0.05)
        assert not left


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_read_only_file_or_a_device_is_never_replaced(tmp_path):
    (tmp_path / "k.npy").touch(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        gram(KERNEL, X, out=tmp_path / "k.npy", overwrite=True)
    (tmp_path / "null").symlink_to(os.devnull)
    with pytest.raises(FileExistsError, match="a device"):
        gram(KERNEL, X, out=tmp_path / "null", overwrite=True)


def test_a_mapped_file_that_windows_will_not_replace_loses_no_work(tmp_path, monkeypatch, computed):
    def refuse(path, target, real=Path.replace):
        if target.suffix == ".npy":
            raise PermissionError(13, "Access is denied")
        return real(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", refuse)
        with pytest.raises(PermissionError, match="delete every array that maps it"):
            gram(KERNEL, X, out=tmp_path / "k.npy")
    assert_allclose(gram(KERNEL, X, out=tmp_path / "k.npy"), WHOLE, rtol=1e-12)
    assert len(computed) == 10
