"""One spelling for every system's text, so that its spaces and capitals do not name it."""

import re
import unicodedata

from dialogue_kit.console import printable
from dialogue_kit.segmentation import HAN, has_han

_LETTER = rf"[^\W\d_{HAN}]"
_ALPHANUMERIC = rf"[^\W_{HAN}]"
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")
_WIDE_MARKS = str.maketrans(",!?;:()", "，！？；：（）")
# Patterns and what they become, once only the spaces between words are left.
_RESPACING = (
    (r" n't\b", "n't"),
    (r'"([^"]*)"', r' "\1" '),
    (r"([,.!?;:%)])(?=[^\W\d])|(?<!\d)([,.!?;:)])(?=\d)", r"\1\2 "),
    (r"(?=[($])", " "),
    (r" +(?=[ ,.!?;:)])", ""),
)


def blinded(text: str) -> str:
    text = unicodedata.normalize("NFKC", printable(text)).lower().translate(_PLAIN_QUOTES)
    text = " ".join(text.split())
    if has_han(text):
        # Segmenters part digits too: 20 18.
        text = re.sub(rf"(?<!{_LETTER}) | (?!{_LETTER})", "", text)
        return re.sub(r"(?<!\d)[,:]|[,:](?!\d)|[!?;()]", _widened, text)
    text = re.sub(rf"(?<!{_ALPHANUMERIC}) | (?!{_ALPHANUMERIC})", "", text)
    for pattern, replacement in _RESPACING:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def _widened(mark: re.Match[str]) -> str:
    return mark[0].translate(_WIDE_MARKS)
