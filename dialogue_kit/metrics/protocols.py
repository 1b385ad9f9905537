"""Named ways to score replies against references, each signed with how it was computed."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from dialogue_kit import __version__
from dialogue_kit.errors import InputError
from dialogue_kit.metrics.baidu import baidu_scores, baidu_words
from dialogue_kit.metrics.f1 import characters, overlap_counts, pooled_f1
from dialogue_kit.metrics.plato import plato_scores, plato_tokens
from dialogue_kit.segmentation import is_unsegmented, segment

PROTOCOLS = ("lic", "lin2021", "plato")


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
    return {
        "f1": pooled_f1(overlap_counts(hypotheses, references)),
        **ngram_scores(
            [split_hypothesis(_canonical(text)) for text in hypotheses],
            [split_reference(_canonical(text)) for text in references],
        ),
        "signature": f"protocol:{protocol}|f1:char|bleu:{bleu}|hyp:{hypothesis_unit}"
        f"|ref:{reference_unit}|empty:miss|version:{__version__}",
    }


def _canonical(text: str) -> str:
    """Texts that look alike score alike, however an editor encodes accents and spaces."""
    return re.sub(r"\s", " ", unicodedata.normalize("NFC", text))


def _tokenizer(protocol: str, lines: Sequence[str]) -> tuple[str, Callable[[str], list[str]]]:
    """How to split one side for BLEU and DIST, and the name of that in the signature."""
    if protocol == "lin2021":
        return "char", characters
    if protocol == "plato":
        return "uncased", plato_tokens
    return ("jieba", segment) if is_unsegmented(lines) else ("space", baidu_words)
