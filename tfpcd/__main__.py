"""`python -m tfpcd`."""

import sys

from tfpcd.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
