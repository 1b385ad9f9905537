"""One spelling for text, whether or not a segmenter has put spaces in it."""

import re
import unicodedata

from dialogue_kit.errors import InputError

MAX_UTTERANCE_CHARACTERS = 2000

_WIDE = "\u2e80-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003134f"
_NARROW_RUN = re.compile(f"[^{_WIDE}]+")
_WORD = re.compile(rf"[^\W\d_{_WIDE}]{{2}}")
_SPACE_AT_PUNCTUATION = re.compile(r" (?=[,.!?:;%)\]])|(?<=[(\[]) ")


def fold(text: str) -> str:
    """The text in one width and letter case, for comparing."""
    return unicodedata.normalize("NFKC", text).casefold()


def without_spaces(text: str) -> str:
    return "".join(text.split())


def without_accents(text: str) -> str:
    """The text in one width, decomposed, and without its combining marks."""
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def unsegment(text: str) -> str:
    """Drop segmentation spaces (`20 18 年` to `2018年`); keep those between alphabetic words."""
    if not _WORD.search(text):
        return without_spaces(text)
    return _NARROW_RUN.sub(_join_run, text)


def check_utterance(text: str) -> None:
    if len(text) > MAX_UTTERANCE_CHARACTERS:
        raise InputError(f"a message may have at most {MAX_UTTERANCE_CHARACTERS:,} characters")


def _join_run(match: re.Match[str]) -> str:
    parts = match[0].split()
    if len(parts) > 1 and _WORD.search(match[0]):
        return _SPACE_AT_PUNCTUATION.sub("", " ".join(parts))
    return "".join(parts)
