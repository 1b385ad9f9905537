"""How closely a submission's words agree with the references', by cutting those again.

    python benchmarks/segmentation.py --duconv FILE --durecdial FILE --persona FILE

The files may be test samples or whole dialogues. It prints JSON.
"""

import argparse
import json
from itertools import accumulate, pairwise
from pathlib import Path

from dialogue_kit.files import sha256
from dialogue_kit.metrics import score
from dialogue_kit.prediction import read_samples
from dialogue_kit.text import UNIT, segment, unsegment
from ernie_gen_rec.submission.contest import SUBTASKS
from ernie_gen_rec.submission.words import cut_into_words


def word_spans(line: str) -> set[tuple[int, int]]:
    return set(pairwise(accumulate(map(len, line.split()), initial=0)))


def agreement(lines: list[str], references: list[str]) -> dict[str, float]:
    """A word agrees if both of its ends do. BLEU is the most that a perfect reply could score."""
    pairs = [(word_spans(a), word_spans(b)) for a, b in zip(lines, references, strict=True)]
    scores = score(lines, references, "lic")
    assert scores["f1"] == 1, "cutting into words changed a character"
    return {
        "word_f1": sum(2 * len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs),
        "exact_lines": sum(a == b for a, b in pairs) / len(pairs),
        "bleu1": scores["bleu1"],
        "bleu2": scores["bleu2"],
    }


def measure(subtask: str, path: Path) -> dict[str, object]:
    samples = [sample for sample in read_samples(path) if sample.reference]
    references = [sample.reference.text for sample in samples]
    # As a model writes them.
    replies = list(map(unsegment, references))
    cuts = {
        "characters": [" ".join(UNIT.findall(reply)) for reply in replies],
        "jieba": [" ".join(segment(reply)) for reply in replies],
        "ours": [cut_into_words(*pair, subtask) for pair in zip(replies, samples, strict=True)],
    }
    return {
        "file": path.name,
        "sha256": sha256(path),
        "references": len(references),
        **{name: agreement(lines, references) for name, lines in cuts.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for subtask in SUBTASKS:
        parser.add_argument(f"--{subtask}", type=Path, required=True, metavar="FILE")
    files = vars(parser.parse_args())
    print(json.dumps({subtask: measure(subtask, files[subtask]) for subtask in SUBTASKS}, indent=2))


if __name__ == "__main__":
    main()
