"""Staging a table's rows: as triples, as entities with properties, or as edges between ids."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from dialogue_kit.console import printable, say
from dialogue_kit.errors import InputError
from pk_chat.graph.readers.headings import (
    PARTS,
    TRIPLE_ROLES,
    check_distinct,
    heading_key,
    is_triple_header,
    role_of,
    triple_roles,
    words,
)
from pk_chat.graph.readers.layouts import (
    ADMIN_HEADING,
    AmbiguityError,
    Layout,
    given_layout,
    infer_layout,
    is_admin_header,
)
from pk_chat.graph.readers.rows import SAMPLE_ROWS, Row, Table, count_columns
from pk_chat.graph.staging import Staging

# How database dumps write a missing value.
_NULL = "\\N"
# PLATO's corpora can have three columns too.
_DIALOGUE_MARK = re.compile(r"__eou__|^\d+ your persona:")
_FIGURE = re.compile(r"[^\d-]*(-?\d+(?:\.\d+)?)\D*")

Ids = dict[str, int]


class NodeTables:
    """The nodes of an import's tables of entities, by id, for its tables of edges to refer to."""

    def __init__(self) -> None:
        self._groups: dict[str, Ids] = {}
        self._names: dict[str, set[str]] = {}

    def add(self, table: str, heading: str) -> Ids:
        """Where to keep a table's ids. neo4j-admin's are shared by all tables of a group."""
        typed = ADMIN_HEADING.fullmatch(heading)
        group = f"({typed['group'] or ''})" if typed else table
        self._names.setdefault(group, set()).update(map(_stem, (table, heading)))
        return self._groups.setdefault(group, {})

    def named_by(self, heading: str) -> list[Ids]:
        """The tables that a column of ids may refer to: `film_id` to film.csv, or else all."""
        typed = ADMIN_HEADING.fullmatch(heading)
        if typed and (group := f"({typed['group'] or ''})") in self._groups:
            return [self._groups[group]]
        if typed and typed["group"]:
            return []
        stem = _stem(heading)
        named = [ids for group, ids in self._groups.items() if stem and stem in self._names[group]]
        return named or list(self._groups.values())

    def hold_most(self, values: Sequence[str]) -> bool:
        known = sum(any(value in ids for ids in self._groups.values()) for value in values)
        return 2 * known > len(values)


def _stem(name: str) -> str:
    return heading_key(name).removesuffix("id").removesuffix("s")


class TripleColumns:
    """Stages rows that are each an edge. `kind` is what a message calls a heading.

    Without a column for it, the predicate is `relation`. An end that has an id and no name is
    looked up in `nodes`.
    """

    def __init__(
        self,
        roles: Sequence[str],
        headings: Sequence[str],
        kind: str,
        relation: str = "",
        nodes: NodeTables | None = None,
    ) -> None:
        check_distinct(roles, headings, kind)
        places = {role: place for place, role in enumerate(roles) if role in TRIPLE_ROLES}
        self._subject, self._predicate, self._object = map(places.get, PARTS)
        self._subject_id, self._object_id = places.get("subject_id"), places.get("object_id")
        self._relation, self._headings = relation, headings
        self._tables: dict[int, list[Ids]] = {}
        for part in PARTS:
            if part in places or (part == "predicate" and relation):
                continue
            if not nodes or f"{part}_id" not in places:
                raise InputError(
                    f"no {kind} holds the {part}; the {kind}s are subject, predicate and object, "
                    "and optionally subject_id and object_id"
                )
            place = places[f"{part}_id"]
            self._tables[place] = nodes.named_by(headings[place])
            if not self._tables[place]:
                raise InputError(
                    f"{headings[place]!r} holds ids, and no table gives their names; "
                    "import the tables of nodes along with this one"
                )
        self._unknown = {
            place: f"value of the unknown {kind} {heading[:40]!r}"
            for place, heading in enumerate(headings)
            if heading
        }
        self._used = frozenset(places.values())
        self._width = max(self._used) + 1
        self._has_gaps = len(self._used) < self._width

    def stage(self, cells: Sequence[str], staging: Staging) -> None:
        if len(cells) != self._width or self._has_gaps:
            self._check_other_cells(cells, staging)
        predicate = self._relation if self._predicate is None else cells[self._predicate]
        if self._subject is not None and not cells[self._subject]:
            raise InputError("the subject is blank")
        if not predicate:
            staging.skipped["blank predicate"] += 1
            return
        if self._subject_id is None and self._subject is not None:
            subject: int | str | None = cells[self._subject]
        else:
            subject = self._end(cells, self._subject, self._subject_id, staging)
        if self._object_id is None and self._object is not None:
            value: int | str | None = cells[self._object]
        else:
            value = self._end(cells, self._object, self._object_id, staging)
        if subject is None or value is None:
            staging.skipped["edge with an id that no table of nodes has"] += 1
        else:
            staging.add(subject, predicate, "" if value == _NULL else value)

    def _end(
        self, cells: Sequence[str], name: int | None, key: int | None, staging: Staging
    ) -> int | str | None:
        assert key is not None
        if name is not None:
            if cells[key] and not cells[name]:
                raise InputError("the object has an id, but its name is blank")
            return staging.numbered(cells[key], cells[name]) if cells[key] else cells[name]
        found = {ids[cells[key]] for ids in self._tables[key] if cells[key] in ids}
        if len(found) > 1:
            raise InputError(
                f"the id {cells[key][:40]!r} under {self._headings[key]!r} is in several tables; "
                "head the column with its table's name, as film_id for film.csv"
            )
        return found.pop() if found else None

    def _check_other_cells(self, cells: Sequence[str], staging: Staging) -> None:
        if len(cells) < self._width:
            raise InputError(f"expected {self._width} fields, but found {len(cells)}")
        for place, cell in enumerate(cells):
            if not cell or place in self._used:
                continue
            if place not in self._unknown:
                raise InputError(
                    f"field {place + 1}, {cell[:40]!r}, is no part of the triple; "
                    "remove it, or quote the value that it belongs to"
                )
            staging.skipped[self._unknown[place]] += 1


class _EntityColumns:
    """Stages rows that are each an entity, with a predicate for each heading."""

    def __init__(
        self, roles: Sequence[str], headings: Sequence[str], table: str, nodes: NodeTables
    ) -> None:
        self._name = roles.index("subject")
        self._key = roles.index("id") if "id" in roles else None
        # neo4j-admin's id may be the name itself.
        key_heading = headings[self._name if self._key is None else self._key]
        has_ids = self._key is not None or is_admin_header([key_heading])
        self._ids = nodes.add(table, key_heading) if has_ids else None
        self._width = len(headings)
        is_admin = is_admin_header(headings)
        # Each column's place, predicate or reason to be left out, and whether it holds lists.
        self._properties: list[tuple[int, str, bool]] = []
        self._left_out: list[tuple[int, str]] = []
        for place, heading in enumerate(headings):
            role = roles[place] if place < len(roles) else "property"
            typed = ADMIN_HEADING.fullmatch(heading) if is_admin else None
            predicate = typed["name"] if typed else heading
            if role == "property" and predicate:
                self._properties.append((place, predicate, bool(typed and typed["list"])))
            elif role not in ("subject", "id"):
                self._left_out.append((place, f"value of the column {heading[:40] or place + 1!r}"))

    def stage(self, cells: Sequence[str], staging: Staging) -> None:
        if any(cells[self._width :]):
            raise InputError(
                f"expected {self._width} fields, but found {len(cells)}; "
                "quote a value that holds the separator"
            )
        cells = ["" if cell == _NULL else cell for cell in cells]
        cells += [""] * (self._width - len(cells))
        name, key = cells[self._name], "" if self._key is None else cells[self._key]
        if not name:
            staging.skipped["row without a name"] += 1
            return
        node = staging.numbered(key, name) if key else staging.named(name)
        if key:
            staging.claim(name, node)
        if self._ids is not None and self._ids.setdefault(key or name, node) != node:
            raise InputError(f"the id {key[:40]!r} already belongs to another name")
        for place, predicate, is_list in self._properties:
            for value in cells[place].split(";") if is_list else [cells[place]]:
                if value := value.strip():
                    staging.add(node, predicate, value)
        staging.skipped.update(reason for place, reason in self._left_out if cells[place])


def _read_figure(cell: str) -> float:
    """The one number in a cell, whatever its unit, or else 0."""
    found = _FIGURE.fullmatch(cell.replace(",", ""))
    return float(found[1]) if found else 0


class TableReader:
    """A table whose layout is known. `columns` is the value of `--columns`, if it has one.

    `prefix` is what such a value must begin with to mean this table alone.
    """

    def __init__(self, table: Table, columns: str | None, prefix: str) -> None:
        self._table, self._is_given = table, bool(columns)
        self._sample = sample = list(islice(table.rows(), SAMPLE_ROWS))
        if any(_DIALOGUE_MARK.search(cell) for _, cells in sample for cell in cells):
            raise InputError(f"{table.where}: these are dialogues as text, which hold no triples")
        try:
            self.layout = given_layout(sample, columns) if columns else infer_layout(sample)
        except AmbiguityError as error:
            raise InputError(f"{table.where}:{error.line}: {error.explain(prefix)}") from None
        except InputError as error:
            raise InputError(f"{table.where}:{sample[0][0]}: {error}") from None

    def stage(self, staging: Staging, nodes: NodeTables) -> None:
        header_line, headings = self.layout.header or (0, [])
        number, follows_headers = header_line, not self.layout.holds_entities
        roles, known = self.layout.roles, {each for each in headings if len(each) > 1}
        # The one cell to look at in every row, for a sign of a header.
        place = next((roles.index(role) for role in ("predicate", "subject") if role in roles), 0)
        rows = self._table.rows(report=True)
        if self.layout.holds_entities:
            rows = self._drop_total(rows, staging)
        try:
            columns = self._columns(self.layout, nodes)
        except InputError as error:
            raise InputError(f"{self._table.where}:{number or 1}: {error}") from None
        for number, cells in rows:
            try:
                if number < header_line:
                    self._skip_title(cells, header_line, staging)
                # Where files were joined, a header may come again, or another one.
                elif cells == headings:
                    continue
                elif len(cells) <= place or not (role_of(cells[place]) or cells[place] in known):
                    columns.stage(cells, staging)
                elif follows_headers and is_triple_header(cells):
                    headings, roles = cells, triple_roles(cells)
                    columns = self._columns(Layout(roles, (number, cells), True), nodes)
                elif 2 * len(known.intersection(cells)) > len(headings) or (
                    not follows_headers and cells[place] == headings[place]
                ):
                    raise InputError("this looks like another header; give each table its own file")
                else:
                    columns.stage(cells, staging)
            except InputError as error:
                raise InputError(f"{self._table.where}:{number}: {error}") from None

    def _drop_total(self, rows: Iterator[Row], staging: Staging) -> Iterator[Row]:
        last = next(rows)
        for row in rows:
            yield last
            last = row
        if self._is_total(*last):
            staging.skipped[f"row of totals at {self._table.where}:{last[0]}"] += 1
        else:
            yield last

    def _is_total(self, line: int, cells: Sequence[str]) -> bool:
        """Whether a row named "Total" is bare or sums a column. A company may have that name."""
        others = {place: cell for place, cell in enumerate(cells) if cell}
        if heading_key(others.pop(self.layout.roles.index("subject"), "")) not in words("total"):
            return False
        header_line, _ = self.layout.header or (0, [])
        sums = dict.fromkeys(others, 0.0)
        for number, above in self._table.rows():
            for place in sums:
                if header_line < number < line and place < len(above):
                    sums[place] += _read_figure(above[place])
        return not others or any(
            total and math.isclose(total, _read_figure(others[place]))
            for place, total in sums.items()
        )

    def _columns(self, layout: Layout, nodes: NodeTables) -> TripleColumns | _EntityColumns:
        roles, name = list(layout.roles), self._table.name
        width = max(len(cells) for _, cells in self._sample)
        if len(roles) > width:
            raise InputError(f"--columns names {len(roles)} columns, but there are {width}")
        headings = list(layout.header[1]) if layout.header else []
        if self._is_given and not headings:
            # The usual width, so that a stray separator in a later row is still an error.
            headings = [str(place + 1) for place in range(count_columns(self._sample))]
        headings += [""] * (len(roles) - len(headings))
        if layout.holds_entities:
            columns: TripleColumns | _EntityColumns = _EntityColumns(roles, headings, name, nodes)
        else:
            if not self._is_given:
                self._find_ids(roles, nodes)
            columns = TripleColumns(roles, headings, "column", name, nodes)
        if layout.is_inferred or roles != list(layout.roles):
            say(printable(f"{self._table.where}: {self._describe(layout, roles)}"))
        return columns

    def _find_ids(self, roles: list[str], nodes: NodeTables) -> None:
        """`source` and `target` may hold ids. Beside a subject's name, a number is a value."""
        rows = [cells for _, cells in self._sample[1:] or self._sample]
        for end in ("subject", "object"):
            if end in roles and f"{end}_id" not in roles:
                place = roles.index(end)
                if not nodes.hold_most([cells[place] for cells in rows if len(cells) > place]):
                    return
                roles[place] = f"{end}_id"

    def _describe(self, layout: Layout, roles: list[str]) -> str:
        if not layout.header:
            number, cells = self._sample[0]
            if "subject_id" in roles:
                return f"no header found, so the columns are read as {', '.join(roles)}"
            return (
                f"no header found, so line {number} is read as a triple: {' | '.join(cells)[:200]}"
            )
        number, headings = layout.header
        parts = [
            f"{heading[:40]!r} is the {role}"
            for heading, role in zip(headings, roles, strict=False)
            if role not in ("", "property")
        ]
        if layout.holds_entities:
            parts.append("other headings are predicates")
        elif "predicate" not in roles:
            parts.append(f"the predicate is {self._table.name!r}")
        return f"line {number} is read as a header: {', '.join(parts)}"

    @staticmethod
    def _skip_title(cells: list[str], header_line: int, staging: Staging) -> None:
        if sum(map(bool, cells)) >= len(PARTS):
            raise InputError(
                "this could be a title or a triple; "
                f"remove it, or move it below the header on line {header_line}"
            )
        staging.skipped["line above the header"] += 1
