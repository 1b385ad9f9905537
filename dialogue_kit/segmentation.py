"""Chinese words, for scores that count words in text written without spaces."""

import re
import warnings
from collections.abc import Iterable
from functools import cache
from typing import Any

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"

# A run of letters and digits, or any other character alone.
UNIT = re.compile(rf"[^\W_{HAN}]+|\S")

_HAN = re.compile(f"[{HAN}]")
_GAP = re.compile(rf"[{HAN}](\s*)(?=[{HAN}])")
# A segmenter puts a space in about half of the gaps, and a writer in almost none.
_MIN_SPACED_SHARE = 0.2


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
