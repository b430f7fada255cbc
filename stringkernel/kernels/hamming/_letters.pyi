from typing import Any

from stringkernel._typing import Ids, Indices

def translate(texts: list[Any], table: Ids, dropped: int) -> tuple[Ids, Indices]: ...
