"""The file that says which system wrote each row. Raters must not see it."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from dialogue_kit.errors import InputError
from dialogue_kit.files import read_json


class Row(BaseModel):
    system: str
    number: int
    dialogue: int


class Key(BaseModel):
    format_version: Literal[1]
    paper: str
    unit: str
    criteria: list[str] = Field(min_length=1)
    # Ratings run from 0 to this.
    top: int = Field(ge=1, le=100)
    seed: int
    systems: list[str]
    rows: dict[str, Row]


def read_key(path: Path) -> Key:
    try:
        return Key.model_validate(read_json(path))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the file"
        raise InputError(
            f"{path}: not a key from this version's `ratings export`: {place!r}: {fault['msg']}"
        ) from None
