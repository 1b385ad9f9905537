"""Long Chinese names as people shorten them: 云岭男排 for 云岭省男子排球队."""

from collections.abc import Iterator, Sequence

from dialogue_kit.questions.language import is_minor
from dialogue_kit.text import has_han, jieba_tokenizer
from pk_chat.graph import Linker, Node, Store
from pk_chat.graph.names import name_key

_MAX_WORDS = 40
_NAME_WORDS = 6
_MAX_CANDIDATES = 200
_MIN_CHARACTERS = 4
# With fewer left out, it is a sibling's name: 云岭站 beside 云岭北站.
_MIN_DROPPED = 3
_MIN_SHARE = 0.4


def find_shortened(text: str, store: Store) -> Iterator[tuple[int, int, list[Node]]]:
    """From each word on, the longest stretch that begins or abbreviates a name, and its nodes."""
    words = list(jieba_tokenizer().tokenize(text, HMM=False))[-_MAX_WORDS:]
    for at, (word, start, _) in enumerate(words):
        if not has_han(word) or is_minor(word):
            continue
        names = store.search_keys(
            name_key(text[start : start + max(len(word), 2)]), "", _MAX_CANDIDATES
        )
        for last, _, end in reversed(words[at + 1 : at + _NAME_WORDS] if names else []):
            short = text[start:end]
            if len(short) < _MIN_CHARACTERS or not has_han(last) or is_minor(last):
                continue
            if nodes := _link(short, names, store):
                yield start, end, nodes
                break


def _link(short: str, names: Sequence[str], store: Store) -> list[Node]:
    key = name_key(short)
    if any(name.startswith(key) for name in names):
        return [] if key in names else Linker(store).partial(short)
    # Of a list that was cut short, no name is known to be the only one.
    fitting = [name for name in names if len(names) < _MAX_CANDIDATES and _abbreviates(key, name)]
    return [alias.node for alias in store.aliases(fitting)] if len(fitting) == 1 else []


def _abbreviates(short: str, name: str) -> bool:
    """Whether it takes the name's characters in order, up to its last word, and clips a word.

    To leave out only whole words makes another name: 云岭大学 is not 云岭科技师范大学.
    """
    if not _MIN_SHARE * len(name) <= len(short) <= len(name) - _MIN_DROPPED:
        return False
    rest, clips, taken = short, False, 0
    for word in _split_finely(name):
        taken = 0
        for character in word:
            if rest.startswith(character):
                rest, taken = rest[1:], taken + 1
        clips |= 0 < taken < len(word)
    return not rest and clips and taken > 0


def _split_finely(name: str) -> Iterator[str]:
    """jieba takes a compound such as 师范大学 for one word."""
    for word in jieba_tokenizer().cut(name, HMM=False):
        yield from (word[:-2], word[-2:]) if len(word) > 3 else [word]
