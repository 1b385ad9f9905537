"""From text to the nodes that it names, by a few index look-ups."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from dialogue_kit.segmentation import has_han
from pk_chat.graph.generic import telling_words
from pk_chat.graph.spelling import MAX_KEY_CHARACTERS, fold, fold_with_boundaries, letters
from pk_chat.graph.store import MAX_NAMESAKES, Naming, Node, Store
from pk_chat.graph.typos import MIN_HAN_CHARACTERS, is_typo, shared_start

# A part that begins more names than this, or ends more, picks out none: 北京, 长城.
_MAX_SHARING_NAMES = 3
_MAX_CANDIDATES = 200
# These three are in `spelling.letters`.
_MIN_BEGINNING = 4
_MIN_TITLE_BEGINNING = 12
_MIN_ENDING = 15
_ANY_LENGTH = range(MAX_KEY_CHARACTERS + 1)


class Mention(NamedTuple):
    """`text[start:end]` is the name of `nodes`, which come best connected first."""

    start: int
    end: int
    nodes: tuple[Node, ...]


class Linker:
    def __init__(self, store: Store) -> None:
        self._names = store.names

    def mentions(self, text: str) -> list[Mention]:
        """The whole names in a text, in order. Of two that overlap, the longer is kept."""
        key, starts, ends = fold_with_boundaries(text)
        probes = [key[start : start + MAX_KEY_CHARACTERS] for start in starts]
        # A name that begins a probe also begins the probe's floor, which bounds its length.
        spans = [
            (start, end)
            for start, probe, floor in zip(starts, probes, self._names.floors(probes), strict=True)
            for end in range(start + 1, start + shared_start(probe, floor) + 1)
            if end in ends
        ]
        found = self._names.named(list({key[start:end] for start, end in spans}))
        mentions, taken = [], set[int]()
        for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
            if key[start:end] in found and taken.isdisjoint(range(start, end)):
                taken.update(range(start, end))
                nodes = tuple(_best_first(found[key[start:end]]))
                mentions.append(Mention(starts[start], ends[end], nodes))
        return sorted(mentions)

    def link(self, keyword: str) -> list[Node]:
        """The nodes that a keyword means, best first, or none if the graph lacks it."""
        return self.exact(keyword) or self.partial(keyword) or self.misspelt(keyword)

    def exact(self, keyword: str) -> list[Node]:
        """Nodes with this name, whatever its letter case, width and spacing."""
        return _best_first(self._namings([fold(keyword)]))

    def partial(self, keyword: str) -> list[Node]:
        """Nodes with a longer name of which the keyword is a telling part."""
        if not telling_words(keyword):
            return []
        key = fold(keyword)
        return _best_first(
            self._before_brackets(key) or self._beginning_with(keyword) or self._ending_with(key)
        )

    def misspelt(self, keyword: str) -> list[Node]:
        """Nodes with the only name for which the keyword is a small typo."""
        key = fold(keyword)
        if len(key) < MIN_HAN_CHARACTERS or not telling_words(keyword):
            return []
        lengths = range(len(key) - 1, len(key) + 2)
        # Whichever quarter holds the slip, the rest is intact, and includes a half to search by.
        # A swap may reach one character past its quarter.
        cuts = [len(key) * quarter // 4 for quarter in range(5)]
        candidates = {
            candidate
            for start, end in pairwise(cuts)
            for candidate in self._keys(key[:start], key[end + 1 :], _MAX_CANDIDATES, lengths)
        }
        slips = [each for each in self._namings(candidates) if is_typo(keyword, each.label)]
        return _best_first(slips) if _count_names(slips) == 1 else []

    def _before_brackets(self, key: str) -> list[Naming]:
        return self._namings(
            name for bracket in "([" for name in self._keys(key + bracket, "", MAX_NAMESAKES)
        )

    def _beginning_with(self, keyword: str) -> list[Naming]:
        key = fold(keyword)
        if letters(key) < _MIN_BEGINNING or self._ends_many_names(key):
            return []
        keys = self._keys(key, "", MAX_NAMESAKES)
        if len(keys) == MAX_NAMESAKES:
            return []
        begun = [
            each
            for each in self._namings(name for name in keys if name != key)
            if len(key) in fold_with_boundaries(each.label).ends
        ]
        if _count_names(begun) > _MAX_SHARING_NAMES:
            return []
        is_phrase = has_han(key) or len(keyword.split()) > 1
        if is_phrase and letters(key) >= _MIN_TITLE_BEGINNING:
            return begun
        return [each for each in begun if 3 * len(key) >= len(fold(each.label))]

    def _ending_with(self, key: str) -> list[Naming]:
        """国家博物馆 for 中国国家博物馆, and 国家体育场 for 鸟巢（国家体育场）."""
        if letters(key) < _MIN_ENDING:
            return []
        keys = self._keys("", key, 2) or self._keys("", f"({key})", 2)
        if len(keys) != 1 or not len(key) < len(keys[0]) <= 2 * len(key):
            return []
        return [
            each
            for each in self._namings(keys)
            if keys[0].rindex(key) in fold_with_boundaries(each.label).starts
        ]

    def _ends_many_names(self, key: str) -> bool:
        return len(self._keys("", key, _MAX_SHARING_NAMES + 1)) > _MAX_SHARING_NAMES

    def _keys(self, start: str, end: str, limit: int, lengths: range = _ANY_LENGTH) -> list[str]:
        if len(start) >= len(end):
            return self._names.matching(start, end, lengths=lengths, limit=limit, backwards=False)
        found = self._names.matching(
            end[::-1], start[::-1], lengths=lengths, limit=limit, backwards=True
        )
        return [key[::-1] for key in found]

    def _namings(self, keys: Iterable[str]) -> list[Naming]:
        return [each for found in self._names.named(list(keys)).values() for each in found]


def _count_names(namings: list[Naming]) -> int:
    return len({fold(each.label) for each in namings})


def _best_first(namings: list[Naming]) -> list[Node]:
    nodes = {each.node for each in namings}
    return sorted(nodes, key=lambda node: (-node.degree, node.id))[:MAX_NAMESAKES]
