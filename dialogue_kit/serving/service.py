"""What a model gives the server."""

from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple, TypeVar

from dialogue_kit.prediction import Responder
from dialogue_kit.records import Background, Fact, Sample, Turn

T = TypeVar("T")
# Work for the model. It yields wherever another request may have a turn, and returns its result.
Steps = Generator[None, None, T]


class Opening(NamedTuple):
    """A scenario on offer. `first_words` are an example of what the user might say."""

    background: Background
    bot_opens: bool = False
    first_words: str = ""


class Reply(NamedTuple):
    text: str
    facts: Sequence[Fact]
    # What the page shows beside the conversation, as JSON: `goals` or `graph`.
    panel: dict[str, Any]


class Service(NamedTuple):
    """`responder` and `converse` are used only on the thread that runs the server."""

    name: str
    openings: Sequence[Opening]
    responder: Responder
    # The history ends with the user's turn, or is empty when the bot opens.
    converse: Callable[[Background, Sequence[Turn]], Steps[Reply]]

    def replies(self, samples: Sequence[Sample]) -> Steps[list[str]]:
        replies: list[str] = []
        for sample in samples:
            if replies:
                yield
            replies += self.responder.replies([sample])
        return replies
