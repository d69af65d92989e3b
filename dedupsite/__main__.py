import sys

from dedupsite.cli import main

sys.exit(main())
