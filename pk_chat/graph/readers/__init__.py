"""Read any supported file of triples into `Staging`. docs/graphs.md describes the formats."""

from pathlib import Path

from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines
from pk_chat.graph.readers.json_files import read_json_file
from pk_chat.graph.readers.tables import read_table
from pk_chat.graph.staging import Staging

_RDF_SUFFIXES = (".nt", ".ttl", ".nt.gz", ".ttl.gz")
_TABLE_SUFFIXES = (".csv", ".tsv")
_JSON_SUFFIXES = (".json", ".jsonl")
_ADVICE = {
    (".gz", ".bz2", ".xz", ".zip"): "unpack it first; only .nt.gz and .ttl.gz are read packed",
    (".xls", ".xlsx", ".ods"): "save the sheet as CSV in UTF-8",
    (".rdf", ".owl", ".xml", ".jsonld", ".nq", ".trig"): "convert it to N-Triples or Turtle",
}


def read_graph(path: Path, staging: Staging, *, language: str, file_hash: str) -> None:
    name = path.name.lower()
    if name.endswith(_RDF_SUFFIXES):
        from pk_chat.graph.readers.rdf import read_rdf

        read_rdf(path, staging, language=language, file_hash=file_hash)
        return
    for suffixes, advice in _ADVICE.items():
        if name.endswith(suffixes):
            raise InputError(f"{path}: not a known format: {advice}")
    opening = next((line.strip() for _, line in read_lines(path) if line.strip()), "")
    if not opening:
        raise InputError(f"{path}:1: the file holds no triples")
    looks_like_json = opening.startswith(("{", "[")) and not name.endswith(_TABLE_SUFFIXES)
    if looks_like_json or name.endswith(_JSON_SUFFIXES):
        read_json_file(path, staging, opening)
    else:
        read_table(path, staging)
