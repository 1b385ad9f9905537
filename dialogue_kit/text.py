"""Folding text for comparison, and splitting Chinese into words or joining it again."""

import re
import unicodedata
import warnings
from collections.abc import Iterable
from functools import cache
from typing import Any

from dialogue_kit.errors import InputError

MAX_UTTERANCE_CHARACTERS = 2000

_WIDE = "\u2e80-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003134f"
_NARROW_RUN = re.compile(f"[^{_WIDE}]+")
_WORD = re.compile(rf"[^\W\d_{_WIDE}]{{2}}")
_SPACE_AT_PUNCTUATION = re.compile(r" (?=[,.!?:;%)\]])|(?<=[(\[]) ")

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"

# A run of letters and digits, or any other character alone.
UNIT = re.compile(rf"[^\W_{HAN}]+|\S")

_HAN = re.compile(f"[{HAN}]")
_GAP = re.compile(rf"[{HAN}](\s*)(?=[{HAN}])")
# A segmenter puts a space in about half of the gaps, and a writer in almost none.
_MIN_SPACED_SHARE = 0.2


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


def has_han(text: str) -> bool:
    return bool(_HAN.search(text))


def is_unsegmented(lines: Iterable[str]) -> bool:
    """Whether the lines, taken together, hold Chinese that has not been split into words."""
    gaps = spaced = 0
    for line in lines:
        found = _GAP.findall(line)
        gaps += len(found)
        spaced += sum(map(bool, found))
    return spaced < _MIN_SPACED_SHARE * gaps


def segment(text: str) -> list[str]:
    return [word for word in jieba_tokenizer().cut(text) if not word.isspace()]


@cache
def jieba_tokenizer() -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import jieba

        # Our own instance, so that words added elsewhere cannot move a score. It is filled here
        # because `initialize` logs, and trusts a cache file in the shared temporary folder.
        tokenizer = jieba.Tokenizer()
        tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer


def _join_run(match: re.Match[str]) -> str:
    parts = match[0].split()
    if len(parts) > 1 and _WORD.search(match[0]):
        return _SPACE_AT_PUNCTUATION.sub("", " ".join(parts))
    return "".join(parts)
