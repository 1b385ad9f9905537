"""Files of replies and of references: a text a line, or `reply<TAB>reference`."""

from collections.abc import Sequence
from pathlib import Path

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.corpora.goals import split_marker
from dialogue_kit.corpora.text_formats import JSON_RECORD, OPENING_LINES, is_text_corpus
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines
from dialogue_kit.metrics.protocols import f1_unit, overlap_counts, pooled_f1
from dialogue_kit.records import Sample
from dialogue_kit.spool import SpooledSamples

# Other systems write the references back as they tokenised them, so not quite as they were.
_MIN_REFERENCE_F1 = 0.8
_REPLY_HEADINGS = {"reply", "replies", "hypothesis", "hyp", "prediction", "output"}
_REFERENCE_HEADINGS = {"reference", "references", "ref", "gold", "target", "label"}


def read_pairs(
    hypotheses: Path, references: Path | None
) -> tuple[list[str], list[str], Sequence[Sample]]:
    """Replies, their references, and the samples if `references` is a corpus.

    With no `references`, they are the second column of `hypotheses`.
    """
    lines = _lines(hypotheses)
    if _is_corpus(lines):
        raise InputError(
            f"{hypotheses} holds JSON or a corpus; give the replies first, as text, one a line"
        )
    reference_lines = _lines(references) if references else lines
    if references and _is_corpus(reference_lines):
        samples = SpooledSamples(read_dialogues(references))
        texts = _reference_texts(samples)
        return _parse_replies(lines, texts, hypotheses, references), texts, samples
    return *_parse_texts(lines, reference_lines, hypotheses, references), []


def read_replies(path: Path, samples: Sequence[Sample], corpus: Path) -> list[str]:
    """A reply to each of the samples of `corpus`."""
    return _parse_replies(_lines(path), _reference_texts(samples), path, corpus)


def _lines(path: Path) -> list[str]:
    return [line for _, line in read_lines(path)]


def _reference_texts(samples: Sequence[Sample]) -> list[str]:
    return [sample.reference.text if sample.reference else "" for sample in samples]


def _is_corpus(lines: list[str]) -> bool:
    """Judged loosely, so that a damaged corpus is reported and not scored as text."""
    filled = [line for line in lines if line.strip()]
    after_title = filled[min(len(filled) // 2, OPENING_LINES) :]
    is_titled_json = len(after_title) > 1 and all(map(JSON_RECORD.match, after_title))
    return bool(JSON_RECORD.match("".join(filled))) or is_titled_json or is_text_corpus(lines)


def _parse_texts(
    lines: list[str], reference_lines: list[str], hypotheses: Path, references: Path | None
) -> tuple[list[str], list[str]]:
    """Replies, and references that are not a corpus."""
    if lines == reference_lines and _has_columns(lines):
        return _split_columns(lines, hypotheses)
    if references is None:
        raise InputError(f"{hypotheses} is not reply<TAB>reference, so give the REFERENCES too")
    if _has_columns(reference_lines):
        raise InputError(
            f"{references} has columns. If they are reply<TAB>reference, score it alone. If it is"
            " in PLATO's form, add a header line that names them, such as history<TAB>reply"
        )
    # A blank line is no reference. Replies that are spaced alike have a blank line there too.
    reference_lines = _trim_blank_lines(reference_lines, 0)
    lines = _trim_blank_lines(lines, len(reference_lines))
    if len(lines) == len(reference_lines):
        pairs = list(zip(lines, reference_lines, strict=True))
        for number, (reply, reference) in enumerate(pairs, 1):
            if reply.strip() and not reference.strip():
                raise InputError(f"{references}:{number}: blank, but that line has a reply")
        lines = [reply for reply, reference in pairs if reference.strip()]
    texts = [_strip_marker(line) for line in reference_lines if line.strip()]
    return _parse_replies(lines, texts, hypotheses, references), texts


def _parse_replies(lines: list[str], texts: list[str], path: Path, references: Path) -> list[str]:
    """texts: the references, which are empty where a corpus has none."""
    if _has_columns(lines):
        replies, quoted = _split_columns(lines, path)
    else:
        replies, quoted = list(map(_strip_marker, _drop_spacing(lines, len(texts)))), []
    if len(replies) != len(texts):
        raise InputError(
            f"{path} has {len(replies)} replies but {references} has {len(texts)} references"
        )
    if quoted:
        agreement = pooled_f1(overlap_counts(quoted, texts, f1_unit("plato", texts)))
        if agreement < _MIN_REFERENCE_F1:
            raise InputError(
                f"{path} has two columns, but the second is not the references of {references} in"
                " their order; give reply<TAB>reference, or the replies alone"
            )
    return replies


def _has_columns(lines: list[str]) -> bool:
    """A tab in a few lines is only a space. One that opens a line may follow an empty reply."""
    filled = [line.rstrip() for line in lines if line.strip()]
    return 2 * sum("\t" in line for line in filled) > len(filled)


def _split_columns(lines: list[str], path: Path) -> tuple[list[str], list[str]]:
    rows = {
        number: line.rstrip().split("\t") for number, line in enumerate(lines, 1) if line.strip()
    }
    rows = _pick_columns(rows, path)
    if damaged := [number for number, row in rows.items() if len(row) != 2]:
        raise InputError(f"{path}:{damaged[0]}: expected a reply, one tab and its reference")
    cells = [cell for row in rows.values() for cell in row]
    # Quotes are text, unless an export has put them around every cell.
    if all(cell.startswith('"') and cell.endswith('"') for cell in cells):
        cells = [cell[1:-1].replace('""', '"') for cell in cells]
    cells = list(map(_strip_marker, cells))
    if cells[0].lower() in _REFERENCE_HEADINGS:
        return cells[3::2], cells[2::2]
    start = 2 if cells[1].lower() in _REFERENCE_HEADINGS else 0
    return cells[start::2], cells[start + 1 :: 2]


def _pick_columns(rows: dict[int, list[str]], path: Path) -> dict[int, list[str]]:
    """Of a wider table, the two columns that its header names."""
    header = [cell.strip('" ').lower() for cell in next(iter(rows.values()))]
    replies = [at for at, cell in enumerate(header) if cell in _REPLY_HEADINGS]
    references = [at for at, cell in enumerate(header) if cell in _REFERENCE_HEADINGS]
    if len(header) <= 2 or not len(replies) == len(references) == 1:
        return rows
    if damaged := [number for number, row in rows.items() if len(row) > len(header)]:
        raise InputError(f"{path}:{damaged[0]}: more cells than there are headings")
    padded = {number: row + [""] * len(header) for number, row in rows.items()}
    return {number: [row[replies[0]], row[references[0]]] for number, row in padded.items()}


def _drop_spacing(lines: list[str], count: int) -> list[str]:
    """Blank lines are empty replies, unless there are `count` replies only without them."""
    lines = _trim_blank_lines(lines, count)
    filled = [line for line in lines if line.strip()]
    if len(filled) == count:
        return filled
    is_double_spaced = len(lines) == 2 * count - 1 and not "".join(lines[1::2]).strip()
    return lines[::2] if is_double_spaced else lines


def _trim_blank_lines(lines: list[str], minimum: int) -> list[str]:
    end = len(lines)
    while end > minimum and not lines[end - 1].strip():
        end -= 1
    return lines[:end]


def _strip_marker(line: str) -> str:
    try:
        return split_marker(line.strip(), "the line")[1]
    except InputError:
        # A marker alone is a fault in a corpus, but here it is an empty reply.
        return ""
