"""A pretrained model's files: from a folder, the cache or the Hub, without a long wait to fail."""

import os
import threading
from concurrent.futures import Future
from pathlib import Path
from urllib.parse import urlsplit

import requests
from huggingface_hub import constants, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import HFValidationError, OfflineModeIsEnabled
from huggingface_hub.utils import build_hf_headers, get_session

from dialogue_kit.console import printable
from dialogue_kit.errors import InputError

# Two silent servers in a row are then given up within 20 seconds.
ANSWER_SECONDS = 8.0
CURE = (
    "Check the name and the network, set HF_ENDPOINT to a mirror such as https://hf-mirror.com,"
    " or give a local folder with the model's files"
)


class DownloadError(Exception):
    """Why a server gave no file."""


def model_file(model: str, *names: str) -> Path:
    """The first of `names` in a folder or a Hub model. A cached one is used with no request."""
    if path := find_local(model, *names):
        return path
    if _folder(model).is_dir():
        raise InputError(f"{model}: it has no {' or '.join(names)}")
    try:
        return download(model, *names)
    except DownloadError as error:
        raise InputError(
            f"{model} is not a folder, and could not be downloaded: {error}. {CURE}"
        ) from None


def find_local(model: str, *names: str) -> Path | None:
    """The first of `names` in the folder `model`, or else in the Hub's cache."""
    folder = _folder(model)
    if folder.is_dir():
        return next((folder / name for name in names if (folder / name).is_file()), None)
    try:
        cached = [try_to_load_from_cache(model, name) for name in names]
    except HFValidationError:
        raise InputError(f"{model}: no such folder, and not a Hub id such as owner/name") from None
    return next((Path(path) for path in cached if isinstance(path, str)), None)


def download(model: str, *names: str) -> Path:
    """Fetch the first of `names` that the Hub has into its cache."""
    if path := find_local(model, *names):
        return path
    name = _find_remote(model, names)
    # Xet would go to servers of its own, past HF_ENDPOINT.
    xet_disabled, constants.HF_HUB_DISABLE_XET = constants.HF_HUB_DISABLE_XET, True
    try:
        return Path(hf_hub_download(model, name))
    except OSError as error:
        raise DownloadError(f"{name} from {_host(constants.ENDPOINT)}: {_cause(error)}") from None
    finally:
        constants.HF_HUB_DISABLE_XET = xet_disabled


def _find_remote(model: str, names: tuple[str, ...]) -> str:
    """Ask before `hf_hub_download` does, which retries a dead server for over a minute."""
    host, headers = _host(constants.ENDPOINT), build_hf_headers()
    # Any answer for a small file shows that the server is alive. A mirror may then take longer to
    # start on a large one, so that wait is the user's to set.
    probe(hf_hub_url(model, "config.json"), ANSWER_SECONDS, headers)
    for name in names:
        answer = probe(hf_hub_url(model, name), constants.HF_HUB_DOWNLOAD_TIMEOUT, headers)
        if answer.ok:
            return name
        code = answer.headers.get("X-Error-Code")
        if answer.status_code == 401 or code in ("RepoNotFound", "GatedRepo"):
            raise DownloadError(f"{host} has no such model, or it needs a valid HF_TOKEN")
        if answer.status_code != 404:
            raise DownloadError(f"{_host(answer.url)} answered {answer.status_code}")
    raise DownloadError(f"{host} has no {' or '.join(names)} for it")


def probe(url: str, seconds: float, headers: dict[str, str] | None = None) -> requests.Response:
    """The answer to a GET, after any redirects and without its body."""
    answer: Future[requests.Response] = Future()

    def ask() -> None:
        try:
            with get_session().get(url, headers=headers, stream=True, timeout=seconds) as response:
                answer.set_result(response)
        except Exception as error:
            answer.set_exception(error)

    # A socket's timeout does not cover the look-up of a name, and starts again for each address.
    threading.Thread(target=ask, daemon=True).start()
    try:
        return answer.result(seconds)
    except (TimeoutError, requests.Timeout):
        raise DownloadError(f"{_host(url)} did not answer in {seconds:g} seconds") from None
    except OfflineModeIsEnabled:
        raise DownloadError("HF_HUB_OFFLINE is set") from None
    except requests.exceptions.ProxyError as error:
        raise DownloadError(f"the proxy for {_host(url)}: {_cause(error)}") from None
    except (OSError, ValueError) as error:
        # After a redirect, the server that failed is not the one that was asked.
        failed = getattr(getattr(error, "request", None), "url", url)
        raise DownloadError(f"{_host(failed)}: {_cause(error)}") from None


def _folder(model: str) -> Path:
    # Path's own method raises on the name of an unknown user.
    return Path(os.path.expanduser(model))  # noqa: PTH111


def _host(url: str) -> str:
    """An address without its password or signature."""
    return printable(urlsplit(url).netloc.rpartition("@")[2] or constants.ENDPOINT)


def _cause(error: BaseException) -> str:
    """The first error of a chain, such as "Connection refused"."""
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return printable(getattr(error, "strerror", None) or str(error))
