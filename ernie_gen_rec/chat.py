"""A conversation with a run, on the background of a dialogue from a corpus."""

from pathlib import Path

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError
from dialogue_kit.records import Dialogue, Turn
from ernie_gen_rec.responder import Responder


def read_scenario(path: Path, number: int) -> Dialogue:
    """A file's dialogue, counted from 1."""
    count = 0
    for count, dialogue in enumerate(read_dialogues(path), 1):
        if count == number:
            return dialogue
    raise InputError(f"{path}: has no dialogue {number}; choose from 1 to {count}")


class Conversation:
    """Whoever opens the scenario opens this. The scenario's own words are not used."""

    def __init__(self, responder: Responder, scenario: Dialogue) -> None:
        self.responder, self.background = responder, scenario.background
        self.history: list[Turn] = []
        bot_opens = not scenario.turns or scenario.turns[0].is_bot
        self.opening = self._speak() if bot_opens else None

    def reply(self, utterance: str) -> str:
        self.history.append(Turn(utterance.strip(), is_bot=False))
        return self._speak()

    def _speak(self) -> str:
        self.history.append(Turn(self.responder.reply(self.background, self.history), is_bot=True))
        return self.history[-1].text
