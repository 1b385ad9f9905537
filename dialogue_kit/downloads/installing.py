"""From an address or an archive to a corpus's folder, whole or not at all."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from dialogue_kit.console import printable, say
from dialogue_kit.corpora import read_records
from dialogue_kit.downloads.catalogue import Release, Rule
from dialogue_kit.downloads.fetching import fetch, verify
from dialogue_kit.downloads.splitting import split_by_entity
from dialogue_kit.downloads.unpacking import unpack
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json, sha256, write_json

FORMAT_VERSION = 1
RECEIPT = ".download.json"


def download(
    release: Release, folder: Path, archives: Sequence[Path] = (), *, overwrite: bool = False
) -> None:
    """Put a release in `folder`, from `archives` if there are any and otherwise from its `url`."""
    if not overwrite and _is_in(folder, release, archives):
        say(f"{folder} already holds {release.name}; --overwrite gets it again")
        return
    if not overwrite and folder.exists() and _visible_files(folder):
        raise InputError(
            f"{folder} is not empty, and is not this download; choose another folder with --to, "
            "or add --overwrite to replace the files of the same names"
        )
    say(f"{release.title}\nMakers:  {release.makers}\nLicence: {release.licence}")
    if not archives and not release.url:
        raise InputError(
            f"{release.name} needs a sign-in: fetch it at {release.sign_in}, "
            "and give each archive as --archive FILE"
        )
    if len(archives) > 1 and (release.checksum or release.is_unsplit_file):
        raise InputError("a checksum is that of one file, so give one --archive")
    # On the folder's own file system, so that moving the result there is a rename.
    place = folder.resolve()
    beside = next(path for path in (place, *place.parents) if path.exists())
    with tempfile.TemporaryDirectory(prefix=".download-", dir=beside) as scratch:
        staged = Path(scratch, "corpus")
        staged.mkdir()
        sources = {str(archive): archive for archive in archives}
        if release.url and not archives:
            say(f"Fetching {release.url}")
            sources[release.url] = Path(scratch, "fetched")
            fetch(release.url, sources[release.url], release.max_bytes)
        placed = _stage(release, sources, staged)
        faults = [fault for item in placed.items() if (fault := _check(staged, *item))]
        receipt = {
            "format_version": FORMAT_VERSION,
            "corpus": release.name,
            "makers": release.makers,
            "licence": release.licence,
            "sha256": sorted(map(sha256, sources.values())),
            "files": sorted(placed),
        }
        write_json(staged / RECEIPT, receipt)
        _move(staged, place, [*placed, RECEIPT])
    say(f"{release.name} is in {folder}")
    # One bad line in the makers' file should cost the user that line, not the corpus.
    if faults:
        raise InputError(f"mend this line before you use the file: {folder}/{faults[0]}")


def _visible_files(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if not path.name.startswith(".")]


def _is_in(folder: Path, release: Release, archives: Sequence[Path]) -> bool:
    match read_json(folder / RECEIPT) if (folder / RECEIPT).is_file() else None:
        case {"corpus": release.name, "files": list(names), "sha256": list(digests)}:
            is_whole = all((folder / str(name)).is_file() for name in names)
            return is_whole and all(sha256(archive) in digests for archive in archives)
    return False


def _stage(release: Release, sources: dict[str, Path], staged: Path) -> dict[str, Rule]:
    placed: dict[str, Rule] = {}
    for shown_as, source in sources.items():
        verify(source, shown_as, release.checksum)
        try:
            if release.is_unsplit_file:
                placed = {name: Rule("", name) for name in split_by_entity(source, staged)}
            else:
                say(f"Unpacking {shown_as}")
                unpack(source, release, staged, placed)
        except InputError as error:
            cause = str(error).replace(f"{source}:", "line ")
            raise InputError(f"{shown_as}: {printable(cause)}") from None
    for rule in release.files:
        if rule.required and rule not in placed.values():
            raise InputError(
                f"{', '.join(sources)}: not {release.name} as expected: no file's name matches "
                f"{rule.member}; unpack it yourself, and see docs/install.md for the names to use"
            )
    return placed


def _check(staged: Path, name: str, rule: Rule) -> str | None:
    """Read a file through. Returns a fault in a later line; raises if it is no corpus at all."""
    if not rule.is_checked:
        say(f"{name}: not checked")
        return None
    dialogues = 0
    try:
        for _ in read_records(staged / name):
            dialogues += 1
    except InputError as error:
        fault = str(error).removeprefix(f"{staged}/")
        if rule.required and not dialogues:
            raise InputError(f"nothing was kept, as a file cannot be read: {fault}") from None
        say(fault)
        return fault if rule.required else None
    say(f"{name}: {dialogues:,} dialogues")
    if rule.dialogues not in (None, dialogues):
        say(f"note: {name} has {rule.dialogues:,} dialogues in the makers' release")
    elif rule.sha256 and rule.sha256 != sha256(staged / name):
        say(f"note: {name} differs from the public copy whose checksum is known")
    return None


def _move(staged: Path, folder: Path, names: list[str]) -> None:
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        staged.rename(folder)
        return
    if taken := [name for name in names if (folder / name).is_dir()]:
        raise InputError(f"{folder / taken[0]} is a folder, where a file must go")
    # The user's other files stay. The receipt comes last, so half a move never passes for whole.
    (folder / RECEIPT).unlink(missing_ok=True)
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (staged / name).replace(folder / name)
