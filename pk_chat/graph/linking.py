"""Entity linking: from text to the nodes that it names, by a few index look-ups."""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from functools import cache
from importlib.metadata import distribution
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from dialogue_kit.text import has_han
from pk_chat.graph.names import (
    MAX_KEY_CHARACTERS,
    BoundedKey,
    key_with_boundaries,
    name_key,
    normalize,
)
from pk_chat.graph.store import MAX_NAMESAKES, Alias, Node, Store

# A part that begins more names than this, or ends more, picks out none: 北京, 长城.
_MAX_SHARING_NAMES = 3
_MAX_CANDIDATES = 200
_MAX_NEAR_CANDIDATES = 30
# These three are in `_letters`.
_MIN_BEGINNING = 4
_MIN_TITLE_BEGINNING = 12
_MIN_ENDING = 15
# The share of their characters that two names have in common, if neither holds the other.
_MIN_NEARNESS = 0.6


class Mention(NamedTuple):
    """`text[start:end]` is the name of `nodes`, which come best connected first."""

    start: int
    end: int
    nodes: tuple[Node, ...]

    @property
    def is_only_object(self) -> bool:
        return self.nodes[0].is_only_object


class Linker:
    def __init__(self, store: Store) -> None:
        self._store = store

    def mentions(self, text: str, *, objects: bool = False) -> list[Mention]:
        """The whole names in a text, in order. Of two that overlap, the longer is kept.

        `objects` adds the nodes that are only objects. They never displace an entity, since any
        value is one (5元, "yes"), so the two kinds may overlap: the film Michael and the director
        Michael Bay are both found. An object within an entity's longer name is left out.
        """
        bounded = key_with_boundaries(text)
        found = self._find_names(bounded, objects=False)
        if objects:
            entities = list(found)
            for (start, end), nodes in self._find_names(bounded, objects=True).items():
                if (start, end) in entities:
                    found[start, end] += nodes
                elif not any(first <= start and end <= last for first, last in entities):
                    found[start, end] = nodes
        return [Mention(*span, tuple(found[span])) for span in sorted(found)]

    def link(self, keyword: str, *, objects: bool = False) -> list[Node]:
        """The nodes that a keyword means, best first, or none if the graph lacks it.

        `objects` adds the nodes of exactly that name that are only objects, after any entities.
        """
        exact = self.exact(keyword, objects=objects)
        return exact or self.partial(keyword) or self.misspelt(keyword)

    def exact(self, keyword: str, *, objects: bool = False) -> list[Node]:
        """Nodes with this name, whatever its letter case, width, spacing and Chinese script."""
        keys = [name_key(keyword)]
        aliases = self._store.aliases(keys)
        return _rank_nodes(aliases + self._store.object_aliases(keys) if objects else aliases)

    def near(self, keyword: str, limit: int = 3) -> list[Node]:
        """Entities to offer for a name that the graph lacks, nearest first: 八达岭长城 for 长城.

        These are suggestions, and must not be answered about as if they had been named.
        """
        key, search = name_key(keyword), self._store.search_keys
        if len(key) < 2:
            return []
        keys = set(self._store.keys_containing(key, _MAX_NEAR_CANDIDATES))
        for length in {max(2, len(key) // parts) for parts in (1, 2, 4)}:
            keys.update(search(key[:length], "", _MAX_NEAR_CANDIDATES))
            keys.update(search("", key[-length:], _MAX_NEAR_CANDIDATES))
        matcher, scores = SequenceMatcher(b=key), {}
        for each in keys:
            matcher.set_seq1(each)
            if key in each:
                scores[each] = 1 + len(key) / len(each)
            elif (share := matcher.quick_ratio()) >= _MIN_NEARNESS:
                scores[each] = share
        best = sorted(scores, key=lambda each: (-scores[each], each))[: 3 * limit]
        ranked = sorted(
            (-scores[name_key(label)], -node.degree, node.name, node)
            for label, node in self._store.aliases(best)
            if _holds_words(label, key) or _nearness(label, key) >= _MIN_NEARNESS
        )
        by_name: dict[str, Node] = {}
        for *_, node in ranked:
            by_name.setdefault(node.name, node)
        return list(by_name.values())[:limit]

    def partial(self, keyword: str) -> list[Node]:
        """Nodes with a longer name of which the keyword is a distinctive part."""
        if not content_words(keyword):
            return []
        key = name_key(keyword)
        # Each search is a round trip to a server, and most keywords begin no name.
        keys = self._store.search_keys(key, "", MAX_NAMESAKES)
        begun = (self._before_brackets(key) or self._beginning_with(keyword, keys)) if keys else []
        return _rank_nodes(begun or self._ending_with(key))

    def misspelt(self, keyword: str) -> list[Node]:
        """Nodes with the only name for which the keyword is a small typo."""
        key = name_key(keyword)
        if len(key) < _MIN_HAN_CHARACTERS or not content_words(keyword):
            return []
        lengths = range(len(key) - 1, len(key) + 2)
        # Whichever quarter holds the typo, the rest is intact, and includes a half to search by.
        # A swap may reach one character past its quarter.
        cuts = [len(key) * quarter // 4 for quarter in range(5)]
        search = self._store.search_keys
        candidates = {
            candidate
            for start, end in pairwise(cuts)
            for candidate in search(key[:start], key[end + 1 :], _MAX_CANDIDATES, lengths)
        }
        # Only the few that are one edit away are worth fetching.
        aliases = self._store.aliases(each for each in candidates if _find_edit(key, each)[1])
        close = [each for each in aliases if _is_typo(keyword, each.label)]
        return _rank_nodes(close) if _count_names(close) == 1 else []

    def _find_names(self, text: BoundedKey, *, objects: bool) -> dict[tuple[int, int], list[Node]]:
        """The nodes of one kind that a text names, by where each name starts and ends."""
        key, starts, ends = text
        probes = [key[start : start + MAX_KEY_CHARACTERS] for start in starts]
        floors = self._store.floors(probes, objects=objects)
        # A name that begins a probe also begins the probe's floor, which bounds its length.
        spans = [
            (start, end)
            for start, probe, floor in zip(starts, probes, floors, strict=True)
            for end in range(start + 1, start + _common_prefix_length(probe, floor) + 1)
            if end in ends
        ]
        look_up = self._store.object_aliases if objects else self._store.aliases
        found = defaultdict(list)
        for alias in look_up({key[start:end] for start, end in spans}):
            found[name_key(alias.label)].append(alias)
        names, taken = {}, set[int]()
        for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
            if key[start:end] in found and taken.isdisjoint(range(start, end)):
                taken.update(range(start, end))
                names[starts[start], ends[end]] = _rank_nodes(found[key[start:end]])
        return names

    def _before_brackets(self, key: str) -> list[Alias]:
        search = self._store.search_keys
        return self._store.aliases(
            name for bracket in "([" for name in search(key + bracket, "", MAX_NAMESAKES)
        )

    def _beginning_with(self, keyword: str, keys: list[str]) -> list[Alias]:
        """keys: the first MAX_NAMESAKES that begin with the keyword's."""
        key = name_key(keyword)
        is_vague = _letters(key) < _MIN_BEGINNING or len(keys) == MAX_NAMESAKES
        if is_vague or self._ends_many_names(key):
            return []
        begun = [
            each
            for each in self._store.aliases(name for name in keys if name != key)
            if len(key) in key_with_boundaries(each.label).ends
        ]
        if _count_names(begun) > _MAX_SHARING_NAMES:
            return []
        is_phrase = has_han(key) or len(keyword.split()) > 1
        if is_phrase and _letters(key) >= _MIN_TITLE_BEGINNING:
            return begun
        return [each for each in begun if 3 * len(key) >= len(name_key(each.label))]

    def _ending_with(self, key: str) -> list[Alias]:
        """国家博物馆 for 中国国家博物馆, and 国家体育场 for 鸟巢（国家体育场）."""
        if _letters(key) < _MIN_ENDING:
            return []
        keys = self._store.search_keys("", key, 2) or self._store.search_keys("", f"({key})", 2)
        if len(keys) != 1 or not len(key) < len(keys[0]) <= 2 * len(key):
            return []
        return [
            each
            for each in self._store.aliases(keys)
            if keys[0].rindex(key) in key_with_boundaries(each.label).starts
        ]

    def _ends_many_names(self, key: str) -> bool:
        return len(self._store.search_keys("", key, _MAX_SHARING_NAMES + 1)) > _MAX_SHARING_NAMES


def _letters(key: str) -> int:
    """A length that means alike in any script: a Han character tells about three letters' worth."""
    return len(key) + 2 * sum(map(has_han, key))


def _holds_words(label: str, key: str) -> bool:
    whole, starts, ends = key_with_boundaries(label)
    return any(whole.startswith(key, start) and start + len(key) in ends for start in starts)


def _nearness(label: str, key: str) -> float:
    return SequenceMatcher(a=name_key(label), b=key).ratio()


def _count_names(aliases: list[Alias]) -> int:
    return len({name_key(each.label) for each in aliases})


def _rank_nodes(aliases: list[Alias]) -> list[Node]:
    nodes = {each.node for each in aliases}
    return sorted(nodes, key=lambda node: (-node.degree, isinstance(node.id, str), node.id))[
        :MAX_NAMESAKES
    ]


# --- Typos

_MIN_HAN_CHARACTERS = 4
_MIN_LETTERS = 6
# A wrong letter turns one short name into another: Ireland, Iceland.
_MIN_LETTERS_FOR_A_WRONG_ONE = 8

# What tells siblings apart: Apollo 11, Henry VII, Vitamin C, John F. Lindsay, 第四中学.
_NUMBERING = re.compile(r"\d+|[零一二三四五六七八九十]+|(?<![a-z'])(?:[ivx]+|[a-z])(?![a-z])")
# jieba lists rarer strings too, but many of those are themselves misspellings.
_MIN_WORD_COUNT = 20
_LONGEST_WORD = 4


def _is_typo(keyword: str, label: str) -> bool:
    """One wrong, missing, extra or swapped character, where that is unlikely to be meant."""
    typed, name = name_key(keyword), name_key(label)
    place, edit = _find_edit(typed, name)
    if edit is None or _NUMBERING.findall(normalize(keyword)) != _NUMBERING.findall(
        normalize(label)
    ):
        return False
    if not has_han(name):
        return len(name) >= (_MIN_LETTERS_FOR_A_WRONG_ONE if edit == "wrong" else _MIN_LETTERS)
    if min(len(typed), len(name)) < _MIN_HAN_CHARACTERS:
        return False
    # 南京动物园 and 北京植物园 are each one character from 北京动物园, but it makes a real word.
    return edit in ("missing", "swapped") or not _makes_a_new_word(typed, place, name)


def _common_prefix_length(left: str, right: str) -> int:
    """How many characters two texts begin with alike."""
    differences = (place for place, (a, b) in enumerate(zip(left, right, strict=False)) if a != b)
    return next(differences, min(len(left), len(right)))


def _find_edit(typed: str, name: str) -> tuple[int, str | None]:
    place = _common_prefix_length(typed, name)
    return place, _edit(typed[place:], name[place:])


def _edit(typed: str, name: str) -> str | None:
    """The one edit between two texts that differ in their first character, if one is enough."""
    if typed == name:
        return None
    if typed == name[1:]:
        return "missing"
    if typed[1:] == name:
        return "extra"
    if typed[1:] == name[1:]:
        return "wrong"
    return "swapped" if typed == name[1::-1] + name[2:] else None


def _makes_a_new_word(typed: str, place: int, name: str) -> bool:
    covering = (
        typed[start:end]
        for start in range(max(0, place + 1 - _LONGEST_WORD), place + 1)
        for end in range(place + 1, start + _LONGEST_WORD + 1)
    )
    return any(word not in name and word in _chinese_words() for word in covering)


@cache
def _chinese_words() -> frozenset[str]:
    # Reading jieba's dictionary takes a fraction of the time that starting jieba does.
    path = Path(str(distribution("jieba").locate_file("jieba/dict.txt")))
    with path.open(encoding="utf-8") as file:
        return frozenset(
            word
            for word, count, _ in map(str.split, file)
            if len(word) > 1 and int(count) >= _MIN_WORD_COUNT
        )


# --- Stop words, which name a kind of thing or nothing, and so cannot stand for one entity

# Model-written. The linker also judges by the graph, but a small graph gives too little evidence.
_ENGLISH_STOP_WORDS = """
a about after all an and any are as at be before between but by can could did do does for from had
has have he hello her here hi his how i if in into is it its many me more most much my new no not of
old on one or other our over please she should so some tell than thank thanks that the their them
then there these they this those to under was we were what when where which who whose why will with
would yes you your
big central east first good grand great high little national north royal saint south west
abstract album analysis article author book bridge building castle cathedral centre center church
city college company country department figure film garden hall history hotel house institute
introduction island journal lake library mount mountain movie museum novel palace paper park people
person place report research review river road school song square station street study table temple
time tower town university world year
"""
_CHINESE_STOP_WORDS = """
一个 一下 为什么 什么 今天 你们 你好 可以 哪个 哪里 多少 如何 怎么 怎么样 我们 明天 没有 知道 谢谢
这个 这里 那个 那里 喜欢 推荐 附近 周边 时间 地址 电话 门票 开放 中国 中华 国家 国际 世界 人民
中心 书店 公司 公园 剧场 剧院 动物园 医院 博物 博物院 博物馆 历史 商场 图书馆 地方 城市 大学 大厦
学校 学院 寺庙 小说 广场 故居 教堂 文化 文章 旅游 明星 景区 景点 森林 植物园 歌曲 游乐园 电影
纪念馆 美术馆 美食 胡同 艺术 论文 车站 遗址 酒店 音乐 风景区 餐厅 饭店
"""
_STOP_WORDS = frozenset(_ENGLISH_STOP_WORDS.split() + _CHINESE_STOP_WORDS.split())


def content_words(text: str) -> list[str]:
    """The words of a text that are not stop words. A run of Han characters is one word."""
    return [word for word in re.findall(r"\w+", normalize(text)) if word not in _STOP_WORDS]
