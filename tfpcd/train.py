"""`python -m tfpcd.train`."""

import sys

from tfpcd.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
