"""The error that a user can mend."""


class InputError(Exception):
    """Bad input. Commands print the message alone and exit non-zero."""
