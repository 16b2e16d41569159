"""`python -m convexport`."""

import sys

from exporter.cli import console

if __name__ == "__main__":
    sys.exit(console())
