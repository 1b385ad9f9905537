"""Reading text by line, and writing files whole or not at all."""

import codecs
import hashlib
import io
import json
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from dialogue_kit.errors import InputError

MAX_LINE_CHARACTERS = 4_000_000

_BLOCK_BYTES = 1 << 16
# The last is never read. It is there so that Western text is not taken for GBK.
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
# How garbled a reading as GBK may look, by charset-normalizer's measure.
_MAX_CHAOS = 0.12
# From the first word that is not ASCII, to where no UTF-8 character is cut.
_SAMPLE = re.compile(rb"(?s)[A-Za-z]{0,20}[\x80-\xff].{0,1000}[\x80-\xbf]{0,3}")
# A lone surrogate, which no sound text decodes to.
_DAMAGE = "\udcff"
codecs.register_error("mark_damage", lambda error: (_DAMAGE, error.end))  # type: ignore[attr-defined]


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line of a UTF-8, GBK or UTF-16 file with its number, without its line ending."""
    with path.open("rb") as file:
        for number, line in enumerate(_split_lines(_decode(file)), 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{path}:{number}: line is over {MAX_LINE_CHARACTERS:,} characters"
                )
            if _DAMAGE in line:
                raise InputError(
                    f"{path}:{number}: not UTF-8, GBK or UTF-16 throughout; save the file as UTF-8"
                )
            yield number, line.removeprefix("\ufeff") if number == 1 else line


def _decode(file: BinaryIO) -> Iterator[str]:
    """The text in blocks. The file is read once, so that it may be a pipe."""
    blocks = iter(lambda: file.read(_BLOCK_BYTES), b"")
    for block in blocks:
        if block.isascii():
            yield block.decode()
            continue
        block += next(blocks, b"")
        sample = next(_SAMPLE.finditer(block))
        decoder = codecs.getincrementaldecoder(_find_encoding(sample[0]))("mark_damage")
        yield block[: sample.start()].decode() + decoder.decode(block[sample.start() :])
        yield from map(decoder.decode, blocks)
        yield decoder.decode(b"", final=True)


def _find_encoding(sample: bytes) -> str:
    """The encoding of the sample's sound beginning: it may be damaged, or end in mid-character."""
    from charset_normalizer import from_bytes

    for end in range(len(sample), 0, -1):
        # With a threshold, valid UTF-8 that looks odd would be passed over.
        matches = from_bytes(
            sample[:end], threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        )
        chaos = {match.encoding: match.chaos for match in matches}
        for encoding in ("utf_8", "utf_16"):
            if encoding in chaos:
                return encoding
        if "gb18030" in chaos:
            # Other encodings and damaged UTF-8 can pass for GBK, but look garbled in it.
            is_sound = chaos["gb18030"] <= min(_MAX_CHAOS, *chaos.values())
            return "gb18030" if is_sound else "utf_8"
    return "utf_8"


def _split_lines(blocks: Iterator[str]) -> Iterator[str]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    rest = ""
    for block in blocks:
        *lines, rest = (rest + newlines.decode(block)).split("\n")
        yield from lines
        if len(rest) > MAX_LINE_CHARACTERS:
            break
    if rest := rest + newlines.decode("", final=True):
        yield rest.removesuffix("\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path}: damaged: {error}") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` only if the block finishes."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: not a regular file")
    # A link stays, and the file that it names is replaced.
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2) + "\n")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
