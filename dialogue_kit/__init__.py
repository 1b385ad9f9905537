"""What the dialogue models share. Importing this package does not load Paddle."""

from dialogue_kit.runtime import prepare_environment

__version__ = "0.1.0"

prepare_environment()
