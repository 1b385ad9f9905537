"""Text to tokens and back, and growing a vocabulary from corpus counts."""

import base64
import copy
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from sentencepiece import SentencePieceProcessor

from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json, read_lines, write_json
from dialogue_kit.text import HAN, restore_spaces, segment, unsegment

SPECIAL_TOKENS = ("[PAD]", "[CLS]", "[SEP]", "[MASK]", "[UNK]")

# A rarer word is spelled out, so that the model learns to copy names letter by letter.
MIN_WORD_COUNT = 50
_LONGEST_PIECE = 30
_PLAIN_UNIT = re.compile(r" ?[A-Za-z]+|.")
_LATIN = "0-9A-Za-z\u00c0-\u024f"
_WORD = re.compile(f"[{_LATIN}]+")
# Before a word's later pieces, and between the letters of other scripts, which are a token each.
_INSIDE_WORD = re.compile(rf"(?:^| )##(?=\S)|(?<=[^\W{_LATIN}]) (?=[^\W{_LATIN}])")
CONTRACTION = re.compile(r"(?<=[A-Za-z]) (['’]) (?=(?:s|t|m|d|re|ve|ll)\b)")
_WORDPIECE_UNIT = re.compile(rf"{_WORD.pattern}|\S")
_BARE_WORD = re.compile(rf"(?:^|(?<=[{HAN}\u3000-\u303f\uff00-\uffef]))(?=[A-Za-z])")
_ADDED_SPACE = re.compile(rf"(?<=[{HAN}\u3000-\u303f\uff00-\uffef]) (?=[A-Za-z])")
_NARROW_MARK = re.compile(rf"(?<=[{HAN}])[,?!;]|[,?!;](?=[{HAN}])")
_PLAIN_QUOTES = str.maketrans("“”‘’—", "\"\"''-")


class Vocabulary:
    """Characters and frequent words, which lose nothing, or a backbone's WordPiece tokens.

    A character outside the vocabulary stays a token of its own, so that a pointer can copy it.
    """

    def __init__(self, tokens: Sequence[str] = SPECIAL_TOKENS, *, wordpiece: bool = False) -> None:
        self.tokens = list(tokens)
        self.wordpiece = wordpiece
        self.ids = {token: index for index, token in enumerate(self.tokens)}
        self.pad, self.start, self.end, self.mask, self.unknown = (
            self.ids[token] for token in SPECIAL_TOKENS
        )
        self.lower_case = wordpiece and "A" not in self.ids

    def __len__(self) -> int:
        return len(self.tokens)

    @classmethod
    def from_wordpiece_file(cls, path: Path) -> "Vocabulary":
        """Read a backbone's vocab.txt: a token a line, with or without a tab and its id."""
        tokens = [line.split("\t")[0] for _, line in read_lines(path)]
        if missing := [token for token in SPECIAL_TOKENS if token not in tokens]:
            raise InputError(f"{path}: the vocabulary lacks {', '.join(missing)}")
        return cls(tokens, wordpiece=True)

    @classmethod
    def load(cls, path: Path) -> "Vocabulary":
        """A run's vocabulary: a backbone's, or else one of this class."""
        saved = read_json(path)
        if "sentencepiece" in saved:
            model = base64.b64decode(saved["sentencepiece"])
            return SentencePieceVocabulary(saved["tokens"], model)
        return (Vocabulary if saved["wordpiece"] else cls)(**saved)

    def save(self, path: Path) -> None:
        write_json(path, {"wordpiece": self.wordpiece, "tokens": self.tokens})

    @property
    def unwritable(self) -> list[int]:
        """Ids that no reply may hold: the bracketed tokens, but for the one that ends it."""
        reserved = re.compile(r"\[\w+\]")
        return [
            i for i, token in enumerate(self.tokens) if reserved.fullmatch(token) and i != self.end
        ]

    def embeddable(self, ids: np.ndarray) -> np.ndarray:
        """Ids with [UNK] for tokens that only the pointer knows, and [PAD] for -1."""
        return np.where(ids < 0, self.pad, np.where(ids < len(self), ids, self.unknown))

    def tokenize(self, text: str) -> list[str]:
        units = self._units(unsegment(text))
        if self.wordpiece:
            return [piece for unit in units for piece in self._wordpieces(unit)]
        return [token for unit in units for token in ((unit,) if unit in self.ids else unit)]

    def detokenize(self, tokens: Iterable[str], sources: Sequence[str] = ()) -> str:
        """Join tokens. A copy from `sources` takes the case and spaces that it has there."""
        text = self._join(tokens)
        if self.lower_case:
            cased = _cased_words(tuple(sources))
            text = _WORD.sub(lambda word: cased.get(word[0], word[0]), text)
        return restore_spaces(text, sources)

    def expanded(self, texts: Iterable[str], *, min_count: int, limit: int) -> Self:
        """This vocabulary, followed by the commonest tokens of `texts` that it lacks."""
        counts: Counter[str] = Counter()
        for text in texts:
            counts.update(self.tokenize(text))
            if not self.wordpiece:
                counts.update(unit for unit in self._units(unsegment(text)) if unit[1:])
        new = [
            token
            for token, count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))
            if token not in self.ids
            and count >= (min_count if self.wordpiece or len(token) == 1 else MIN_WORD_COUNT)
        ]
        grown = copy.copy(self)
        grown.tokens = self.tokens + new[:limit]
        grown.ids = self.ids | {token: index for index, token in enumerate(new[:limit], len(self))}
        return grown

    def _join(self, tokens: Iterable[str]) -> str:
        if self.wordpiece:
            return unsegment(CONTRACTION.sub(r"\1", _INSIDE_WORD.sub("", " ".join(tokens))))
        return "".join(tokens).strip()

    def _units(self, text: str) -> list[str]:
        """The words and single characters that tokens are made from."""
        if self.wordpiece:
            return _WORDPIECE_UNIT.findall(text.lower() if self.lower_case else text)
        return _PLAIN_UNIT.findall(text)

    def _wordpieces(self, word: str) -> Iterator[str]:
        start = 0
        while start < len(word):
            prefix = "##" if start else ""
            end = min(len(word), start + _LONGEST_PIECE)
            while end > start + 1 and prefix + word[start:end] not in self.ids:
                end -= 1
            yield prefix + word[start:end]
            start = end


# Every candidate for a reply has the same sources.
@lru_cache(maxsize=64)
def _cased_words(sources: tuple[str, ...]) -> dict[str, str]:
    return {word.lower(): word for source in sources for word in _WORD.findall(source)}


class SpacedVocabulary(Vocabulary):
    """A word is the same token at the start of a fact as in mid-sentence, so it can be copied."""

    def _join(self, tokens: Iterable[str]) -> str:
        return _ADDED_SPACE.sub("", super()._join(tokens))

    def _units(self, text: str) -> list[str]:
        return super()._units(_BARE_WORD.sub(" ", text))


class SentencePieceVocabulary(Vocabulary):
    """That of PaddleNLP's UnifiedTransformerTokenizer, in which [PAD] is [UNK]."""

    def __init__(self, tokens: Sequence[str], model: bytes) -> None:
        self.tokens = ["[UNK]", "[CLS]", "[SEP]", *tokens[3:]]
        self.ids = {token: index for index, token in enumerate(self.tokens)}
        self.pad, self.unknown, self.start, self.end = 0, 0, 1, 2
        self.wordpiece, self.lower_case = True, False
        self._model = model
        self._processor = SentencePieceProcessor(model_proto=model)

    @classmethod
    def from_files(cls, vocabulary: Path, model: Path) -> "SentencePieceVocabulary":
        """The file gives a token and its id a line, and other names for some ids at its end."""
        tokens: dict[str, str] = {}
        for number, line in read_lines(vocabulary):
            token, _, index = line.partition("\t")
            tokens.setdefault(index or str(number - 1), token)
        try:
            return cls(list(tokens.values()), model.read_bytes())
        except RuntimeError:
            raise InputError(f"{model}: not a SentencePiece model") from None

    def save(self, path: Path) -> None:
        model = base64.b64encode(self._model).decode()
        write_json(path, {"sentencepiece": model, "tokens": self.tokens})

    def tokenize(self, text: str) -> list[str]:
        words = unicodedata.normalize("NFKD", " ".join(segment(unsegment(text))))
        plain = "".join(c for c in words if not unicodedata.combining(c)).translate(_PLAIN_QUOTES)
        return [piece for word in plain.split() for piece in self._processor.EncodeAsPieces(word)]

    def _join(self, tokens: Iterable[str]) -> str:
        text = unsegment("".join(tokens).replace("▁", " ")).strip()
        # Tokenizing narrowed the Chinese marks.
        return _NARROW_MARK.sub(lambda mark: chr(ord(mark[0]) + 0xFEE0), text)


class CopyVocabulary:
    """A vocabulary extended, for one input, by the tokens of that input which it lacks."""

    def __init__(self, base: Vocabulary) -> None:
        self.base = base
        self._extra: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.base) + len(self._extra)

    def encode(self, tokens: Iterable[str]) -> list[int]:
        known = self.base.ids
        return [
            known[token] if token in known else self._extra.setdefault(token, len(self))
            for token in tokens
        ]

    def decode(self, ids: Iterable[int]) -> list[str]:
        size, extra = len(self.base), list(self._extra)
        return [self.base.tokens[index] if index < size else extra[index - size] for index in ids]
