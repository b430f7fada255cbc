import pytest

from stringkernel.runtime.isa import available_isas


@pytest.fixture(params=available_isas())
def isa(request, monkeypatch):
    """Run a test once on each instruction set that this CPU has."""
    monkeypatch.setenv("STRINGKERNEL_ISA", request.param)
    return request.param
