"""Report what this installation runs on."""

import platform
from importlib.metadata import version

from stringkernel import __version__
from stringkernel.runtime.isa import available_isas, current_isa
from stringkernel.runtime.memory import available_bytes
from stringkernel.runtime.threads import thread_count


def show_config() -> None:
    """Print the chosen instruction set, the threads and memory on hand, and versions."""
    facts = {
        "stringkernel": __version__,
        "instruction set": f"{current_isa()} (available: {', '.join(available_isas())})",
        "threads": thread_count(),
        "available memory": f"{available_bytes() / 1e9:.1f} GB",
        "platform": platform.platform(),
        "python": platform.python_version(),
        **{name: version(name) for name in ("numpy", "scipy", "scikit-learn")},
    }
    for name, value in facts.items():
        print(f"{name:17}{value}")
