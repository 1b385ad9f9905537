"""The files that users name for a command's results, and what those may replace.

Replies are plain lines, which nothing tells from a person's own. So every output gets a hidden
receipt beside it, with its kind and its hash: once edited, the file is the user's.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json, replacing, sha256, write_json
from dialogue_kit.runs import Run


class Output:
    """Make it before the work starts: it refuses at once what it may not replace."""

    def __init__(
        self, path: Path, kind: str, inputs: Sequence[Path] = (), *, overwrite: bool = False
    ) -> None:
        self.path, self.kind, self.overwrite = path, kind, overwrite
        refuse_inputs(path, *inputs)
        self._refuse_other_files()

    @contextmanager
    def open(self, origin: str = "") -> Iterator[TextIO]:
        """The file appears only if the block finishes. `origin` says what it was made from."""
        with replacing(self.path) as partial:
            with partial.open("w", encoding="utf-8", newline="\n") as file:
                yield file
            # The work may have taken hours.
            self._refuse_other_files()
            receipt = {"kind": self.kind, "sha256": sha256(partial), "origin": origin}
        write_json(_receipt_path(self.path), receipt)

    def _refuse_other_files(self) -> None:
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"{self.path}: not a regular file")
        if self.overwrite or not self.path.exists() or not self.path.stat().st_size:
            return
        if read_receipt(self.path).get("kind") != self.kind:
            raise InputError(
                f"{self.path} exists, and is not this command's own {self.kind}, unchanged."
                " Choose another name, or pass --overwrite to replace it"
            )


def refuse_inputs(path: Path, *inputs: Path) -> None:
    """Not even --overwrite replaces what the command reads, or a part of a run."""
    target = path.resolve()
    if (path.exists() and any(map(path.samefile, inputs))) or Run(target.parent).owns(target):
        raise InputError(f"{path}: is an input or a run's; results need a file of their own")


def read_receipt(path: Path) -> dict[str, str]:
    """Empty unless the file is an output, just as it was written."""
    try:
        receipt = read_json(_receipt_path(path))
    except (OSError, InputError):
        return {}
    return receipt if isinstance(receipt, dict) and receipt.get("sha256") == sha256(path) else {}


def _receipt_path(path: Path) -> Path:
    target = path.resolve()
    return target.with_name(f".{target.name}.receipt")
