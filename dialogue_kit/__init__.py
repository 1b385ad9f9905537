"""What the dialogue models share. Importing this package does not load Paddle."""

__version__ = "0.1.0"
