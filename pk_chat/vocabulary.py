"""PK-Chat's vocabularies: its own from scratch, a BERT's WordPiece, or PLATO's SentencePiece."""

import base64
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json, read_lines, write_json
from dialogue_kit.segmentation import HAN, segment
from dialogue_kit.text import unsegment
from dialogue_kit.vocabulary import Vocabulary

_BARE_WORD = re.compile(rf"(?:^|(?<=[{HAN}\u3000-\u303f\uff00-\uffef]))(?=[A-Za-z])")
_ADDED_SPACE = re.compile(rf"(?<=[{HAN}\u3000-\u303f\uff00-\uffef]) (?=[A-Za-z])")
_NARROW_MARK = re.compile(rf"(?<=[{HAN}])[,?!;]|[,?!;](?=[{HAN}])")
_PLAIN_QUOTES = str.maketrans("“”‘’—", "\"\"''-")


class ScratchVocabulary(Vocabulary):
    """A word is the same token at the start of a fact as in mid-sentence, so it can be copied."""

    def detokenize(self, tokens: Iterable[str], sources: Iterable[str] = ()) -> str:
        return _ADDED_SPACE.sub("", super().detokenize(tokens))

    def _units(self, text: str) -> list[str]:
        return super()._units(_BARE_WORD.sub(" ", text))


class SentencePieceVocabulary(Vocabulary):
    """That of PaddleNLP's UnifiedTransformerTokenizer, in which [PAD] is [UNK]."""

    def __init__(self, tokens: Sequence[str], model: bytes) -> None:
        self.tokens = ["[UNK]", "[CLS]", "[SEP]", *tokens[3:]]
        self.ids = {token: index for index, token in enumerate(self.tokens)}
        self.pad, self.unknown, self.start, self.end = 0, 0, 1, 2
        self.wordpiece = True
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

    def detokenize(self, tokens: Iterable[str], sources: Iterable[str] = ()) -> str:
        text = unsegment("".join(tokens).replace("▁", " ")).strip()
        # Tokenizing narrowed the Chinese marks.
        return _NARROW_MARK.sub(lambda mark: chr(ord(mark[0]) + 0xFEE0), text)


def load_vocabulary(path: Path) -> Vocabulary:
    saved = read_json(path)
    if "sentencepiece" in saved:
        return SentencePieceVocabulary(saved["tokens"], base64.b64decode(saved["sentencepiece"]))
    return (Vocabulary if saved["wordpiece"] else ScratchVocabulary)(**saved)
