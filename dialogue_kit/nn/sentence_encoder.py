"""Sentence vectors from a pretrained multilingual BERT: the mean of its final states."""

from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import paddle
from sentencepiece import SentencePieceProcessor

from dialogue_kit.console import say
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json
from dialogue_kit.hub import find_local, model_file
from dialogue_kit.nn.attention import DenseAttention, RowQueries
from dialogue_kit.nn.checkpoints import StoredEmbedding, load_pretrained
from dialogue_kit.nn.sequence import NO_TURN, Inputs, Mask, pack
from dialogue_kit.nn.transformer import Transformer
from dialogue_kit.recipes import Network

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_PIECES = "sentencepiece.bpe.model"
_MAX_TOKENS = 64
_PASS_TOKENS = 512
_REMEMBERED_TEXTS = 20_000
# XLM-R's ids for its own marks. Any other is SentencePiece's plus one.
_START, _END, _UNKNOWN = 0, 2, 3


class SentenceEncoder:
    def __init__(self, model: str = MODEL) -> None:
        """model: a Hub id or a folder, of a BERT with XLM-R's vocabulary."""
        config = read_json(model_file(model, "config.json"))
        tokenizer = _load_tokenizer(model_file(model, _PIECES))
        weights = model_file(model, "model.safetensors")
        with paddle.LazyGuard():
            self.transformer = Transformer(config, Network(backbone=model), {})
        self.transformer.embeddings["words"] = StoredEmbedding(weights)
        load_pretrained(self.transformer, weights, config["vocab_size"])
        self.tokenizer = tokenizer.result()
        self.transformer.eval()
        self._vectors: OrderedDict[str, np.ndarray] = OrderedDict()

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, width], each of length 1. Recent texts are not encoded again."""
        new = sorted({text for text in texts if text not in self._vectors})
        rows = sorted(((text, self.tokenize(text)) for text in new), key=lambda row: len(row[1]))
        for batch in pack(rows, lambda row: len(row[1]), _PASS_TOKENS):
            vectors = self._run([ids for _, ids in batch])
            self._vectors.update(zip((text for text, _ in batch), vectors, strict=True))
        for text in texts:
            self._vectors.move_to_end(text)
        found = np.array([self._vectors[text] for text in texts])
        while len(self._vectors) > _REMEMBERED_TEXTS:
            self._vectors.popitem(last=False)
        return found

    def tokenize(self, text: str) -> list[int]:
        pieces = self.tokenizer.encode(text)[: _MAX_TOKENS - 2]
        return [_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces), _END]

    @paddle.no_grad()
    def _run(self, rows: Sequence[Sequence[int]]) -> np.ndarray:
        words, places = np.concatenate(rows), [np.arange(len(row)) for row in rows]
        firsts = np.cumsum([0, *map(len, rows)])[:-1]
        # Rows are short and many, so one padded batch beats a block for each on a CPU too.
        attention = DenseAttention(
            [
                RowQueries(_full_mask(len(own)), own, first + own)
                for first, own in zip(firsts, places, strict=True)
            ],
            self.transformer.slopes,
            self.transformer.attention_dropout,
        )
        inputs = Inputs(words=words, positions=np.concatenate(places), types=np.zeros_like(words))
        _, states = self.transformer(
            inputs, lambda _, *tensors: attention(*tensors), np.arange(len(words))
        )
        sums = np.add.reduceat(states.numpy(), firsts)  # [rows, width]
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)


@cache
def find_encoder() -> SentenceEncoder | None:
    """The process's one encoder. If it cannot be had, this says so once and gives None."""
    try:
        return SentenceEncoder()
    except InputError as error:
        say(f"note: with no sentence encoder, questions are matched by their words alone. {error}")
        return None


def expect_encoder() -> None:
    """Begin on the slowest part of loading it, if it has been downloaded."""
    if path := find_local(MODEL, _PIECES):
        _load_tokenizer(path)


@cache
def _load_tokenizer(path: Path) -> Future[SentencePieceProcessor]:
    """In a thread, since SentencePiece lets others run while it builds its index."""
    return ThreadPoolExecutor(1).submit(SentencePieceProcessor, model_file=str(path))


def _full_mask(length: int) -> Mask:
    segments, until = np.zeros(length, "int64"), np.full(length, length)
    return Mask(segments, np.ones((1, 1), bool), until, np.full(length, NO_TURN))
