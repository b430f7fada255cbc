import re
import runpy
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from stringkernel.runtime.extras import EXTRAS

ROOT = Path(__file__).parents[2]


def source(name):
    if not (ROOT / name).exists():
        pytest.skip(f"{name} is not beside the tests")
    return (ROOT / name).read_text("utf-8")


def test_every_dependency_has_a_lowest_version_and_hints_name_the_extras_packages():
    project = pytest.importorskip("tomllib").loads(source("pyproject.toml"))["project"]
    extras = project["optional-dependencies"]
    for requirements in [project["dependencies"], *extras.values()]:
        assert all(re.match(r"(?!stringkernel)[\w.-]+>=\d", each) for each in requirements)
    for extra, packages in EXTRAS.items():
        assert set(packages.split()) == {each.partition(">=")[0] for each in extras[extra]}


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(("target", "path"), [("demo", "."), ("test", ".[io,plot,dask,test,dev]")])
def test_make_installs_by_path_and_says_that_it_compiles(target, path):
    source("Makefile")
    command = ["make", "--dry-run", "--always-make", target]
    plan = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert re.findall(r'pip install .*"(.*)"', plan) == [path]
    assert re.search("echo .*compiling", plan)


@pytest.mark.parametrize(
    ("platform", "avx2_flags"),
    [
        ("linux-x86_64", "-mavx2"),
        ("macosx-11.0-universal2", "-Xarch_x86_64 -mavx2"),
        ("macosx-11.0-arm64", None),
        ("mingw_x86_64", None),
        ("win-amd64", None),
    ],
)
def test_wide_vectors_are_built_only_with_their_flags(monkeypatch, tmp_path, platform, avx2_flags):
    source("setup.py")
    pytest.importorskip("Cython.Build")
    pytest.importorskip("setuptools")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STRINGKERNEL_ONE_LANE", raising=False)
    monkeypatch.setattr(sysconfig, "get_platform", lambda: platform)
    monkeypatch.setattr(sys, "platform", "win32" if platform[:3] in ("win", "min") else "linux")
    builds = runpy.run_path(str(ROOT / "setup.py"))["vector_builds"](
        "solver._smo", Path("src_pyx", "_smo.pyx")
    )
    flags = [" ".join(each.extra_compile_args) for each in builds if "avx2" in each.name]
    assert [avx2_flags in each for each in flags] == [True, True] * bool(
        avx2_flags
    )  # a precision each
