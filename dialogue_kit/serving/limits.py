"""What the server takes, and how it refuses the rest."""

import traceback
from dataclasses import dataclass

from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.text import MAX_UTTERANCE_CHARACTERS

MAX_BYTES = 4_000_000
MAX_NESTING = 32
MAX_SAMPLES = 256
MAX_MESSAGES = 1_000
MAX_USER_CHARACTERS = MAX_UTTERANCE_CHARACTERS
# A reply may quote a long value, and comes back in the next request.
MAX_BOT_CHARACTERS = 50_000
# The model cannot be interrupted within a sample, and its time grows with each of these.
MAX_HISTORY_CHARACTERS = 100_000
MAX_BACKGROUND_CHARACTERS = 50_000
MAX_BACKGROUND_ITEMS = 1_000


@dataclass(frozen=True)
class Capacity:
    # Requests that are waiting for the model, or being answered.
    queue: int = 64
    # Connections that have yet to send a whole request, and how long each may take.
    connections: int = 256
    seconds: float = 30


class Refusal(Exception):
    """An HTTP status, and a message that holds nothing of the request and so may be logged."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(413, f"a request may have at most {MAX_BYTES:,} bytes")


def status_of(error: Exception) -> tuple[int, str]:
    """What to tell the client. A fault of ours is logged without its message, which may quote."""
    if isinstance(error, Refusal):
        return error.status, str(error)
    if isinstance(error, InputError):
        return 400, str(error)
    frames = "".join(traceback.format_tb(error.__traceback__))
    say(f"a request failed with {type(error).__name__}:\n{frames}")
    return 500, "the server failed on this request; its log says where"
