"""Recipes: a YAML file and `key=value` overrides, checked against typed settings."""

import difflib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from omegaconf import OmegaConf
from pydantic import BaseModel, ConfigDict, ValidationError

from dialogue_kit.errors import InputError
from dialogue_kit.yaml_files import yaml_errors, yaml_text

MAX_RECIPE_BYTES = 100_000


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


S = TypeVar("S", bound=Settings)


def find_recipe(name: str, folder: Path) -> Path:
    """A recipe shipped in `folder`, or the user's file."""
    shipped = _shipped(folder)
    if name in shipped:
        return shipped[name]
    if not Path(name).is_file():
        raise InputError(f"recipe {name} is neither a file nor one of {', '.join(shipped)}")
    return Path(name)


def load_settings(
    kind: type[S], path: Path, overrides: Sequence[str] = (), shipped: Path | None = None
) -> S:
    """With `extends: NAME`, a recipe changes the one of that name in the folder `shipped`."""
    text = yaml_text(path, MAX_RECIPE_BYTES)
    values = _extended(path, text, shipped)
    for override in overrides:
        _apply(values, override)
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
    keys = [str(key) for key in problem["loc"]]
    name = ".".join(keys)
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        message = "unknown setting" + _suggestion(name, kind)
    # An error may be located at an override, at its section, or at one of its possible types.
    typed = [
        item for item in overrides if all(map(str.__eq__, item.partition("=")[0].split("."), keys))
    ]
    if typed:
        raise InputError(f"{typed[-1]}: {message}")
    raise InputError(f"{path}:{_line_of(keys, text)}: {name or 'recipe'}: {message}")


def flatten(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings as `section.key` and value."""
    flat = {}
    for key, value in values.items():
        name = prefix + key
        flat.update(flatten(value, f"{name}.") if isinstance(value, dict) else {name: value})
    return flat


def _extended(path: Path, text: str, shipped: Path | None) -> dict[Any, Any]:
    values = _parse(text, path)
    if shipped is None or "extends" not in values:
        return values
    bases, name = _shipped(shipped), str(values.pop("extends"))
    if name not in bases:
        line = _line_of(["extends"], text)
        raise InputError(f"{path}:{line}: extends must be one of {', '.join(bases)}")
    merged = _extended(bases[name], yaml_text(bases[name], MAX_RECIPE_BYTES), shipped)
    for key, value in values.items():
        both_sections = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both_sections else value
    return merged


def _shipped(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def _parse(text: str, path: Path) -> dict[Any, Any]:
    with yaml_errors(path):
        if not isinstance(yaml.compose(text), yaml.MappingNode):
            raise InputError(f"{path}:1: a recipe is a mapping of settings, such as `seed: 1`")
        values = OmegaConf.to_container(OmegaConf.create(text), resolve=False)
    # A section whose lines are all commented out.
    return {key: value for key, value in dict(values or {}).items() if value is not None}  # type: ignore[arg-type]


def _apply(values: dict[str, Any], override: str) -> None:
    name, equals, text = override.partition("=")
    if not (name and equals and text):
        raise InputError(f"{override}: a setting is written as key=value")
    *sections, key = name.split(".")
    for section in sections:
        values = values.setdefault(section, {})
        if not isinstance(values, dict):
            raise InputError(f"{override}: {section} is not a section")
    values[key] = None if text == "null" else text


def _suggestion(name: str, kind: type[Settings]) -> str:
    known = list(flatten(kind().model_dump()))
    same_key = [other for other in known if other.endswith(f".{name.rpartition('.')[2]}")]
    close = same_key or difflib.get_close_matches(name, known, n=1)
    return f"; did you mean {close[0]}?" if close else ""


def _line_of(keys: Sequence[str], text: str) -> int:
    node, line = yaml.compose(text), 1
    for key in keys:
        for name, value in node.value if isinstance(node, yaml.MappingNode) else []:
            if name.value == key:
                node, line = value, name.start_mark.line + 1
                break
    return line
