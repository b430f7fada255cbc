"""``python -m stringkernel``."""

import sys

from stringkernel.cli import main

if __name__ == "__main__":
    sys.exit(main())
