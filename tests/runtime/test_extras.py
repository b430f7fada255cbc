import json

import pytest

from stringkernel.runtime.extras import require


def test_require():
    assert require("json", "io") is json
    with pytest.raises(ImportError, match=r"no_such_thing .*`pip install beautifulsoup4 "):
        require("no_such_thing.part", "io")
