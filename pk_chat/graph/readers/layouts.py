"""What a table's columns hold, by its header, its first rows or `--columns`.

A table that could be read in two ways is refused, with the `--columns` value for each.
"""

import re
from collections import Counter
from collections.abc import Sequence
from shlex import quote
from typing import NamedTuple

from dialogue_kit.errors import InputError
from dialogue_kit.text import has_han
from pk_chat.graph.readers.headings import (
    PARTS,
    TRIPLE_ROLES,
    check_distinct,
    find,
    find_name,
    heading_key,
    is_id,
    is_triple_header,
    role_of,
    triple_roles,
    words,
)
from pk_chat.graph.readers.rows import Row, count_columns

_ROLES = (*TRIPLE_ROLES, "id", "property", "skip")
_HEADER = "header:"
# neo4j-admin's headings: `staff:int`, `tags:string[]`, `firm:ID(Firm)`, `:START_ID(Firm)`.
ADMIN_HEADING = re.compile(
    r"(?P<name>.*):(?P<type>[A-Za-z_]+)(?P<list>\[\])?(?:[(（](?P<group>.*)[)）])?"
)
_ADMIN_ROLES = {
    "ID": "id",
    "START_ID": "subject_id",
    "END_ID": "object_id",
    "TYPE": "predicate",
    "LABEL": "skip",
    "IGNORE": "skip",
}
_NUMBER = re.compile(r"[-+]?\d[\d\s.,:/%-]*")
# Fewer rows than this say little about what repeats.
_MANY_ROWS = 10


class Layout(NamedTuple):
    """Each column's role. Those past the last are properties of entities, or else left out."""

    roles: Sequence[str]
    header: Row | None
    # Whether the roles were inferred, and so must be shown.
    is_inferred: bool = False

    @property
    def holds_entities(self) -> bool:
        return holds_entities(self.roles)


class AmbiguityError(InputError):
    """`readings` has a `--columns` value for each way to read the table, the likeliest first."""

    def __init__(self, line: int, doubt: str, readings: dict[str, str]) -> None:
        super().__init__(doubt)
        self.line, self.readings = line, readings

    def explain(self, prefix: str) -> str:
        options = (f"--columns {quote(prefix + key)} {use}" for key, use in self.readings.items())
        return f"{self}. Pass {'; or '.join(options)}"


def holds_entities(roles: Sequence[str]) -> bool:
    return "object" not in roles and "object_id" not in roles


def is_admin_header(cells: Sequence[str]) -> bool:
    return not {"id", "subject_id"}.isdisjoint(map(_admin_role, cells))


def parse_columns(value: str) -> tuple[list[str], bool]:
    """The roles in a value of `--columns`, and whether it says that there is a header."""
    roles = [role.strip().lower() or "skip" for role in value.removeprefix(_HEADER).split(",")]
    roles = [{"-": "skip", "_": "skip"}.get(role) or role_of(role) or role for role in roles]
    if unknown := [role for role in roles if role not in _ROLES]:
        raise InputError(f"--columns: there is no {unknown[0]!r}; choose from {', '.join(_ROLES)}")
    check_distinct(roles, roles, "column")
    if holds_entities(roles):
        is_whole = "subject" in roles and not {"predicate", "subject_id"}.intersection(roles)
    else:
        is_whole = bool({"subject", "subject_id"} & {*roles}) and not {"id", "property"} & {*roles}
    if not is_whole:
        raise InputError(
            f"--columns {value}: give a subject and an object, as in subject,predicate,object, "
            "or a subject and its properties, as in id,subject,property"
        )
    return roles, value.startswith(_HEADER)


def given_layout(sample: list[Row], columns: str) -> Layout:
    roles, has_header = parse_columns(columns)
    header = next((row for row in sample if is_triple_header(row[1])), None)
    first = _first_full_row(sample)
    if has_header or holds_entities(roles) or is_admin_header(first[1]):
        return Layout(roles, first)
    return Layout(roles, header if header == first else None)


def infer_layout(sample: list[Row]) -> Layout:
    first = _first_full_row(sample)
    if is_admin_header(first[1]):
        return _admin_layout(first)
    rows = [cells for _, cells in sample[sample.index(first) :] if {*cells} != {*first[1]}]
    if header := next((row for row in sample if is_triple_header(row[1])), None):
        roles = _without_direction(triple_roles(header[1]), rows)
        return Layout(roles, header, is_inferred="predicate" not in roles)
    width = max(count_columns(sample), 2)
    columns = [[cells[place] for cells in rows if len(cells) > place] for place in range(width)]
    # A heading does not come again among its own values, and a row like "a, name, 4" is a triple.
    is_data = any(cell and cell in column for cell, column in zip(first[1], columns, strict=False))
    if width == len(PARTS):
        is_data = is_data or not rows or any(map(_NUMBER.match, first[1]))
    opening = first[1][0]
    may_be_header = (
        not is_data or (len(opening) > 1 and role_of(opening)) or opening.lower() in words("id")
    )
    layout = may_be_header and (_edge_layout(first, columns) or _entity_layout(first, columns))
    return layout or _bare_layout(first, columns, is_data)


def _first_full_row(sample: list[Row]) -> Row:
    """Passes over titles, which fill fewer cells than the table has."""
    needed = min(len(PARTS), count_columns(sample))
    return next((row for row in sample if sum(map(bool, row[1])) >= needed), sample[0])


def _without_direction(roles: list[str], rows: list[list[str]]) -> list[str]:
    """Gephi's column `Type` says only whether an edge is directed."""
    place = roles.index("predicate")
    values = {cells[place].lower() for cells in rows if len(cells) > place}
    if values and values <= {"directed", "undirected"}:
        roles[place] = ""
    return roles


# --- A header that says part of what is needed


def _admin_role(heading: str) -> str:
    typed = ADMIN_HEADING.fullmatch(heading)
    return _ADMIN_ROLES.get(typed["type"].upper(), "") if typed else ""


def _admin_layout(header: Row) -> Layout:
    number, headings = header
    roles = list(map(_admin_role, headings))
    names = [typed["name"] if (typed := ADMIN_HEADING.fullmatch(h)) else h for h in headings]
    if "subject_id" in roles:
        if "object_id" not in roles:
            raise InputError("there is a :START_ID column, but no :END_ID")
        if "predicate" not in roles and (place := find("predicate", names)) is not None:
            roles[place] = "predicate"
        return Layout(roles, header)
    place = find_name(names)
    if place is None and "" in roles:
        readings = {
            _entity_columns(each, roles.index("id")): f"if it is {headings[each]!r}"
            for each in (roles.index(""), roles.index("id"))
        }
        raise AmbiguityError(number, "no heading says which column holds the names", readings)
    roles[roles.index("id") if place is None else place] = "subject"
    return Layout([role or "property" for role in roles], header)


def _edge_layout(header: Row, columns: list[list[str]]) -> Layout | None:
    number, headings = header
    # One letter proves nothing.
    roles = [
        role if len(h) > 1 else "" for role, h in zip(triple_roles(headings), headings, strict=True)
    ]
    ids = [place for place, h in enumerate(headings) if is_id(h) and heading_key(h) != "id"]
    ends = {role.removesuffix("_id") for role in roles} - {"predicate", ""}
    name = find_name(
        [h if role != "predicate" else "" for h, role in zip(headings, roles, strict=True)]
    )
    if len(ids) == 2 and not ends and name is None:
        roles[ids[0]], roles[ids[1]] = "subject_id", "object_id"
        return Layout(roles, header, is_inferred=True)
    others = [place for place, h in enumerate(headings) if h and not roles[place]]
    if len(ends) == 2 and name is None:
        texts = [p for p in others if p < len(columns) and not _are_numbers(columns[p])]
        if "predicate" in roles or not texts:
            return Layout(roles, header, is_inferred=True)
        pairs = _columns_value(roles)
        roles[texts[0]] = "predicate"
        readings = {
            _columns_value(roles): f"if it is {headings[texts[0]]!r}",
            pairs: "to use the table's name",
        }
        raise AmbiguityError(number, "no heading says which column holds the predicate", readings)
    missing = [part for part in ("subject", "object") if part not in ends]
    if "predicate" in roles and len(others) == len(missing) and name is None:
        for place, part in zip(others, missing, strict=True):
            roles[place] = f"{part}_id" if is_id(headings[place]) else part
        return Layout(roles, header, is_inferred=True)
    return None


def _entity_layout(header: Row, columns: list[list[str]]) -> Layout | None:
    number, headings = header
    name = find_name(headings)
    if name is None:
        return None
    key = find("id", headings)
    if key is None and is_id(headings[0]) and name > 0:
        key = 0
    roles = _entity_columns(name, key)
    as_entities = {roles: f"if each row describes the entity under {headings[name]!r}"}
    has_predicates = "predicate" in map(role_of, headings)
    if key is None and len(columns) == len(PARTS):
        is_named = find("name", headings) == name
        # 别名 and "nickname" end as a name's heading does, but are more often a triple's predicate.
        if name > 0 and not is_named:
            return None
        is_clear = is_named and len(columns[0]) > 1 and (name == 0 or _are_numbers(columns[0]))
        if has_predicates or not is_clear or _repeats(columns[name]) or _repeats(columns[1]):
            order = _likeliest_order(columns)
            as_triples = {_columns_value(order): "if each row below this is a triple"}
            if has_predicates or _repeats(columns[name]):
                readings = as_triples | as_entities
            else:
                readings = as_entities | as_triples
            readings[",".join(order)] = "if this row is one too"
            raise AmbiguityError(number, "the rows could be entities or triples", readings)
    elif key is None and _repeats(columns[name], 0.9 if has_predicates else 0.5):
        triples = _columns_value(_likeliest_order(columns))
        readings = {triples: "if each row is a triple", **as_entities}
        raise AmbiguityError(number, f"the names under {headings[name]!r} repeat", readings)
    return Layout(roles.split(","), header, is_inferred=True)


# --- No known heading


def _bare_layout(first: Row, columns: list[list[str]], is_data: bool) -> Layout:
    number, cells = first
    if len(columns) != len(PARTS):
        raise _unknown_columns(first, columns, is_data=is_data)
    if len(cells) >= len(PARTS):
        if not is_data and _is_unlike_the_rest(cells, columns):
            raise _unknown_columns(first, columns)
        columns = [[cell, *column] for cell, column in zip(cells, columns, strict=False)]
    order = _likeliest_order(columns)
    if order != list(PARTS) or _are_numbers(columns[1]):
        readings = {
            ",".join(each): f"to read {_show(each, cells)}"
            for each in (order, PARTS, ("subject", "object", "predicate"))
        }
        raise AmbiguityError(number, "the second column does not look like predicates", readings)
    return Layout(PARTS, None, is_inferred=True)


def _unknown_columns(
    first: Row, columns: list[list[str]], *, is_data: bool = False
) -> AmbiguityError:
    number, cells = first
    order = _likeliest_order(columns)
    name = next((place for place, each in enumerate(columns) if not _are_numbers(each)), 0)
    as_data = {",".join(order): f"to read this row as {_show(order, cells)}"}
    as_triples = {_columns_value(order): "if it is a header, and each row below a triple"}
    as_entities = {_entity_columns(name): "if it is a header, and each row below an entity"}
    if is_data:
        readings = as_data | as_entities
    elif _repeats(columns[name]) or "predicate" in map(role_of, cells):
        readings = as_triples | as_entities | as_data
    else:
        readings = as_entities | as_triples | as_data
    return AmbiguityError(number, "nothing says what the columns hold", readings)


def _is_unlike_the_rest(cells: list[str], columns: list[list[str]]) -> bool:
    """Whether a first row, none of whose cells comes again, may be a header."""
    if len(columns[0]) < 2 or cells[0] in columns[2] or cells[2] in columns[0]:
        return False
    if any(_NUMBER.match(cell) for cell in cells):
        return False
    is_other_script = not any(map(has_han, cells)) and any(all(map(has_han, c)) for c in columns)
    has_heading = any(
        heading_key(cell) in words(part) for cell in cells if len(cell) > 1 for part in PARTS
    )
    if is_other_script or has_heading or any(map(_are_numbers, columns)):
        return True
    # The share of rows whose predicate is seen once is the chance that a triple's would be new.
    seen_once = sum(count == 1 for count in Counter(columns[1]).values())
    is_rare = seen_once < len(columns[1]) / 10
    return is_rare or (len(columns[0]) >= _MANY_ROWS and not _repeats(columns[0]))


def _likeliest_order(columns: list[list[str]]) -> list[str]:
    """Predicates repeat more than objects do, and are not the names of entities."""
    if len(columns) < len(PARTS):
        return ["subject", "object"]
    first, second, third = (set(column) - {""} for column in columns[:3])
    if len(second & first) > max(len(third & first), len(second) / 10):
        return ["subject", "object", "predicate"]
    if len(second & third) > len(second) / 4 and len(first) < len(second):
        return ["predicate", "subject", "object"]
    is_third_few = len(columns[2]) > 3 and 0 < 1.5 * len(third) < len(second)
    if is_third_few and not _are_numbers(columns[2]):
        return ["subject", "object", "predicate"]
    return list(PARTS)


def _are_numbers(column: list[str]) -> bool:
    return any(column) and all(_NUMBER.fullmatch(cell) for cell in column if cell)


def _repeats(column: list[str], distinct_share: float = 0.9) -> bool:
    filled = [cell for cell in column if cell]
    return len(set(filled)) < distinct_share * len(filled)


def _entity_columns(name: int, key: int | None = None) -> str:
    roles = {key: "id", name: "subject"}
    return ",".join(roles.get(place, "property") for place in range(max(name, key or 0) + 1))


def _columns_value(roles: Sequence[str]) -> str:
    return _HEADER + ",".join(role or "skip" for role in roles)


def _show(roles: Sequence[str], cells: Sequence[str]) -> str:
    parts = dict(zip(roles, cells, strict=False))
    return " | ".join(parts.get(part, "(the table's name)")[:40] for part in PARTS)
