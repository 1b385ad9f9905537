"""Persona-Chat and ConvAI2 in ParlAI's text form: numbered lines, from 1 in each dialogue."""

import re
from collections.abc import Iterator
from pathlib import Path

from dialogue_kit.corpora.fields import MAX_FACTS, MAX_TURNS, as_filled_text
from dialogue_kit.corpora.text_lines import END_OF_UTTERANCE, NumberedLines, located
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue, Turn

_NUMBERED = re.compile(r"\s*(\d{1,9})\s(.*)")
_PERSONA = re.compile(r"\s*(your|partner['’]?s)\s+persona\s*:(.*)", re.IGNORECASE)
_REWARD = re.compile(r"[-+\d.]*")
# Stands for the user's turn where the bot speaks first.
_SILENCE = "__silence__"


def opens(line: str, following: str) -> bool:
    # The files without personas have only their numbering to tell them from PLATO's form.
    is_exchange = "\t" in line.strip() and not END_OF_UTTERANCE.search(line)
    is_counted = line.lstrip().startswith("1 ") and following.lstrip().startswith(("1 ", "2 "))
    return is_marked(line) or (is_exchange and is_counted)


def is_marked(line: str) -> bool:
    numbered = _NUMBERED.match(line)
    if not numbered:
        return False
    match [column.strip().lower() for column in numbered[2].split("\t")]:
        case [_, _, "", candidates] if "|" in candidates:
            return True
        case [utterance, _, *_] if utterance == _SILENCE:
            return True
    return bool(_PERSONA.match(numbered[2]))


def read_text(path: Path, lines: NumberedLines) -> Iterator[Dialogue]:
    episode = None
    for number, line in lines:
        with located(path, number):
            count, text = _split_count(line, episode.count if episode else 0)
        if episode is None or count == 1:
            if episode:
                yield episode.finished(path)
            episode = _Episode(number)
        with located(path, number):
            episode.add(text)
    if episode:
        yield episode.finished(path)


def _split_count(line: str, previous: int) -> tuple[int, str]:
    numbered = _NUMBERED.match(line)
    if not numbered:
        raise InputError("a Persona-Chat line must be its number, a space and its text")
    count = int(numbered[1])
    if count not in (1, previous + 1):
        expected = f"{previous + 1}, or 1 for a new dialogue" if previous else "1"
        raise InputError(f"the line is numbered {count}; expected {expected}")
    return count, numbered[2]


class _Episode:
    """The lines of one dialogue, as far as they have been read."""

    def __init__(self, first_line: int) -> None:
        self.count = 0
        self._first_line = first_line
        self._profile: list[tuple[str, str]] = []
        self._turns: list[Turn] = []

    def add(self, text: str) -> None:
        self.count += 1
        if persona := _PERSONA.match(text):
            self._add_persona(persona[2], is_bots=persona[1].lower() == "your")
        else:
            self._turns += _exchange(text)
        if len(self._turns) > MAX_TURNS or len(self._profile) > MAX_FACTS:
            raise InputError(
                f"a dialogue is limited to {MAX_TURNS:,} turns and {MAX_FACTS:,} persona sentences"
            )

    def finished(self, path: Path) -> Dialogue:
        if not self._turns:
            raise InputError(f"{path}:{self._first_line}: the dialogue has a persona but no turns")
        return Dialogue(Background(profile=tuple(self._profile)), tuple(self._turns))

    def _add_persona(self, text: str, *, is_bots: bool) -> None:
        sentence = as_filled_text(text, "the persona sentence")
        if self._turns:
            raise InputError("a persona comes before the turns; number a new dialogue from 1")
        if "\t" in sentence:
            raise InputError("a persona sentence holds a tab; each exchange needs its own line")
        if is_bots:
            self._profile.append(("", sentence))


def _exchange(text: str) -> list[Turn]:
    """The user's turn and the bot's. The reward and the candidates to rank are not dialogue."""
    utterance, *columns = (column.strip() for column in text.rstrip().split("\t"))
    if not columns:
        raise InputError("expected 'your persona:', or an utterance, a tab and the reply")
    if len(columns) > 3 or (len(columns) > 1 and not _REWARD.fullmatch(columns[1])):
        raise InputError("a tab too many: the columns are utterance, reply, reward and candidates")
    reply = Turn(as_filled_text(columns[0], "the reply"), is_bot=True)
    if utterance.lower() == _SILENCE:
        return [reply]
    return [Turn(as_filled_text(utterance, "the utterance"), is_bot=False), reply]
