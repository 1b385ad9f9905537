"""F1, BLEU and DIST under each named protocol, signed with how they were computed.

`lic` and `lin2021` follow the eval.py of Baidu's DuConv and DuRecDial, on words and on characters.
`plato` follows PLATO's evaluation, which also has Knowledge R/P/F1.
"""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from math import exp, log, sqrt
from statistics import fmean
from typing import Any

import numpy as np

from dialogue_kit import __version__
from dialogue_kit.errors import InputError
from dialogue_kit.text import HAN, UNIT, fold, has_han, is_unsegmented, segment

PROTOCOLS = ("lic", "lin2021", "plato")

Tokens = Sequence[str]

# Of the references. A Chinese corpus may answer with many English names and titles.
_MIN_CHINESE_SHARE = 0.1
_SET_APART = re.compile(f"[{HAN}{re.escape(string.punctuation)}]")
_REJOINED = ((" - ", "-"), (" ' ", "'"), (" n't", "n't"), (" do not", " don't"))


def score(hypotheses: Sequence[str], references: Sequence[str], protocol: str) -> dict[str, Any]:
    """f1, bleu1, bleu2, dist1 and dist2 as fractions, and their signature."""
    if protocol not in PROTOCOLS:
        raise InputError(f"unknown protocol {protocol!r}; choose from {', '.join(PROTOCOLS)}")
    if len(hypotheses) != len(references):
        raise InputError(f"{len(hypotheses)} replies for {len(references)} references")
    if not references:
        raise InputError("there are no replies to score")
    hypothesis_unit, split_hypothesis = _tokenizer(protocol, hypotheses)
    reference_unit, split_reference = _tokenizer(protocol, references)
    bleu, ngram_scores = (
        ("sentence-nltk3.4", plato_scores) if protocol == "plato" else ("corpus", baidu_scores)
    )
    unit = f1_unit(protocol, references)
    return {
        "f1": pooled_f1(overlap_counts(hypotheses, references, unit)),
        **ngram_scores(
            (split_hypothesis(_normalize(text)) for text in hypotheses),
            (split_reference(_normalize(text)) for text in references),
        ),
        "signature": f"protocol:{protocol}|f1:{unit}|bleu:{bleu}|hyp:{hypothesis_unit}"
        f"|ref:{reference_unit}|empty:miss|version:{__version__}",
    }


def _normalize(text: str) -> str:
    """Texts that look alike score alike, however an editor encodes accents and spaces."""
    return re.sub(r"\s", " ", unicodedata.normalize("NFC", text))


def _tokenizer(protocol: str, lines: Sequence[str]) -> tuple[str, Callable[[str], list[str]]]:
    """How to split one side for BLEU and DIST, and the name of that in the signature."""
    if protocol == "lin2021":
        return "char", characters
    if protocol == "plato":
        return "uncased", plato_tokens
    return ("jieba", segment) if is_unsegmented(lines) else ("space", baidu_words)


def characters(text: str) -> list[str]:
    return list("".join(unicodedata.normalize("NFC", text).split()))


def words(text: str) -> list[str]:
    """Words, numbers and Chinese characters, in one case and without punctuation."""
    return [unit for unit in UNIT.findall(fold(text)) if unit.isalnum()]


def is_chinese(references: Sequence[str]) -> bool:
    return sum(map(has_han, references)) >= _MIN_CHINESE_SHARE * len(references)


def f1_unit(protocol: str, references: Sequence[str]) -> str:
    """Any two English sentences share most of their letters. Only `lic` counts those."""
    return "char" if protocol == "lic" or is_chinese(references) else "word"


def character_f1(a: str, b: str) -> float:
    """F1 between the characters of two texts, ignoring spaces. Two empty texts score 0."""
    matched, total = _overlap(characters(a), characters(b))
    return matched / max(total, 1)


def overlap_counts(hypotheses: Iterable[str], references: Iterable[str], unit: str) -> np.ndarray:
    """[pairs, 2]: the units of each pair, both sides together, that match, and in all."""
    split = words if unit == "word" else characters
    counts = (_overlap(*map(split, pair)) for pair in zip(hypotheses, references, strict=True))
    return np.fromiter(counts, (np.int64, 2))


def pooled_f1(counts: np.ndarray) -> float:
    """Micro-averaged F1 from `overlap_counts`."""
    matched, total = counts.sum(axis=0)
    return float(matched / max(total, 1))


def _overlap(a: Tokens, b: Tokens) -> tuple[int, int]:
    return 2 * clipped_matches(a, b), len(a) + len(b)


def ngrams(tokens: Tokens, order: int) -> Iterator[tuple[str, ...]]:
    return zip(*(tokens[offset:] for offset in range(order)), strict=False)


def clipped_matches(hypothesis: Iterable[Hashable], reference: Iterable[Hashable]) -> int:
    return (Counter(hypothesis) & Counter(reference)).total()


def brevity_penalty(hypothesis_length: int, reference_length: int) -> float:
    if not hypothesis_length:
        return 0.0
    return exp(min(0.0, 1 - reference_length / hypothesis_length))


def baidu_words(text: str) -> list[str]:
    """Split on single spaces: as in the script, a run of spaces gives empty words."""
    text = text.strip()
    return text.split(" ") if text else []


def baidu_scores(hypotheses: Iterable[Tokens], references: Iterable[Tokens]) -> dict[str, float]:
    """Corpus-level, unsmoothed BLEU-1 and BLEU-2, and DIST-1 and DIST-2."""
    produced: dict[int, Counter[str]] = {1: Counter(), 2: Counter()}
    matches, reference_length = dict.fromkeys(produced, 0), 0
    for hypothesis, reference in zip(hypotheses, references, strict=True):
        reference_length += len(reference)
        for order, seen in produced.items():
            grams = list(_joined_ngrams(hypothesis, order))
            seen.update(grams)
            matches[order] += clipped_matches(grams, _joined_ngrams(reference, order))
    precision, distinct = {}, {}
    for order, seen in produced.items():
        total = max(seen.total(), 1)
        precision[order], distinct[order] = matches[order] / total, len(seen) / total
    penalty = brevity_penalty(produced[1].total(), reference_length)
    return {
        "bleu1": penalty * precision[1],
        "bleu2": penalty * sqrt(precision[1] * precision[2]),
        "dist1": distinct[1],
        "dist2": distinct[2],
    }


def _joined_ngrams(tokens: Tokens, order: int) -> Iterator[str]:
    # The script uses no separator, so "ab c" is the same bigram as "a bc".
    return map("".join, ngrams(tokens, order))


def plato_tokens(text: str) -> list[str]:
    """Uncased BERT words, with hyphens and contractions rejoined. No text is one empty token."""
    text = "".join(map(_pad_punctuation, unicodedata.normalize("NFD", text.lower())))
    text = " ".join(text.split())
    for apart, together in _REJOINED:
        text = text.replace(apart, together)
    return text.split(" ")


def plato_scores(hypotheses: Iterable[Tokens], references: Iterable[Tokens]) -> dict[str, float]:
    """The mean of sentence BLEU-1 and BLEU-2, and inter-distinct 1 and 2."""
    produced: dict[int, Counter[tuple[str, ...]]] = {1: Counter(), 2: Counter()}
    bleu = []
    for hypothesis, reference in zip(hypotheses, references, strict=True):
        bleu.append(sentence_bleu(hypothesis, reference))
        for order, seen in produced.items():
            seen.update(ngrams(hypothesis, order))
    return {
        "bleu1": fmean(bleu1 for bleu1, _ in bleu),
        "bleu2": fmean(bleu2 for _, bleu2 in bleu),
        "dist1": _inter_distinct(produced[1]),
        "dist2": _inter_distinct(produced[2]),
    }


def sentence_bleu(hypothesis: Tokens, reference: Tokens) -> tuple[float, float]:
    """BLEU-1 and BLEU-2 under nltk 3.4's smoothing method 7, which can exceed 1."""
    length = len(hypothesis)
    matches = [clipped_matches(ngrams(hypothesis, n), ngrams(reference, n)) for n in (1, 2, 3)]
    # nltk divides by log(1) on a one-token reply, and PLATO scores the exception as 0.
    if length < 2 or not matches[0]:
        return 0.0, 0.0
    unigram, bigram, trigram = (
        count / (length - index) if count else 1 / (index + 5 / log(length))
        for index, count in enumerate(matches)
    )
    smooth_unigram = (2 * unigram + 1 + bigram) / 3
    smooth_bigram = (smooth_unigram + bigram + trigram) / 3
    penalty = brevity_penalty(length, len(reference))
    return penalty * smooth_unigram, penalty * sqrt(smooth_unigram * smooth_bigram)


def plato_knowledge(
    hypotheses: Sequence[str], knowledge: Iterable[Sequence[str]], stop_words: Iterable[str]
) -> dict[str, float]:
    """Mean recall, precision and F1 between each reply's set of words and its knowledge's.

    knowledge: the sentences given for each reply. Words are split on spaces and keep their case.
    """
    ignored = set(stop_words)
    sums = {"recall": 0.0, "precision": 0.0, "f1": 0.0}
    for hypothesis, sentences in zip(hypotheses, knowledge, strict=True):
        said = set(hypothesis.split()) - ignored
        known = set(" ".join(sentences).split()) - ignored
        if shared := len(said & known):
            sums["recall"] += shared / len(known)
            sums["precision"] += shared / len(said)
            sums["f1"] += 2 * shared / (len(known) + len(said))
    return {name: total / max(len(hypotheses), 1) for name, total in sums.items()}


@lru_cache(maxsize=8192)
def _pad_punctuation(character: str) -> str:
    category = unicodedata.category(character)
    if category in ("Mn", "Cc", "Cf") and not character.isspace():
        return ""
    if category.startswith("P") or _SET_APART.match(character):
        return f" {character} "
    return character


def _inter_distinct(counts: Counter[tuple[str, ...]]) -> float:
    return (len(counts) + 1e-12) / (counts.total() + 1e-5)
