"""Cutting a reply into words as the contest's references are cut, which word BLEU depends on.

DuRecDial's references are jieba's words, with names kept whole. DuConv's and persona chat's come
from some other segmenter, which the sample's own input shows at work.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from dialogue_kit.records import Sample
from dialogue_kit.text import is_unsegmented, segment

Words = tuple[str, ...]

# A shorter name turns up by chance inside other words, so it only joins words that jieba cut.
_SHORTEST_NAME = 3
_LONGEST_PHRASE = 6
_ONE_WORD = re.compile(r"[A-Za-z0-9]{2}|\d\.|\.\d")

# The commonest phrases that the other segmenter cuts otherwise than jieba, in the training files.
_JOINED = """
    也是 都是 才是 倒是 也有 都会 就会 还会 还在 就好 还行 挺好 真好 嗯嗯 对啊 对呀 好呀 说说
    很好 很高 很喜欢 很不错 很好看 很厉害 很高兴 很可爱 很开心 很辛苦 很好听 很多人 好多人 一个人
    最喜欢 好喜欢 更喜欢 还不错 还没有 还记得 不知道 不一样 没看过 没问题 要不要 一定要 非常好
    看电影 看完 听说过 告诉你 我自己 这个人 网友们 时光网 有很多 有兴趣 这么说 一起去 前几天
    什么时候 做些什么 和你一样 找工作 小鲜肉 这首歌 出生于 最佳男主角 最佳女主角
"""
_PARTED = """
    看/过 演/过 听/过 长/得 演/得 真/的 的/话 别/的 这/是 要/是 很/差 很/棒 很/帅 很/累 不/想
    有/个 有/部 有/位 那/部 哪/部 我/会 我/家 我/要 我/刚 我/养 我/能 你/家 他/演 再/聊 哈哈/哈
    干/什么 没/什么 不/怎么 值得/一看 前段/时间 中国/香港 汉族/人 男/明星 女/明星 女/演员
    电影/吧 老/电影 喜剧/电影 动画/电影 国产/电影 科幻/电影 恐怖/电影
"""
_HABITS = {each.replace("/", ""): tuple(each.split("/")) for each in (_JOINED + _PARTED).split()}
_QUANTITY = re.compile(r"(\d+[年月日号])+|第\d+届|\d+(\.\d+)?[分岁万亿个]|[ABO]+型血")


def cut_into_words(reply: str, sample: Sample, subtask: str) -> str:
    """The reply's characters, with one space between words. The reference is never read."""
    letters = "".join(reply.split())
    names, prose = _names_and_prose(sample)
    spellings = _name_spellings(names, letters)
    phrases = _phrase_spellings(prose, letters)

    def spelling(text: str) -> Words | None:
        if subtask == "durecdial":
            # It differs from jieba only in names, and in numbers such as `20 18`.
            return spellings.get(text) or (phrases.get(text) if text.isdecimal() else None)
        habit = (text,) if _QUANTITY.fullmatch(text) else _HABITS.get(text)
        return phrases.get(text) or spellings.get(text) or habit

    long_names = [name for name in spellings if len(name) >= _SHORTEST_NAME]
    return " ".join(
        word
        for part in reply.split()
        for text in _parted_at_names(part, long_names)
        for word in spellings.get(text) or _respelled(segment(text), spelling)
    )


def _names_and_prose(sample: Sample) -> tuple[list[str], list[str]]:
    """The input's texts that a reply may quote whole, and those that show how words are cut."""
    background = sample.background
    names = [entity for goal in background.goals for entity in goal.entities]
    names += (fact.subject for fact in background.knowledge)
    values = [fact.object for fact in background.knowledge]
    values += (value for _, value in background.profile)
    prose = [*(turn.text for turn in sample.history), background.situation, *values]
    if is_unsegmented(prose):
        # Its sentences would pass for single words.
        return names, []
    return names + values, prose + [text for fact in background.knowledge for text in fact[:2]]


def _name_spellings(names: Sequence[str], letters: str) -> dict[str, Words]:
    # Goals and subjects drop spaces that the same text has elsewhere, so the finest cut wins.
    spellings = sorted((tuple(name.split()) for name in names), key=len)
    return {name: words for words in spellings if (name := "".join(words)) and name in letters}


def _phrase_spellings(prose: Sequence[str], letters: str) -> dict[str, Words]:
    """The commonest spelling of each run of the input's words that the reply also has."""
    counts: Counter[Words] = Counter()
    for words in map(str.split, prose):
        for start in range(len(words)):
            for end in range(start + 1, min(len(words), start + _LONGEST_PHRASE) + 1):
                if "".join(words[start:end]) not in letters:
                    break
                counts[tuple(words[start:end])] += 1
    return {"".join(words): words for words, _ in reversed(counts.most_common())}


def _parted_at_names(text: str, names: Sequence[str]) -> list[str]:
    """Each name, the longest first, and what lies between them."""
    cuts, taken = {0, len(text)}, [False] * len(text)
    for name in sorted(names, key=len, reverse=True):
        for match in re.finditer(re.escape(name), text):
            start, end = match.span()
            splits_word = any(at and _ONE_WORD.match(text, at - 1) for at in (start, end))
            if not (splits_word or any(taken[start:end])):
                cuts |= {start, end}
                taken[start:end] = [True] * len(name)
    return [text[start:end] for start, end in pairwise(sorted(cuts))]


def _respelled(words: Sequence[str], spelling: Callable[[str], Words | None]) -> Iterator[str]:
    """From the left, the longest run of words that has a known spelling takes it."""
    start = 0
    while start < len(words):
        for end in range(min(len(words), start + _LONGEST_PHRASE), start, -1):
            if known := spelling("".join(words[start:end])):
                break
        yield from known or (words[start],)
        start = end
