"""A submission on disk: a text file, or a zip that holds one."""

import zipfile
import zlib
from pathlib import Path, PurePosixPath

from dialogue_kit.errors import InputError
from dialogue_kit.files import replacing

# A real one is about a megabyte.
MAX_BYTES = 20_000_000


def read_submission(path: Path) -> str:
    """The text exactly as it would be uploaded, with any byte order mark and carriage returns."""
    if path.suffix.lower() == ".zip" or zipfile.is_zipfile(path):
        content = _unzipped(path)
    else:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: over {MAX_BYTES:,} bytes of text, too long for a submission")
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not UTF-8; save the file as UTF-8") from None


def write_zip(path: Path, name: str, text: str) -> None:
    """The same text gives the same bytes, since the member's date is fixed."""
    member = zipfile.ZipInfo(name)
    member.external_attr = 0o100644 << 16
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(member, text, zipfile.ZIP_DEFLATED)


def _unzipped(path: Path) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            # macOS adds hidden files of its own.
            members = [
                member
                for member in archive.infolist()
                if not (member.is_dir() or PurePosixPath(member.filename).name.startswith("."))
            ]
            if len(members) != 1:
                raise InputError(f"{path}: holds {len(members)} files; a submission is one")
            # zipfile bounds a read only for these two methods.
            if members[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{path}: packed by a method other than deflate; make it again")
            with archive.open(members[0]) as file:
                return file.read(MAX_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError(f"{path}: a damaged, encrypted or unusual zip; make it again") from None
