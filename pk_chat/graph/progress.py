"""A count on standard error every few seconds, for work that takes long."""

import time

from dialogue_kit.console import say

_SECONDS_BETWEEN_LINES = 5


class Progress:
    def __init__(self, unit: str) -> None:
        self._unit, self._shown = unit, time.monotonic()

    def update(self, count: int) -> None:
        if time.monotonic() - self._shown >= _SECONDS_BETWEEN_LINES:
            self._shown = time.monotonic()
            say(f"{count:,} {self._unit}")
