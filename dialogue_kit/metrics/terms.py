"""Text as terms that compare equal across case, width, spacing and the spelling of numbers."""

import re
import unicodedata

from dialogue_kit.segmentation import HAN

# How segmenters break a number: `20 18`, `7 . 5`, `1 9 7 4`. Any other space parts two numbers.
_SPACE_IN_NUMBER = re.compile(
    r"(?<=(?<![\d.:-])(?:19|20)) (?=\d\d(?!\d))|(?<=\d) \. (?=\d)|(?<=(?<!\d)\d) (?=\d(?!\d))"
)
_THOUSANDS = re.compile(r"(?<![\d,])\d{1,3}(?:,\d{3})+(?!\d)")
_TERM = re.compile(rf"(\d+(?:\.\d+)*)(?: ?[年月日号])?|([{HAN}]|[^\W\d_{HAN}]+)")


def terms(text: str) -> list[str]:
    """Chinese characters, lower-case words and whole numbers, without punctuation.

    The unit of a date goes with its number, so `1974-8-26` and `1974年08月26日` are the same.
    """
    # NFKC would turn a Chinese comma between two numbers into a thousands separator.
    text = unicodedata.normalize("NFKC", text.replace("，", "、")).casefold()
    text = _SPACE_IN_NUMBER.sub(lambda match: match[0].strip(), text)
    text = _THOUSANDS.sub(lambda match: match[0].replace(",", ""), text)
    found: list[str] = []
    for number, word in _TERM.findall(text):
        found += _numbers(number) if number else [word]
    return found


def is_number(term: str) -> bool:
    return term[0].isdecimal()


def _numbers(digits: str) -> list[str]:
    """Drop zeros that say nothing. With two dots or more, it is a date and not a decimal."""
    if digits.count(".") != 1:
        return [part.lstrip("0") or "0" for part in digits.split(".")]
    whole, fraction = digits.split(".")
    return [f"{whole.lstrip('0') or '0'}.{fraction}".rstrip("0").rstrip(".")]
