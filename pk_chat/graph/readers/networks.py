"""Lists of nodes and edges with attributes: GraphML through networkx, and node-link JSON."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from dialogue_kit.console import printable, say
from dialogue_kit.errors import InputError
from pk_chat.graph.readers.entities import stage_members, text_of
from pk_chat.graph.readers.headings import find, find_name
from pk_chat.graph.staging import Staging

Attributes = dict[str, Any]


def read_graphml(path: Path, staging: Staging) -> None:
    import networkx

    try:
        # They tell of attributes without a type, which are read as text.
        with warnings.catch_warnings(action="ignore"):
            graph = networkx.read_graphml(path, force_multigraph=True)
    except SyntaxError as error:
        line = getattr(error, "position", (1,))[0]
        raise InputError(f"{path}:{line}: not valid XML: {error}") from None
    except (networkx.NetworkXError, LookupError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid GraphML: {error}") from None
    of_nodes, of_edges = graph.graph["node_default"], graph.graph["edge_default"]
    nodes = ((key, of_nodes | attributes) for key, attributes in graph.nodes(data=True))
    edges = ((start, end, of_edges | more) for start, end, more in graph.edges(data=True))
    try:
        _stage_network(nodes, edges, path, staging)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def is_node_link(value: Any) -> bool:
    return isinstance(value, dict) and "nodes" in value and ("links" in value or "edges" in value)


def stage_node_link(document: Attributes, path: Path, staging: Staging) -> None:
    """As D3, ECharts and networkx write it. A node without an id goes by its name or its place."""
    nodes, links = document["nodes"], document["links" if "links" in document else "edges"]
    if not all(
        isinstance(each, list) and all(isinstance(item, dict) for item in each)
        for each in (nodes, links)
    ):
        raise InputError("'nodes' and 'links' must be lists of objects")
    edges = []
    for number, link in enumerate(links, 1):
        keys = list(link)
        start, end = (
            find(part, [k if k != "value" else "" for k in keys]) for part in ("subject", "object")
        )
        if start is None or end is None:
            raise InputError(f"link {number} must have a source and a target")
        ends = [text_of(link.pop(keys[place]), keys[place]) for place in (start, end)]
        edges.append((ends[0], ends[1], link))
    named = {end for edge in edges for end in edge[:2]}
    keyed = []
    for place, node in enumerate(nodes):
        name = text_of(node.get("name"), "name")
        key = text_of(node.pop("id", None), "id") or (name if name in named else str(place))
        keyed.append((key, node))
    _stage_network(keyed, edges, path, staging)


def _stage_network(
    nodes: Iterable[tuple[str, Attributes]],
    edges: Iterable[tuple[str, str, Attributes]],
    path: Path,
    staging: Staging,
) -> None:
    ids, unnamed, unlabelled = {}, 0, 0
    for key, attributes in nodes:
        name = _take(attributes, find_name(list(attributes)))
        unnamed += not name
        ids[key] = staging.numbered(key, name) if name else staging.named(key)
        stage_members(ids[key], attributes, staging)
    for start, end, attributes in edges:
        attributes.pop("id", None)
        predicate = _take(attributes, find("predicate", list(attributes)))
        predicate = predicate or _take(attributes, find("edge_label", list(attributes)))
        staging.skipped.update(f"value of the edge attribute {key[:40]!r}" for key in attributes)
        if start in ids and end in ids:
            unlabelled += not predicate
            staging.add(ids[start], predicate or path.stem, ids[end])
        else:
            staging.skipped["edge with an id that no node has"] += 1
    if unnamed:
        say(f"{path}: {unnamed:,} nodes have no name or label, so their ids are their names")
    if unlabelled:
        say(printable(f"{path}: {unlabelled:,} edges have no label, so theirs is {path.stem!r}"))


def _take(attributes: Attributes, place: int | None) -> str:
    if place is None:
        return ""
    key = list(attributes)[place]
    return text_of(attributes.pop(key), key)
