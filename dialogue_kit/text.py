"""Folding text for comparison, and splitting Chinese into words or joining it again."""

import re
import unicodedata
import warnings
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from typing import Any

from dialogue_kit.errors import InputError

MAX_UTTERANCE_CHARACTERS = 2000

# Scripts and marks that are written without spaces. Full-width digits are not among them.
_WIDE = "\u2e80-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uff0f\uff1a-\uffef\U00020000-\U0003134f"
_NARROW_RUN = re.compile(f"[^{_WIDE}]+")
_NARROW_GAP = re.compile(f" (?<=[^{_WIDE}] )[^{_WIDE}]")
_LETTER = rf"[^\W\d_{_WIDE}]"
_WORD = re.compile(rf"{_LETTER}\.?{_LETTER}")
_SPACE_AT_PUNCTUATION = re.compile(r" (?=[,.!?:;%)\]])|(?<=[(\[]) ")
# A segmenter parts marks from letters and digits, but for a decimal point.
_SEGMENT = re.compile(r"[^\W_]+(?:\.\d[^\W_]*)*|[\W_]+")
_SPACE_AT_MARK = re.compile(r"(?<![^\W_]) | (?![^\W_])")
# DuRecDial's segmenter also cuts 20 out of a short number: `20 18`, `1 20`, `1985-20 05`.
# The day of a date, and a group of a longer number, are left alone.
_CUT_NUMBER = re.compile(r"(?<!\d)(?:(?<!\d\W)|(?<=\d{4}-))(?:20 \d\d?|\d 20(?: \d)?)(?! ?\d|:\d)")

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"

# A run of letters and digits, or any other character alone.
UNIT = re.compile(rf"[^\W_{HAN}]+|\S")

_SPACE_IN_HAN = re.compile(rf"(?<=[{HAN}\d]) +(?=[{HAN}])")
_SPACED_MARK = re.compile(r" [^\w\s]|[^\w\s] ")
_PHRASE_WORDS = 3
_HAN = re.compile(f"[{HAN}]")
_NOT_HAN = re.compile(f"[^{HAN}]")
_GAP = re.compile(rf"[{HAN}](\s*)(?=[{HAN}])")
# A segmenter puts a space in about half of the gaps, and a writer in almost none.
_MIN_SPACED_SHARE = 0.2
# Only a segmenter parts a closing mark, of either width, from the Chinese before it.
_PARTED_MARK = re.compile(f" [，。、！？《》]|[{HAN}] [,.!?;]")


def fold(text: str) -> str:
    """The text in one width and letter case, for comparing."""
    return unicodedata.normalize("NFKC", text).casefold()


def without_spaces(text: str) -> str:
    return "".join(text.split())


def without_accents(text: str) -> str:
    """The text in one width, decomposed, and without its combining marks."""
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def unsegment(text: str) -> str:
    """The text as models read it, the same whether or not it was segmented, and at a second call.

    A space goes only where a segmenter could have put it: beside a Chinese character, or beside a
    mark that stands alone (`1982 - 6 - 1`). One between two words or numbers stays.
    """
    parts = text.split()
    spaced = " ".join(parts)
    if not _NARROW_GAP.search(spaced):
        return "".join(parts)
    return _NARROW_RUN.sub(_join_run, spaced)


def restore_spaces(reply: str, sources: Iterable[str]) -> str:
    """The reply, with each source that it copies whole spaced as it was written.

    Tokens lose some spaces, and a model skips others. One text cannot show whether a space beside
    a Chinese character is a writer's or a segmenter's, but the sources together can.
    """
    spellings, by_start = _spellings(tuple(sources))
    letters = without_spaces(reply)
    starts = {letters[at : at + size] for at in range(len(letters)) for size in (1, 2)}
    for place, key in sorted(one for start in starts for one in by_start.get(start, ())):
        if key in letters:
            reply = _respace(reply, spellings[place], spellings)
    return reply


# Every candidate for a reply has the same sources.
@lru_cache(maxsize=64)
def _spellings(sources: tuple[str, ...]) -> tuple[list[str], dict[str, list[tuple[int, str]]]]:
    """The sources' spellings, and each one's place and letters by the first two of those.

    The longest come last, to overrule their parts.
    """
    is_written = is_unsegmented(sources) and not any(map(_PARTED_MARK.search, sources))
    spellings = {" ".join(text.split()) if is_written else unsegment(text) for text in sources}
    by_letters: dict[str, list[str]] = {}
    for spelling in sorted(filter(_NOT_HAN.search, spellings), key=lambda text: (len(text), text)):
        by_letters.setdefault(without_spaces(spelling), []).append(spelling)
    # Of `1 2` and `12`, a reply may have copied either. A goal's topic has only lost its spaces.
    certain = [found[-1] for found in by_letters.values() if len(set(map(unsegment, found))) == 1]
    by_start: dict[str, list[tuple[int, str]]] = {}
    for place, key in enumerate(map(without_spaces, certain)):
        by_start.setdefault(key[:2], []).append((place, key))
    return certain, by_start


def _respace(reply: str, spelling: str, sources: Iterable[str]) -> str:
    def respell(copy: re.Match[str]) -> str:
        word = copy["word"]
        # A number has run into the word before it, unless the two are one name, such as MP3.
        is_apart = word and not any(word + spelling[0] in text for text in sources)
        return f"{word} {spelling}" if is_apart else word + spelling

    value = " ?".join(map(re.escape, UNIT.findall(spelling)))
    before = r"(?<![0-9A-Za-z])" if _is_latin(spelling[0]) else ""
    word = "[A-Za-z]{2,}|" if spelling[0].isdigit() else ""
    after = r"(?![0-9A-Za-z])" if _is_latin(spelling[-1]) else ""
    return re.sub(f"{before}(?P<word>{word}){value}{after}", respell, reply)


def _is_latin(character: str) -> bool:
    return character.isascii() and character.isalnum()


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


def mark_pauses(text: str) -> str:
    """With a comma for each space in typed Chinese, where a space parts phrases and not words."""
    if not _SPACE_IN_HAN.search(text) or _SPACED_MARK.search(text):
        return text
    runs = (run for run in text.split() if len(run) > _PHRASE_WORDS and has_han(run))
    is_typed = any(len(segment(run)) >= _PHRASE_WORDS for run in runs)
    return _SPACE_IN_HAN.sub("，", text) if is_typed else text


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
        with tokenizer.get_dict_file() as file:
            fields = file.read().decode().split()
    # Each word with its count, and each beginning of one with 0, faster than `gen_pfdict` does it.
    words: Collection[str] = fields[::3]
    counts = list(map(int, fields[1::3]))
    tokenizer.FREQ = known = dict(zip(words, counts, strict=True))
    while words := {start for word in words if (start := word[:-1]) and start not in known}:
        known.update(dict.fromkeys(words, 0))
    tokenizer.total, tokenizer.initialized = sum(counts), True
    return tokenizer


def tag_words(text: str) -> list[tuple[str, str]]:
    """Each word with its part of speech. Together they spell the text."""
    tags = _tags()
    # Guessing the parts of speech of unknown words takes seconds for a line of rare characters.
    return [
        (word, tags.get(word, "eng" if word.isascii() and word.isalnum() else "x"))
        for word in jieba_tokenizer().cut(text, HMM=False)
    ]


@cache
def _tags() -> dict[str, str]:
    """The dictionary's parts of speech, which `jieba.posseg` takes far longer to load."""
    with jieba_tokenizer().get_dict_file() as file:
        fields = file.read().decode().split()
    return dict(zip(fields[::3], fields[2::3], strict=True))


def _join_run(match: re.Match[str]) -> str:
    run = match[0].strip()
    if " " not in run:
        return run
    if _WORD.search(run):
        return _SPACE_AT_PUNCTUATION.sub("", run)
    if not all(map(_SEGMENT.fullmatch, run.split())):
        return run
    joined = _SPACE_AT_MARK.sub("", run)
    if joined == match[0]:
        return joined
    return _CUT_NUMBER.sub(lambda number: without_spaces(number[0]), joined)
