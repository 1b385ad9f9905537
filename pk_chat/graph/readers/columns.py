"""Which part of a triple each column of a table, or key of a JSON object, holds."""

import re
from collections.abc import Sequence

from dialogue_kit.errors import InputError
from pk_chat.graph.spelling import fold
from pk_chat.graph.staging import Staging

PARTS = ("subject", "predicate", "object")

_HEADINGS = {
    "subject": "subject subj s head h source from entity entity1 name "
    "主语 主体 实体 实体1 头实体 名称",
    "predicate": "predicate pred p relation relationship rel r property attribute attrname "
    "谓语 谓词 关系 属性",
    "object": "object obj o tail t target to value entity2 attrvalue "
    "宾语 客体 实体2 尾实体 属性值 值",
    "subject_id": "subjectid headid sourceid entityid",
    "object_id": "objectid tailid targetid",
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split()}
_EXPECTED = "subject, predicate and object, and optionally subject_id and object_id"


def role_of(heading: str) -> str | None:
    return _ROLES.get(re.sub("[-_\ufeff]", "", fold(heading)))


class Columns:
    """Stages rows that have these headings. `kind` is what a message calls one."""

    def __init__(self, headings: Sequence[str], kind: str) -> None:
        places: dict[str, int] = {}
        self._unknown: dict[int, str] = {}
        for place, heading in enumerate(headings):
            role = role_of(heading)
            if role in places:
                raise InputError(f"two {kind}s hold the {role}; the second is {heading!r}")
            if role:
                places[role] = place
            elif heading:
                self._unknown[place] = f"value of the unknown {kind} {heading[:40]!r}"
        if missing := [part for part in PARTS if part not in places]:
            raise InputError(f"no {kind} holds the {missing[0]}; the {kind}s are {_EXPECTED}")
        self._subject, self._predicate, self._object = (places[part] for part in PARTS)
        self._subject_id, self._object_id = places.get("subject_id"), places.get("object_id")
        self._used = frozenset(places.values())
        self._width = max(self._used) + 1
        self._has_gaps = len(self._used) < self._width

    def stage(self, cells: Sequence[str], staging: Staging) -> None:
        if len(cells) != self._width or self._has_gaps:
            self._check_other_cells(cells, staging)
        # A name pasted from a web page must be the same entity as that name typed.
        name = cells[self._subject].replace("\xa0", " ")
        predicate = cells[self._predicate].replace("\xa0", " ")
        if not name or not predicate:
            raise InputError(f"the {'predicate' if name else 'subject'} is blank")
        # The name is part of the identity, so that two files can each number their nodes from 1.
        if self._subject_id is not None and cells[self._subject_id]:
            subject = staging.node(f"id {cells[self._subject_id]!r} {name}", name)
        else:
            subject = staging.named(name)
        value = cells[self._object].replace("\xa0", " ")
        if self._object_id is None or not cells[self._object_id]:
            staging.add(subject, predicate, value)
        elif value:
            target = staging.node(f"id {cells[self._object_id]!r} {value}", value)
            staging.add(subject, predicate, target)
        else:
            raise InputError("the object has an id, but its name is blank")

    def _check_other_cells(self, cells: Sequence[str], staging: Staging) -> None:
        if len(cells) < self._width:
            raise InputError(f"expected {self._width} fields, but found {len(cells)}")
        for place, cell in enumerate(cells):
            if cell and place in self._unknown:
                staging.skipped[self._unknown[place]] += 1
            elif cell and place not in self._used:
                raise InputError(
                    f"field {place + 1}, {cell[:40]!r}, is no part of the triple; "
                    "remove it, or quote the value that it belongs to"
                )
