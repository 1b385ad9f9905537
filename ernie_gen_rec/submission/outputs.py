"""The files that `submit` writes, and the work of others that it must not write over."""

from collections.abc import Collection, Iterable
from pathlib import Path

from dialogue_kit.errors import InputError
from dialogue_kit.files import write_text
from dialogue_kit.runs import Run
from ernie_gen_rec.submission.archive import read_submission, write_zip


class Outputs:
    def __init__(self, text: Path, *, zipped: bool) -> None:
        if text.is_dir() or text.suffix.lower() == ".zip":
            raise InputError(f"{text}: --out names the text file, and --zip puts a zip beside it")
        self.text = text
        beside = text.with_suffix(".zip")
        # A zip of the text that is about to be replaced would be uploaded in its place.
        self.zip = beside if zipped or _is_copy(beside, text) else None
        self.progress = text.with_name(f"{text.name}.progress")
        self._uploads = [path for path in (self.text, self.zip) if path]
        self._earlier: dict[Path, list[str]] = {}

    def refuse_inside(self, runs: Iterable[Path]) -> None:
        """Any other name in a run's folder would be taken for a part of the run."""
        target = self.text.resolve()
        for folder in map(Path.resolve, runs):
            is_product = target.parent == folder and target.suffix == ".txt"
            if target.is_relative_to(folder) and not is_product:
                raise InputError(
                    f"{self.text}: in a run's folder, the submission must be at the top and end"
                    " in .txt; choose another --out"
                )

    def refuse_among(self, inputs: Collection[Path]) -> None:
        for path in (*self._uploads, self.progress):
            if path.exists() and not path.is_file():
                raise InputError(f"{path}: not a regular file")
            is_input = path.exists() and any(map(path.samefile, inputs))
            if is_input or Run(path.resolve().parent).owns(path.resolve()):
                raise InputError(f"{path}: is a test file or a run's; choose another --out")

    def protect_earlier(self, line_count: int) -> None:
        """From now on, a file that is already there may only be written again as it is."""
        for path in self._uploads:
            if path.exists() and path.stat().st_size:
                try:
                    *lines, rest = read_submission(path).split("\n")
                except InputError:
                    raise _in_the_way(path) from None
                if rest or len(lines) != line_count:
                    raise _in_the_way(path)
                self._earlier[path] = lines

    def confirm(self, start: int, lines: list[str]) -> None:
        """Called for each chunk, so that a different file is noticed in seconds."""
        for path, earlier in self._earlier.items():
            if earlier[start : start + len(lines)] != lines:
                raise _in_the_way(path)

    def write(self, lines: list[str]) -> None:
        text = "".join(f"{line}\n" for line in lines)
        write_text(self.text, text)
        if self.zip:
            write_zip(self.zip, self.text.name, text)


def _is_copy(archive: Path, text: Path) -> bool:
    if not (archive.is_file() and text.is_file()):
        return False
    try:
        return read_submission(archive) == read_submission(text)
    except InputError:
        return False


def _in_the_way(path: Path) -> InputError:
    return InputError(
        f"{path} exists and differs from this submission."
        " Choose another --out, or pass --overwrite to replace it"
    )
