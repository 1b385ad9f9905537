"""RDF in any syntax, through pyoxigraph. Labels become names."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.parsers import expat

from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines
from pk_chat.graph.staging import PLACEHOLDER, STAND_IN, Staging
from pk_chat.graph.store import UNNAMED

# In order of preference.
_LABEL_PREDICATES = (
    "http://www.w3.org/2004/02/skos/core#prefLabel",
    "http://www.w3.org/2000/01/rdf-schema#label",
    "http://xmlns.com/foaf/0.1/name",
    "http://schema.org/name",
    "https://schema.org/name",
    "http://www.w3.org/2004/02/skos/core#altLabel",
)
# The object of these is an address to give in full, not a node to name.
_ADDRESS_PREDICATES = {"homepage", "page", "url", "website", "doi", "mbox", "email"}
# Gives relative IRIs such as <#me> a meaning that does not depend on where the file is kept.
_BASE_IRI = "file:///"
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[][{}]')
_DEPTH_CHANGES = {"{": 1, "[": 1, "}": -1, "]": -1}
_MAX_JSON_DEPTH = 100


def read_rdf(path: Path, syntax: str, staging: Staging, language: str, file_hash: str) -> None:
    """The parser is given no way to fetch anything, such as a remote JSON-LD context."""
    is_by_line = syntax in ("N_TRIPLES", "N_QUADS")
    reader = _Reader(staging, language.lower(), file_hash, renumbers_blanks=not is_by_line)
    try:
        if syntax == "RDF_XML":
            _check_xml(path)
        elif syntax == "JSON_LD":
            _check_json(path)
        with closing(_open(path, syntax)) as file:
            # Lenient, since real dumps hold IRIs with spaces and other characters that none may.
            quads = parse(file, getattr(RdfFormat, syntax), base_iri=_BASE_IRI, lenient=True)
            for quad in _past_bad_escapes(quads, staging) if is_by_line else quads:
                reader.stage(quad.subject, quad.predicate.value, quad.object)
    except expat.ExpatError as error:
        cause = expat.errors.messages[error.code]
        raise InputError(f"{path}:{error.lineno}: not valid XML: {cause}") from None
    except SyntaxError as error:
        where = f"{path}:{error.lineno}" if error.lineno else path
        if "remote context" in error.msg:
            raise InputError(
                f"{where}: the @context is an address, which is never fetched; put the context "
                'itself in the file, such as {"@vocab": "https://schema.org/"}'
            ) from None
        raise InputError(f"{where}: not valid RDF: {error.msg}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: damaged or not gzipped: {error}") from None
    except MemoryError as error:
        raise InputError(f"{path}: a term is too long: {error}") from None


def _past_bad_escapes(quads: Iterator[Any], staging: Staging) -> Iterator[Any]:
    """A stray backslash stops even the lenient parser, which can go on from the next line."""
    bad_line = reason = None
    while True:
        try:
            yield from quads
            return
        except SyntaxError as error:
            if error.lineno != bad_line:
                if "escape" not in error.msg:
                    raise
                bad_line = error.lineno
                reason = reason or f"statement with a stray backslash, first on line {bad_line}"
                staging.skipped[reason] += 1


def _check_xml(path: Path) -> None:
    """expat limits how far entities expand, which the RDF parser does not."""
    with closing(_open(path, "RDF_XML")) as file:
        expat.ParserCreate().ParseFile(file)


def _check_json(path: Path) -> None:
    """The RDF parser has no limit of nesting, and would overflow its stack."""
    depth = 0
    with io.TextIOWrapper(_open(path, "JSON_LD"), encoding="utf-8") as file:
        for number, line in enumerate(file, 1):
            for token in _JSON_TOKEN.finditer(line):
                depth += _DEPTH_CHANGES.get(token[0], 0)
                if depth > _MAX_JSON_DEPTH:
                    raise InputError(f"{path}:{number}: the JSON is nested too deeply")


def _open(path: Path, syntax: str) -> Any:
    is_packed = path.suffix.lower() == ".gz"
    # XML declares its own encoding.
    if not is_packed and syntax != "RDF_XML":
        return io.BufferedReader(_Utf8Lines(read_lines(path)))
    file = gzip.open(path) if is_packed else path.open("rb")  # noqa: SIM115
    if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
        file.seek(0)
    return file


class _Utf8Lines(io.RawIOBase):
    """Decoded lines as a stream of bytes, which is what the parser takes."""

    def __init__(self, lines: Iterator[tuple[int, str]]) -> None:
        self._lines, self._rest = lines, bytearray()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while len(self._rest) < len(buffer) and (line := next(self._lines, None)):
            self._rest += f"{line[1]}\n".encode()
        size = min(len(buffer), len(self._rest))
        buffer[:size] = self._rest[:size]
        del self._rest[:size]
        return size


class _Reader:
    def __init__(
        self, staging: Staging, language: str, file_hash: str, *, renumbers_blanks: bool
    ) -> None:
        self._staging, self._language, self._file_hash = staging, language, file_hash
        # The parser gives Turtle's [] a random id, which a second import would not repeat.
        self._blank_numbers: dict[str, int] | None = {} if renumbers_blanks else None

    def stage(self, subject: Any, predicate: str, value: Any) -> None:
        staging = self._staging
        if isinstance(value, Literal):
            target: int | str = value.value.strip()
            if target and predicate in _LABEL_PREDICATES:
                rank = self._rank(predicate, value.language)
                staging.node(self._identity(subject), str(target), rank)
                staging.label_statements += 1
                return
        elif isinstance(value, NamedNode) and _local_name(predicate) in _ADDRESS_PREDICATES:
            target = value.value
        elif isinstance(value, NamedNode | BlankNode):
            target = self._node(value)
        else:
            staging.skipped["statement about another triple"] += 1
            return
        relation = staging.node(f"iri {predicate}", _local_name(predicate), STAND_IN)
        staging.add(self._node(subject), relation, target)

    def _node(self, term: NamedNode | BlankNode) -> int:
        if isinstance(term, BlankNode):
            return self._staging.node(self._identity(term), UNNAMED, PLACEHOLDER)
        name = _local_name(term.value)
        if name != term.value:
            name = name.replace("_", " ").strip() or name
        return self._staging.node(self._identity(term), name, STAND_IN)

    def _identity(self, term: NamedNode | BlankNode) -> str:
        if isinstance(term, NamedNode):
            return f"iri {term.value}"
        numbers = self._blank_numbers
        own = term.value if numbers is None else numbers.setdefault(term.value, len(numbers))
        return f"blank {self._file_hash} {own}"

    def _rank(self, predicate: str, language: str | None) -> int:
        if language is None:
            distance = 1
        else:
            distance = 0 if self._language in (language, language.partition("-")[0]) else 2
        return distance * len(_LABEL_PREDICATES) + _LABEL_PREDICATES.index(predicate)


@lru_cache(maxsize=4096)
def _local_name(iri: str) -> str:
    """What follows an IRI's last / or #, or all of it if that would say nothing."""
    return unquote(iri[max(iri.rfind("/"), iri.rfind("#")) + 1 :]).strip() or iri
