"""A conversation with a run, on the background of a dialogue from a corpus."""

from collections.abc import Iterable, Iterator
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


def converse(responder: Responder, scenario: Dialogue, utterances: Iterable[str]) -> Iterator[str]:
    """A reply to each utterance. The user speaks first; the scenario's own turns are not used."""
    history: list[Turn] = []
    for utterance in utterances:
        history.append(Turn(utterance.strip(), is_bot=False))
        history.append(Turn(responder.reply(scenario.background, history), is_bot=True))
        yield history[-1].text
