"""What one line of a submission may not hold: finding it in anyone's, and keeping it from ours."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dialogue_kit.metrics import input_texts
from dialogue_kit.records import Sample
from dialogue_kit.text import HAN, has_han, segment

# Stands in for an empty reply, which would cost the line or shift those after it.
FALLBACK = "嗯，是的。"


class Fault(NamedTuple):
    kind: str
    message: str
    # A doubt is legal, or may be meant.
    is_error: bool = True


EMPTY = Fault("empty", "empty reply")
UNSEGMENTED = Fault("unsegmented", "not cut into words, so BLEU will miss them", False)
CHARACTERS = Fault("characters", "cut into single characters, so BLEU will miss its words", False)

_MARKER = r"[\[［]\s*\d{1,2}\s*[\]］]"
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029]")
# Each allows for the spaces that a segmenter adds.
_LEFTOVERS = {
    Fault("marker", "begins with a goal marker, such as [1]"): re.compile(rf"^\s*{_MARKER}"),
    Fault("speaker", "begins with a speaker's prefix, such as p1 :"): re.compile(
        r"^\s*(p\s*[12]|bot|user|机器人|用户)\s*[:：]", re.IGNORECASE
    ),
    Fault("special_token", "holds a model's special token, such as [UNK]"): re.compile(
        r"\[\s*(PAD|UNK|CLS|SEP|MASK|ATTN|BOS|EOS)\s*\]|<\s*/?\s*(unk|pad|s|bos|eos)\s*>",
        re.IGNORECASE,
    ),
    Fault("json", "is JSON, not a bare reply"): re.compile(r'^\s*\{\s*"'),
}
_PATTERNS = {
    Fault("tab", "holds a tab, which the scorer takes for the end of the reply"): re.compile("\t"),
    Fault("control", "holds a control character or a stray line break"): _CONTROL,
    **_LEFTOVERS,
    Fault("inner_marker", "holds what looks like a goal marker", False): re.compile(
        rf"\S\s?{_MARKER}"
    ),
    Fault("pieces", "holds the marks of word pieces, ## or ▁", False): re.compile(r"##\w|▁\w"),
    Fault("spaces", "has doubled or unusual spaces, which spoil words", False): re.compile(
        r"  |[\xa0\u2000-\u200b\u3000\ufeff]"
    ),
}
# No segmenter makes one word of this many of jieba's, unless it is a name.
_RUN_OF_WORDS = 5
_JOINED_PUNCTUATION = re.compile(f"[{HAN}][，。？！]")
_BROKEN_WORDS = 3
# jieba's time is quadratic in a run of characters that it does not know.
_SEGMENTED_AT_ONCE = 500


def tidied(reply: str) -> str:
    """A model's reply without whatever `faults_of` calls an error. Nothing may be left."""
    reply = _CONTROL.sub(" ", reply).replace("\ufeff", "")
    while leftover := next((each for each in _LEFTOVERS.values() if each.search(reply)), None):
        reply = leftover.sub("", reply)
    return " ".join(reply.split())


def faults_of(line: str, sample: Sample | None) -> Iterator[Fault]:
    if not line.strip():
        yield EMPTY
        return
    yield from (fault for fault, pattern in _PATTERNS.items() if pattern.search(line))
    words = line.split()
    joined = set(filter(_is_several_words, words))
    if joined and sample:
        joined -= {word for text in input_texts(sample) for word in text.split()}
    if joined:
        yield UNSEGMENTED
    elif all(len(word) == 1 for word in words if has_han(word)):
        broken = [word for word in _segment("".join(words)) if len(word) > 1 and has_han(word)]
        if len(broken) >= _BROKEN_WORDS:
            yield CHARACTERS


def _is_several_words(word: str) -> bool:
    is_long = len(word) >= _RUN_OF_WORDS and sum(map(has_han, _segment(word))) >= _RUN_OF_WORDS
    return is_long or bool(_JOINED_PUNCTUATION.search(word))


def _segment(text: str) -> Iterator[str]:
    for start in range(0, len(text), _SEGMENTED_AT_ONCE):
        yield from segment(text[start : start + _SEGMENTED_AT_ONCE])
