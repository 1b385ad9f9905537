"""BLEU, Distinct and Knowledge R/P/F1 as PLATO's evaluation defines them."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from math import log, sqrt
from statistics import fmean

from dialogue_kit.metrics.ngrams import Tokens, brevity_penalty, clipped_matches, ngrams
from dialogue_kit.segmentation import HAN

_SET_APART = re.compile(f"[{HAN}{re.escape(string.punctuation)}]")
_REJOINED = ((" - ", "-"), (" ' ", "'"), (" n't", "n't"), (" do not", " don't"))


def plato_tokens(text: str) -> list[str]:
    """Uncased BERT words, with hyphens and contractions rejoined. No text is one empty token."""
    text = "".join(map(_spaced, unicodedata.normalize("NFD", text.lower())))
    text = " ".join(text.split())
    for apart, together in _REJOINED:
        text = text.replace(apart, together)
    return text.split(" ")


def plato_scores(hypotheses: Sequence[Tokens], references: Sequence[Tokens]) -> dict[str, float]:
    """The mean of sentence BLEU-1 and BLEU-2, and inter-distinct 1 and 2."""
    bleu = [sentence_bleu(*pair) for pair in zip(hypotheses, references, strict=True)]
    return {
        "bleu1": fmean(bleu1 for bleu1, _ in bleu),
        "bleu2": fmean(bleu2 for _, bleu2 in bleu),
        "dist1": _inter_distinct(hypotheses, 1),
        "dist2": _inter_distinct(hypotheses, 2),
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
    hypotheses: Sequence[str], knowledge: Sequence[Sequence[str]], stop_words: Iterable[str]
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


def _spaced(character: str) -> str:
    category = unicodedata.category(character)
    if category in ("Mn", "Cc", "Cf") and not character.isspace():
        return ""
    if category.startswith("P") or _SET_APART.match(character):
        return f" {character} "
    return character


def _inter_distinct(hypotheses: Sequence[Tokens], order: int) -> float:
    counts = Counter(gram for tokens in hypotheses for gram in ngrams(tokens, order))
    return (len(counts) + 1e-12) / (counts.total() + 1e-5)
