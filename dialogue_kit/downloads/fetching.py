"""Fetching one file over HTTP, and checking its checksum."""

import hashlib
import http.client
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit

from dialogue_kit import __version__
from dialogue_kit.console import printable, say
from dialogue_kit.errors import InputError

TIMEOUT_SECONDS = 60
_REPORT_SECONDS = 5
_BY_HAND = "try again, or fetch the file yourself and give it as --archive"


class _Redirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, request: Any, *details: Any) -> Any:  # type: ignore[override]
        # Several releases have no checksum, and only HTTPS vouches for them.
        scheme = urlsplit(details[-1]).scheme
        if scheme not in ("https", request.type):
            raise urllib.error.URLError(f"it redirects from {request.type} to {scheme}")
        return super().redirect_request(request, *details)


def fetch(url: str, target: Path, max_bytes: int) -> None:
    if not url.lower().startswith(("http://", "https://")):
        raise InputError(f"{url}: not an http or https address; give a local file as --archive")
    with target.open("wb") as file:
        try:
            request = urllib.request.Request(
                url, headers={"User-Agent": f"paddle-dialogue-kit/{__version__}"}
            )
            opener = urllib.request.build_opener(_Redirects)
            with opener.open(request, timeout=TIMEOUT_SECONDS) as response:
                _receive(response, file, max_bytes)
        except (InputError, OSError, ValueError, http.client.HTTPException) as error:
            raise InputError(f"{url}: {printable(_cause(error))}; {_BY_HAND}") from None


def _receive(response: http.client.HTTPResponse, file: IO[bytes], max_bytes: int) -> None:
    promised, received, reported = response.length, 0, time.monotonic()
    of_all = f" of {_megabytes(promised)}" if promised else ""
    while max(received, promised or 0) <= max_bytes and (block := response.read1(2**20)):
        received += file.write(block)
        if time.monotonic() - reported > _REPORT_SECONDS:
            say(f"fetched {_megabytes(received)}{of_all}")
            reported = time.monotonic()
    if max(received, promised or 0) > max_bytes:
        raise InputError(f"the file is over the limit of {_megabytes(max_bytes)}")
    if promised and received < promised:
        raise InputError(f"the download was cut short at {received:,} of {promised:,} bytes")
    say(f"fetched {_megabytes(received)}{of_all}")


def _cause(error: Exception) -> str:
    if isinstance(error, urllib.error.HTTPError):
        return f"the server answered {error.code} {error.reason}"
    reason = error.reason if isinstance(error, urllib.error.URLError) else error
    if isinstance(reason, TimeoutError):
        return f"the server was silent for {TIMEOUT_SECONDS} seconds"
    if isinstance(reason, http.client.IncompleteRead):
        return "the download was cut short"
    return str(reason)


def _megabytes(count: int) -> str:
    return f"{count / 1e6:,.1f} MB"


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
