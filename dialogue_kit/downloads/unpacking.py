"""Copying the wanted files out of a zip or tar archive that may be hostile.

Nothing is written under a name that the archive chose: only under one that a rule made.
"""

import gzip
import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Any, NamedTuple

from dialogue_kit.downloads.catalogue import Release, Rule
from dialogue_kit.errors import InputError

MAX_MEMBERS = 100_000
# Text packs about tenfold, and RDF thirtyfold. A bomb packs a thousandfold.
MAX_RATIO = 200
_FREE_BYTES = 2**24
_HEADER_BYTES = 2**17
_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError),
    # The last is zipfile's word for a password or an unknown method.
    *(EOFError, ValueError, RuntimeError),
)


class _Member(NamedTuple):
    name: str
    size: int
    is_regular: bool
    open: Callable[[], Any]


def unpack(archive: Path, release: Release, folder: Path, placed: dict[str, Rule]) -> None:
    """Write the release's files into `folder`, and add each with its rule to `placed`."""
    room = min(release.max_bytes, _FREE_BYTES + MAX_RATIO * archive.stat().st_size)
    total, sources = 0, dict.fromkeys(placed, "a file of another archive")
    try:
        for count, member in enumerate(_members(archive), 1):
            total += member.size
            if total > room:
                raise InputError(f"it unpacks to over {room:,} bytes, which is past the limit")
            if count > MAX_MEMBERS:
                raise InputError(f"it has over {MAX_MEMBERS:,} members")
            # An archive's own name may be all that names the folder: Dialog_train.zip.
            found = release.place(f"{archive.name.partition('.')[0]}/{_safe_name(member.name)}")
            if found is None:
                continue
            name, rule = found
            if not member.is_regular:
                raise InputError(f"{member.name!r} is a link or a device, not a file")
            if name in sources:
                raise InputError(f"both {sources[name]} and {member.name!r} could be {name}")
            placed[name], sources[name] = rule, repr(member.name)
            (folder / name).parent.mkdir(exist_ok=True)
            with member.open() as source, (folder / name).open("xb") as target:
                shutil.copyfileobj(source, target)
    except _DAMAGE as error:
        raise InputError(f"damaged, cut short, or not a zip or tar.gz archive ({error})") from None


def _safe_name(name: str) -> str:
    # Windows's rules, which know drives and both slashes.
    path = PureWindowsPath(name)
    if path.anchor or ".." in path.parts or len(name) > 1000:
        raise InputError(f"{name[:200]!r} is not a path inside the archive")
    return path.as_posix()


def _members(archive: Path) -> Iterator[_Member]:
    with archive.open("rb") as file:
        magic = file.read(2)
        file.seek(0)
        if magic == b"PK":
            yield from _zip_members(file)
        else:
            # Some browsers take off the gzip layer as they save.
            yield from _tar_members(gzip.GzipFile(fileobj=file) if magic == b"\x1f\x8b" else file)


def _zip_members(file: IO[bytes]) -> Iterator[_Member]:
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            # zipfile bounds a read only for these two methods.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{entry.filename!r} is packed by a method other than deflate")
            is_regular = stat.S_IFMT(entry.external_attr >> 16) in (0, stat.S_IFREG)
            size = 0 if entry.is_dir() else entry.file_size
            yield _Member(entry.filename, size, is_regular, partial(archive.open, entry))


class _Metered:
    """A stream that goes only as far as it is allowed: tarfile holds any header whole in memory."""

    def __init__(self, stream: Any) -> None:
        self.allowed = _HEADER_BYTES
        self._stream = stream

    def read(self, size: int) -> bytes:
        if self._stream.tell() + size > self.allowed:
            raise InputError(f"it has a header or padding of over {_HEADER_BYTES:,} bytes")
        return self._stream.read(size)


def _tar_members(stream: Any) -> Iterator[_Member]:
    metered: Any = _Metered(stream)
    with tarfile.open(fileobj=metered, mode="r|") as archive:
        for entry in archive:
            metered.allowed = entry.offset_data + entry.size + _HEADER_BYTES
            size = max(entry.size, 0) + entry.offset_data - entry.offset
            yield _Member(entry.name, size, entry.isreg(), partial(archive.extractfile, entry))
    # gzip checks its sum only at the very end.
    while metered.read(2**12):
        pass
