"""The releases that `download` knows. The entries are in catalogue.yaml."""

import re
from dataclasses import dataclass
from pathlib import Path

import yaml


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


def releases() -> dict[str, Release]:
    entries = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return {
        name: Release(name, **entry | {"files": tuple(Rule(**r) for r in entry.get("files", ()))})
        for name, entry in entries.items()
    }
