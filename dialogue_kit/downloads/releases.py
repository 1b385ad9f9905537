"""The releases in catalogue.yaml, and putting one in a folder, whole or not at all."""

import hashlib
import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from dialogue_kit.console import printable, say
from dialogue_kit.corpora import read_dialogues, read_records
from dialogue_kit.corpora.lines import filled_lines
from dialogue_kit.corpus_files import list_visible
from dialogue_kit.downloads.archives import fetch, unpack, verify
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json, read_lines, sha256, write_json, write_text

FORMAT_VERSION = 1
RECEIPT = ".download.json"
_HELD_OUT_SHARE = 0.1
# Changing it would make everyone's scores incomparable with their earlier ones.
_SEED = 0


@dataclass(frozen=True)
class Rule:
    """Which members of an archive to keep, and under what name."""

    member: str
    # May use the groups of `member`.
    name: str
    # Whether an archive with no such member is the wrong archive.
    required: bool = True
    # Whether the corpus readers read the file through once it is unpacked.
    is_checked: bool = True
    # What public copies of the file have. The makers promise neither, so a difference is only told.
    dialogues: int | None = None
    sha256: str | None = None


@dataclass(frozen=True)
class Release:
    name: str
    title: str
    makers: str
    licence: str
    # Its default place, under data/.
    folder: str
    url: str | None = None
    # Where to get it by hand, if it has no address.
    sign_in: str | None = None
    # Of what `url` serves, as ALGORITHM:DIGEST.
    checksum: str | None = None
    files: tuple[Rule, ...] = ()
    keeps_case: bool = False
    # One file of dialogues and no archive.
    is_unsplit_file: bool = False
    # The most that is fetched, and the most that is unpacked.
    max_gib: float = 8

    @property
    def max_bytes(self) -> int:
        return int(self.max_gib * 2**30)

    def place(self, member: str) -> tuple[str, Rule] | None:
        """The name that a member is kept under, by the first rule to match it."""
        for rule in self.files:
            if found := re.fullmatch(f"(?:.*/)?(?:{rule.member})", member, re.IGNORECASE):
                name = found.expand(rule.name)
                return name if self.keeps_case else name.lower(), rule
        return None


def read_catalogue() -> dict[str, Release]:
    entries = yaml.safe_load(Path(__file__).with_name("catalogue.yaml").read_bytes())
    return {
        name: Release(name, **entry | {"files": tuple(Rule(**r) for r in entry.get("files", ()))})
        for name, entry in entries.items()
    }


def find_release(name: str, *, url: str | None = None, checksum: str | None = None) -> Release:
    """The catalogue's entry, with any address or checksum of the user's in place of its own."""
    known = read_catalogue()
    release = known.get(name.lower().replace("-", "_"))
    if release is None:
        raise InputError(f"no corpus is called {name!r}; choose from {', '.join(known)}")
    if checksum is not None:
        checksum = checksum.strip().lower()
        if not re.fullmatch("md5:[0-9a-f]{32}|sha256:[0-9a-f]{64}", checksum):
            raise InputError("a checksum is sha256: and 64 hex digits, or md5: and 32")
    return replace(release, url=url or release.url, checksum=checksum or release.checksum)


def download(
    release: Release, folder: Path, archives: Sequence[Path] = (), *, overwrite: bool = False
) -> None:
    """Put a release in `folder`, from `archives` if there are any and otherwise from its `url`."""
    if missing := [archive for archive in archives if not archive.is_file()]:
        raise InputError(f"{missing[0]}: no such file")
    if folder.is_file():
        raise InputError(f"{folder} is a file; choose a folder with --to")
    if not overwrite and _is_in(folder, release, archives):
        say(f"{folder} already holds {release.name}; --overwrite gets it again")
        return
    if not overwrite and list_visible(folder):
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


def _is_in(folder: Path, release: Release, archives: Sequence[Path]) -> bool:
    match read_json(folder / RECEIPT) if (folder / RECEIPT).is_file() else None:
        case {"corpus": release.name, "files": list(names), "sha256": list(digests)}:
            is_whole = all((folder / str(name)).is_file() for name in names)
            return is_whole and all(sha256(archive) in digests for archive in archives)
    return False


def _stage(release: Release, sources: dict[str, Path], staged: Path) -> dict[str, Rule]:
    placed: dict[str, Rule] = {}

    def place(member: str) -> str | None:
        if found := release.place(member):
            name, placed[name] = found
            return name
        return None

    for shown_as, source in sources.items():
        verify(source, shown_as, release.checksum)
        try:
            if release.is_unsplit_file:
                placed |= {name: Rule("", name) for name in _split_by_entity(source, staged)}
            else:
                say(f"Unpacking {shown_as}")
                unpack(source, staged, place, release.max_bytes)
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


def _split_by_entity(source: Path, folder: Path) -> list[str]:
    """Write train, dev and test, keeping each entity's scenarios together; return the names."""
    heads = [
        "".join(fact.subject for fact in dialogue.background.knowledge[:1]).casefold()
        for dialogue in read_dialogues(source)
    ]
    lines = [line for _, line in filled_lines(read_lines(source))]
    if len(lines) != len(heads):
        raise InputError("expected one scenario a line")
    scenarios = defaultdict(list)
    for head, line in zip(heads, lines, strict=True):
        scenarios["".join(head.split())].append(line)
    splits: dict[str, list[str]] = {"test.txt": [], "dev.txt": [], "train.txt": []}
    # A hash gives the same order under every version of Python.
    for head in sorted(scenarios, key=lambda h: hashlib.sha256(f"{_SEED} {h}".encode()).digest()):
        unfilled = (kept for kept in splits.values() if len(kept) < _HELD_OUT_SHARE * len(lines))
        next(unfilled, splits["train.txt"]).extend(scenarios[head])
    if not all(splits.values()):
        raise InputError("too few entities to split into train, dev and test")
    for name, kept in splits.items():
        write_text(folder / name, "".join(f"{line}\n" for line in kept))
    return list(splits)
