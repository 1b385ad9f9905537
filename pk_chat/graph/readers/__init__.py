"""Reading files into a staging area. docs/graphs.md describes the formats."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from dialogue_kit.console import printable, say
from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines, sha256
from pk_chat.graph.readers import records
from pk_chat.graph.readers.layouts import parse_columns
from pk_chat.graph.readers.networks import read_graphml
from pk_chat.graph.readers.rows import SAMPLE_ROWS, Table, read_table
from pk_chat.graph.readers.tables import NodeTables, TableReader
from pk_chat.graph.staging import Staging

# Each with the name of its syntax in pyoxigraph.
_RDF = {
    ".nt": "N_TRIPLES",
    ".nq": "N_QUADS",
    ".ttl": "TURTLE",
    ".trig": "TRIG",
    ".rdf": "RDF_XML",
    ".owl": "RDF_XML",
    ".xml": "RDF_XML",
    ".jsonld": "JSON_LD",
}
_TABLES = (".csv", ".tsv")
_JSON = (".json", ".jsonl", ".ndjson", ".jsonld")
_WORKBOOKS = (".xlsx", ".xlsm")
_KNOWN = (
    *_RDF,
    *(f"{each}.gz" for each in _RDF),
    *_TABLES,
    *_JSON,
    *_WORKBOOKS,
    ".graphml",
    ".txt",
)
_ADVICE = {
    (".gz", ".bz2", ".xz", ".zip"): "unpack it first; only RDF is read packed, by gzip",
    (".xls", ".ods"): "save it as xlsx or CSV",
}
_NOTES = ("readme", "license", "licence")
_OPENING_BYTES = 4096


def list_files(paths: Sequence[Path]) -> list[Path]:
    """The files that are named, and those of known formats in the folders, each once."""
    files = []
    for path in paths:
        if path.is_dir():
            found = list(_walk(path))
            if not found:
                raise InputError(f"{path}: the folder holds no file of a known format")
            files += found
        elif path.is_file():
            files.append(path)
        else:
            raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    return list({path.resolve(): path for path in files}.values())


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        # Hidden files, and the locks of open workbooks.
        if path.is_dir() or any(
            part.startswith((".", "~$")) for part in path.relative_to(folder).parts
        ):
            continue
        if (
            path.is_file()
            and path.name.lower().endswith(_KNOWN)
            and path.stem.lower() not in _NOTES
        ):
            yield path
        else:
            say(printable(f"Passed over {path}: not a graph file of a known format"))


def read_files(
    files: Sequence[Path], staging: Staging, *, language: str, columns: Sequence[str]
) -> list[str]:
    """Stage every file. Returns a text for each, which changes with what it gives."""
    reader = _Reader(staging, language, columns, has_several=len(files) > 1)
    sources = [reader.plan(path) for path in files]
    reader.check_columns_used()
    # Tables of edges may refer to the ids in tables of entities.
    for _, where, stage in sorted(reader.steps, key=lambda step: not step[0]):
        say(printable(f"Reading {where}"))
        before = staging.count()
        stage()
        if len(reader.steps) > 1 and staging.count() == before:
            say(printable(f"{where} holds no triples"))
    return sources


class _Reader:
    """Finds every file's format and layout before any is staged, so that a refusal comes early."""

    def __init__(
        self, staging: Staging, language: str, columns: Sequence[str], *, has_several: bool
    ) -> None:
        self._staging, self._language, self._has_several = staging, language, has_several
        # By the name of a file or a sheet, or "" for all.
        self._columns = dict(each.rpartition("=")[::2] for each in columns)
        for value in self._columns.values():
            parse_columns(value)
        self._used: list[str] = []
        self._nodes = NodeTables()
        # Whether it gives ids, what it reads, and the call that does.
        self.steps: list[tuple[bool, str, Callable[[], None]]] = []

    def plan(self, path: Path) -> str:
        file_hash, first_use = sha256(path), len(self._used)
        self._plan_format(path, file_hash)
        given = (self._columns[name] for name in self._used[first_use:])
        return " ".join((file_hash, self._language, *given))

    def check_columns_used(self) -> None:
        for name in self._columns.keys() - self._used:
            raise InputError(f"--columns: no table {f'is named {name!r}' if name else 'takes it'}")

    def _plan_format(self, path: Path, file_hash: str) -> None:
        name = path.name.lower()
        suffix = Path(name.removesuffix(".gz")).suffix
        if name.endswith(".graphml") or (name.endswith(".xml") and b"<graphml" in _head(path)):
            self._add(path, partial(read_graphml, path, self._staging))
        # Without its keywords, JSON-LD is read as the plain JSON that it is.
        elif suffix in _RDF and not name.endswith(".jsonld"):
            # Ontologies go by .owl in either syntax.
            is_turtle = name.endswith(".owl") and b"@prefix" in _head(path)
            self._add_rdf(path, "TURTLE" if is_turtle else _RDF[suffix], file_hash)
        elif name.endswith(_WORKBOOKS):
            from pk_chat.graph.readers.workbook import read_sheets

            sheets = read_sheets(path)
            for sheet in sheets:
                self._add_table(sheet, path, is_one_of_several=len(sheets) > 1)
        else:
            for suffixes, advice in _ADVICE.items():
                if name.endswith(suffixes):
                    raise InputError(f"{path}: not a known format: {advice}")
            self._plan_text(path, file_hash)

    def _plan_text(self, path: Path, file_hash: str) -> None:
        opening = next((line.strip() for _, line in read_lines(path) if line.strip()), "")
        suffix = path.suffix.lower()
        is_json = suffix in _JSON or (suffix not in _TABLES and opening.startswith(("{", "[")))
        if not (is_json and opening):
            self._add_table(read_table(path), path)
            return
        first = records.first_value(path, opening)
        if isinstance(first, list):
            self._add_table(records.read_lists(path, opening), path)
        elif isinstance(first, dict) and {"@context", "@graph", "@id"}.intersection(first):
            self._add_rdf(path, "JSON_LD", file_hash)
        else:
            given = self._columns_for(path.name), self._prefix(path.name)
            self._add(path, partial(records.read_objects, path, opening, self._staging, *given))

    def _add(self, path: Path, stage: Callable[[], None]) -> None:
        self.steps.append((False, str(path), stage))

    def _add_rdf(self, path: Path, syntax: str, file_hash: str) -> None:
        from pk_chat.graph.readers.rdf import read_rdf

        self._add(path, partial(read_rdf, path, syntax, self._staging, self._language, file_hash))

    def _add_table(self, table: Table, path: Path, *, is_one_of_several: bool = False) -> None:
        if not next(table.rows(), None):
            if not self._has_several:
                raise InputError(f"{path}:1: the file holds no triples")
            self._add(path, lambda: None)
            return
        name = table.name if is_one_of_several else path.name
        prefix = f"{name}=" if is_one_of_several else self._prefix(name)
        columns, sample = self._columns_for(name, path.name), islice(table.rows(), SAMPLE_ROWS)
        if is_one_of_several and all(sum(map(bool, cells)) < 2 for _, cells in sample):
            say(printable(f"Passed over {table.where}: notes, with one cell to a row"))
            return
        reader = TableReader(table, columns, prefix)
        stage = partial(reader.stage, self._staging, self._nodes)
        self.steps.append((reader.layout.holds_entities, table.where, stage))

    def _columns_for(self, *names: str) -> str | None:
        for name in (*names, ""):
            if name in self._columns:
                self._used.append(name)
                return self._columns[name]
        return None

    def _prefix(self, name: str) -> str:
        return f"{name}=" if self._has_several else ""


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_OPENING_BYTES)
