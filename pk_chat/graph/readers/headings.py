"""What headings and JSON keys say about their values. The words are in headings.yaml."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import yaml

from dialogue_kit.errors import InputError
from pk_chat.graph.names import name_key

PARTS = ("subject", "predicate", "object")
TRIPLE_ROLES = (*PARTS, "subject_id", "object_id")

# pid, film_id and filmId, but not "valid".
_ID = re.compile(r"^.?id$|[\W_]id$|I[Dd]$")


@lru_cache(maxsize=4096)
def heading_key(heading: str) -> str:
    return re.sub("[-\ufeff]", "", name_key(heading))


@cache
def words(kind: str) -> tuple[str, ...]:
    languages = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    lists = (language.get(kind, "") for language in languages.values())
    return tuple(heading_key(word) for each in lists for word in each.split())


@lru_cache(maxsize=4096)
def role_of(heading: str) -> str:
    """The part of a triple that a heading names, or ""."""
    return next((role for role in TRIPLE_ROLES if heading_key(heading) in words(role)), "")


def find(kind: str, headings: Sequence[str]) -> int | None:
    """The place of the most preferred heading of a kind."""
    keys = list(map(heading_key, headings))
    return next((keys.index(word) for word in words(kind) if word in keys), None)


def find_name(headings: Sequence[str]) -> int | None:
    """The place of the heading that names an entity: `name`, or the only one like `film_name`."""
    if (place := find("name", headings)) is not None:
        return place
    endings = words("name_ending")
    places = [place for place, each in enumerate(headings) if heading_key(each).endswith(endings)]
    return places[0] if len(places) == 1 else None


def is_id(heading: str) -> bool:
    return bool(_ID.search(heading)) or heading_key(heading) in words("id")


def triple_roles(headings: Sequence[str]) -> list[str]:
    """Each heading's part in a triple, or "", taking the other headings into account."""
    roles = list(map(role_of, headings))
    value = find("value", headings)
    if roles.count("predicate") == 2 and "object" not in roles and value is not None:
        roles[value] = "object"
    # `name,type,value` describes entities, and `source,target,type` edges.
    ends = {
        role.removesuffix("_id")
        for role, heading in zip(roles, headings, strict=True)
        if heading_key(heading) not in words("name")
    }
    label = find("edge_label", headings)
    if ends >= {"subject", "object"} and "predicate" not in roles and label is not None:
        roles[label] = "predicate"
    return roles


def is_triple_header(headings: Sequence[str]) -> bool:
    return set(triple_roles(headings)).issuperset(PARTS)


def check_distinct(roles: Sequence[str], headings: Sequence[str], kind: str) -> None:
    """`kind` is what the message calls a heading."""
    for place, role in enumerate(roles):
        if role in TRIPLE_ROLES and role in roles[:place]:
            raise InputError(f"two {kind}s hold the {role}; the second is {headings[place]!r}")
