import signal

import pytest

from stringkernel.runtime.isa import available_isas


@pytest.fixture(params=available_isas())
def isa(request, monkeypatch):
    """Run a test once on each instruction set that this CPU has."""
    monkeypatch.setenv("STRINGKERNEL_ISA", request.param)
    return request.param


@pytest.fixture(autouse=True, scope="session")
def ctrl_c_works():
    """A background job starts with SIGINT ignored, and the Ctrl-C tests would then never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
