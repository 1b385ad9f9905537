"""Whether a file is JSON or lines of text, and the readers of Persona-Chat's and DailyDialog's."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from dialogue_kit.corpora import plato
from dialogue_kit.corpora.fields import (
    MAX_FACTS,
    MAX_TURNS,
    alternate,
    as_filled_text,
    split_utterances,
)
from dialogue_kit.corpora.lines import END_OF_UTTERANCE, NumberedLines, filled_lines, located
from dialogue_kit.errors import InputError
from dialogue_kit.records import Background, Dialogue, Turn

_NUMBERED = re.compile(r"\s*(\d{1,9})\s(.*)")
_PERSONA = re.compile(r"\s*(your|partner['’]?s)\s+persona\s*:(.*)", re.IGNORECASE)
_REWARD = re.compile(r"[-+\d.]*")
# Stands for the user's turn where the bot speaks first.
_SILENCE = "__silence__"

# Enough to see past a title.
OPENING_LINES = 10

JSON_RECORD = re.compile(r"""[\s\[]*\{\s*["']|\s*+\[[\s\[]*+["]""")
# An utterance may begin with a bracket too, but is never brackets alone.
_BRACKETS = re.compile(r"[\s\[\]{}]+")


def _opens_personachat(line: str, following: str) -> bool:
    # The files without personas have only their numbering to tell them from PLATO's form.
    is_exchange = "\t" in line.strip() and not END_OF_UTTERANCE.search(line)
    is_counted = line.lstrip().startswith("1 ") and following.lstrip().startswith(("1 ", "2 "))
    return _marks_personachat(line) or (is_exchange and is_counted)


def _marks_personachat(line: str) -> bool:
    numbered = _NUMBERED.match(line)
    if not numbered:
        return False
    match [column.strip().lower() for column in numbered[2].split("\t")]:
        case [_, _, "", candidates] if "|" in candidates:
            return True
        case [utterance, _, *_] if utterance == _SILENCE:
            return True
    return bool(_PERSONA.match(numbered[2]))


def _read_personachat(path: Path, lines: NumberedLines) -> Iterator[Dialogue]:
    """Persona-Chat and ConvAI2 in ParlAI's form: numbered lines, from 1 in each dialogue."""
    episode = None
    for number, line in lines:
        with located(path, number):
            count, text = _split_count(line, episode.count if episode else 0)
        if episode is None or count == 1:
            if episode:
                yield episode.finish(path)
            episode = _Episode(number)
        with located(path, number):
            episode.add(text)
    if episode:
        yield episode.finish(path)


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

    def finish(self, path: Path) -> Dialogue:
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


def _opens_dailydialog(line: str, following: str) -> bool:
    # With a tab it is PLATO's form, unless the tab only pads a marker.
    utterances = END_OF_UTTERANCE.split(line.strip())
    has_columns = any("\t" in utterance.strip() for utterance in utterances)
    return len(utterances) > 1 and not has_columns and not (utterances[-1] and "\t" in line)


def _marks_dailydialog(line: str) -> bool:
    return len(END_OF_UTTERANCE.findall(line)) > 1


def _read_dailydialog(path: Path, lines: NumberedLines) -> Iterator[Dialogue]:
    """Its makers' text, with a dialogue on each line. The second speaker is the bot."""
    for number, line in lines:
        with located(path, number):
            texts = split_utterances(line, "the dialogue")
            # Such a line was cut short, or is in PLATO's form and has lost its tabs.
            if not line.rstrip().lower().endswith(END_OF_UTTERANCE.pattern):
                raise InputError(
                    "a DailyDialog line must end with __eou__; "
                    "in PLATO's form, a tab must come before the reply"
                )
            if any("\t" in text for text in texts):
                raise InputError("an utterance holds a tab, but DailyDialog has no columns")
        yield Dialogue(Background(), alternate(texts, bot_opens=False))


@dataclass(frozen=True)
class TextFormat:
    name: str
    # Whether a file can begin with this line and the following one.
    opens: Callable[[str, str], bool]
    # Whether a line holds something that ordinary text would not.
    is_marked: Callable[[str], bool]
    read: Callable[[Path, NumberedLines], Iterator[Dialogue]]


# The first to recognise a line has the file, so the more particular come first.
_TEXT_FORMATS = (
    TextFormat("personachat", _opens_personachat, _marks_personachat, _read_personachat),
    TextFormat("dailydialog", _opens_dailydialog, _marks_dailydialog, _read_dailydialog),
    TextFormat("table", plato.opens_table, plato.is_marked, plato.read_text),
    TextFormat("plato", plato.opens, plato.is_marked, plato.read_text),
)


def opens_json(line: str) -> bool:
    return bool(JSON_RECORD.match(line) or _BRACKETS.fullmatch(line))


def recognise_text(path: Path, opening: Sequence[tuple[int, str]]) -> TextFormat | None:
    """The format of a file that begins with these filled lines; None leaves it to JSON."""
    first_number, first = opening[0]
    start, found = _first_known_line(opening)
    if start == first_number or (found is None and first.lstrip().startswith(("{", "["))):
        return found
    shown = repr(first.strip()[:20])
    if start is None:
        raise InputError(
            f"{path}:{first_number}: not a known format: expected JSON, a table with a header "
            f"such as question,answer, or text with __eou__, tabs or 'your persona:', "
            f"but found {shown}"
        )
    tab_hint = (
        "; with no header, columns must be parted by tabs"
        if found and re.search("[,;]", first)
        else ""
    )
    raise InputError(
        f"{path}:{first_number}: {shown} is not like the {found.name if found else 'JSON'} "
        f"records from line {start} on; if it is a title, remove it{tab_hint}"
    )


def is_text_corpus(lines: Sequence[str]) -> bool:
    """Whether lines that might be ordinary text, with its tabs and numbers, are a corpus."""
    opening = list(islice(filled_lines(enumerate(lines, 1)), OPENING_LINES))
    _, found = _first_known_line(opening)
    return found is not None and any(map(found.is_marked, lines))


def _first_known_line(opening: Sequence[tuple[int, str]]) -> tuple[int | None, TextFormat | None]:
    """The line at which a format begins, if any, and that format unless it is JSON."""
    following_lines = [line for _, line in opening[1:]]
    for (number, line), following in zip(opening, [*following_lines, ""], strict=False):
        if opens_json(line):
            return number, None
        for candidate in _TEXT_FORMATS:
            if candidate.opens(line, following):
                return number, candidate
    return None, None
