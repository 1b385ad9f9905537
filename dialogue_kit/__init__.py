"""What the dialogue models share. Importing this package does not load Paddle."""

import sys

__version__ = "0.1.0"

# Before any import that would fail there, and in syntax that every Python 3 reads.
if sys.platform == "win32":
    sys.exit(
        "error: Windows itself is not supported. Install WSL 2 (wsl --install),"
        " and run the same commands inside it"
    )
if sys.version_info[:2] not in [(3, 11), (3, 12)]:
    sys.exit("error: Python 3.11 or 3.12 is needed, and this is " + sys.version.split()[0])

from dialogue_kit.runtime import prepare_environment

prepare_environment()
