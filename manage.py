#!/usr/bin/env python3
"""The same commands as the installed `dedupsite` script."""

import sys

from dedupsite.cli import main

if __name__ == "__main__":
    sys.exit(main())
