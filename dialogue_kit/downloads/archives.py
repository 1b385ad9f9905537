"""Fetching, verifying and unpacking an archive that may be hostile.

Nothing is written under a name that the archive chose: only under one that the caller gives.
"""

import gzip
import hashlib
import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Any, NamedTuple

import httpx

from dialogue_kit import __version__
from dialogue_kit.console import printable, say
from dialogue_kit.errors import InputError
from dialogue_kit.progress import progress

TIMEOUT_SECONDS = 60
_MAX_REDIRECTS = 10
_HEADERS = {"User-Agent": f"paddle-dialogue-kit/{__version__}", "Accept-Encoding": "identity"}
_BY_HAND = "try again, or fetch the file yourself and give it as --archive"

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


def fetch(url: str, target: Path, max_bytes: int) -> None:
    if not url.lower().startswith(("http://", "https://")):
        raise InputError(f"{url}: not an http or https address; give a local file as --archive")
    try:
        with (
            httpx.Client(headers=_HEADERS, timeout=TIMEOUT_SECONDS) as client,
            closing(_get(client, url)) as response,
        ):
            _receive(response, target, max_bytes)
    except httpx.TimeoutException:
        cause = f"the server was silent for {TIMEOUT_SECONDS} seconds"
        raise InputError(f"{url}: {cause}; {_BY_HAND}") from None
    except (InputError, ValueError, httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(f"{url}: {printable(str(error))}; {_BY_HAND}") from None


def _get(client: httpx.Client, url: str) -> httpx.Response:
    """httpx would itself follow a redirect to plain HTTP, and read its body without a limit."""
    response = client.send(client.build_request("GET", url), stream=True)
    for _ in range(_MAX_REDIRECTS):
        if not (request := response.next_request):
            break
        response.close()
        # Several releases have no checksum, and only HTTPS vouches for them.
        if request.url.scheme not in ("https", response.url.scheme):
            raise InputError(f"it redirects from {response.url.scheme} to {request.url.scheme}")
        response = client.send(request, stream=True)
    return response


def _receive(response: httpx.Response, target: Path, max_bytes: int) -> None:
    if not response.is_success:
        raise InputError(f"the server answered {response.status_code} {response.reason_phrase}")
    too_large = InputError(f"the file is over the limit of {max_bytes / 1e6:,.1f} MB")
    promised, received = int(response.headers.get("Content-Length", 0)), 0
    if promised > max_bytes:
        raise too_large
    with target.open("wb") as file, progress("kB", promised // 1000 or None) as update:
        try:
            for block in response.iter_raw():
                received += file.write(block)
                if received > max_bytes:
                    raise too_large
                update(received // 1000)
        except httpx.RemoteProtocolError:
            raise InputError(f"the download was cut short at {received:,} bytes") from None
    say(f"fetched {received / 1e6:,.1f} MB")


def verify(path: Path, shown_as: str, checksum: str | None) -> None:
    if checksum is None:
        say(f"No checksum is published, so {shown_as} cannot be verified.")
        return
    algorithm = checksum.partition(":")[0]
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False))
    found = f"{algorithm}:{digest.hexdigest()}"
    if found != checksum:
        raise InputError(
            f"{shown_as}: the checksum should be {checksum}, so the file is damaged or is another "
            f"release; if you trust it, add --checksum {found}"
        )
    say(f"The {algorithm} checksum matches.")


class _Member(NamedTuple):
    name: str
    size: int
    is_regular: bool
    open: Callable[[], Any]


def unpack(archive: Path, folder: Path, place: Callable[[str], str | None], max_bytes: int) -> None:
    """Write into `folder` each member for which `place` gives a name."""
    room = min(max_bytes, _FREE_BYTES + MAX_RATIO * archive.stat().st_size)
    total = 0
    sources: dict[str, str] = {}
    try:
        for count, member in enumerate(_members(archive), 1):
            total += member.size
            if total > room:
                raise InputError(f"it unpacks to over {room:,} bytes, which is past the limit")
            if count > MAX_MEMBERS:
                raise InputError(f"it has over {MAX_MEMBERS:,} members")
            # An archive's own name may be all that names the folder: Dialog_train.zip.
            name = place(f"{archive.name.partition('.')[0]}/{_safe_name(member.name)}")
            if name is None:
                continue
            if not member.is_regular:
                raise InputError(f"{member.name!r} is a link or a device, not a file")
            if (folder / name).exists():
                first = sources.get(name, "a file of another archive")
                raise InputError(f"both {first} and {member.name!r} could be {name}")
            sources[name] = repr(member.name)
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
