"""Reading text by line, and writing files whole or not at all."""

import codecs
import hashlib
import io
import json
import math
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from dialogue_kit.errors import InputError

MAX_LINE_CHARACTERS = 4_000_000

_BLOCK_BYTES = 1 << 16
# In order of preference, where several can read a file.
_ENCODINGS = ["utf_8", "utf_16", "gb18030"]
# As much of a block as ends between two characters, in any of them.
_WHOLE_CHARACTERS = re.compile(rb"(?s)(?:..)*(?=\0?[\n,])")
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
        whole = _WHOLE_CHARACTERS.match(block) if len(block) == 2 * _BLOCK_BYTES else None
        encoding = _find_encoding(whole[0] if whole else block)
        decoder = codecs.getincrementaldecoder(encoding)("mark_damage")
        yield decoder.decode(block)
        yield from map(decoder.decode, blocks)
        yield decoder.decode(b"", final=True)


def _find_encoding(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    # The library's threshold is applied here, as valid UTF-8 is right however odd it looks.
    matches = from_bytes(
        sample, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    sound = (one.encoding for one in matches if one.encoding == "utf_8" or one.chaos < 0.2)
    return min(sound, key=_ENCODINGS.index, default="utf_8")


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


def check_readable(*paths: Path) -> None:
    """Raise the error that reading would. A pipe is not opened, which could end its writer."""
    for path in paths:
        if not path.is_fifo():
            path.open("rb").close()


def check_writable(folder: Path) -> None:
    """Refuse a folder that can be neither written in nor made, and make nothing."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest}: not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest}: Permission denied")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` only if the block finishes."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: not a regular file")
    # A link stays, and the file that it names is replaced.
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(path.parent)
    # A folder, since some writers put temporary files of their own beside their target.
    folder = path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex}.writing")
    with _owning(folder) as lock:
        # The lock is a new file, so it shows the user's usual mode. safetensors ignores that.
        usual_mode = lock.stat().st_mode
        folder.mkdir(mode=0o700)
        partial = folder / path.name
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.chmod(path.stat().st_mode if path.exists() else usual_mode)
        partial.replace(path)


@contextmanager
def _owning(folder: Path) -> Iterator[Path]:
    """Hold a temporary folder's lock, which a kill releases, and remove both afterwards."""
    import fcntl

    lock = folder.with_suffix(".partial")
    with lock.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        try:
            yield lock
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            lock.unlink(missing_ok=True)


def _remove_abandoned(parent: Path) -> None:
    """Remove what this user's killed processes left. A live writer still holds its lock."""
    for folder in parent.glob(f".*.{'[0-9a-f]' * 32}.writing"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.getuid():
                with _owning(folder):
                    pass


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2) + "\n")


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
