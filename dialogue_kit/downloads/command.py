"""The `download` command."""

import argparse
import re
from dataclasses import replace
from pathlib import Path

from dialogue_kit.errors import InputError


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    summary = "fetch a corpus for the training scripts; with no CORPUS, list them"
    command = commands.add_parser("download", help=summary, description=summary)
    command.add_argument("corpus", nargs="?", metavar="CORPUS")
    command.add_argument(
        "--to", type=Path, metavar="DIR", help="the corpus's folder (default: the listed one)"
    )
    source = command.add_mutually_exclusive_group()
    source.add_argument(
        "--archive",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="use a file that you fetched yourself; may be repeated",
    )
    source.add_argument("--url", help="fetch from this mirror")
    command.add_argument(
        "--checksum", type=_checksum, metavar="sha256:HEX", help="expect this one, or md5:HEX"
    )
    command.add_argument("--overwrite", action="store_true", help="replace files of the same names")
    command.set_defaults(job=_download)


def _checksum(text: str) -> str:
    if not re.fullmatch("md5:[0-9a-f]{32}|sha256:[0-9a-f]{64}", text.strip().lower()):
        raise argparse.ArgumentTypeError("expected sha256: and 64 hex digits, or md5: and 32")
    return text.strip().lower()


def _download(given: argparse.Namespace) -> None:
    from dialogue_kit.downloads.catalogue import releases
    from dialogue_kit.downloads.installing import download

    known = releases()
    if given.corpus is None:
        if given.to or given.archive or given.url or given.checksum:
            raise InputError(f"name a corpus: {', '.join(known)}")
        for each in known.values():
            print(f"{each.name}: {each.title}\n  makers   {each.makers}\n  licence  {each.licence}")
            print(f"  from     {each.url or f'{each.sign_in}, by hand'}")
            print(f"  into     data/{each.folder}")
        return
    release = known.get(given.corpus.lower().replace("-", "_"))
    if release is None:
        raise InputError(f"no corpus is called {given.corpus!r}; choose from {', '.join(known)}")
    if missing := [archive for archive in given.archive if not archive.is_file()]:
        raise InputError(f"{missing[0]}: no such file")
    release = replace(
        release,
        url=release.url if given.url is None else given.url,
        checksum=given.checksum or release.checksum,
    )
    folder = given.to or Path("data", release.folder)
    download(release, folder, given.archive, overwrite=given.overwrite)
