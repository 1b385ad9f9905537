"""YAML that users write, read within limits and with errors that name the line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from omegaconf.errors import OmegaConfBaseException

from dialogue_kit.errors import InputError
from dialogue_kit.files import read_lines

_MAX_DEPTH = 16


def yaml_text(path: Path, max_bytes: int) -> str:
    if path.stat().st_size > max_bytes:
        raise InputError(f"{path}: may have at most {max_bytes:,} bytes")
    # Pasting from a page brings no-break spaces, which YAML does not take for spaces.
    text = "\n".join(line for _, line in read_lines(path)).replace("\xa0", " ")
    depth = 0
    with yaml_errors(path):
        for event in yaml.parse(text):
            line = event.start_mark.line + 1 if event.start_mark else 1
            # A few nested aliases expand to more values than memory holds.
            if isinstance(event, yaml.AliasEvent):
                raise InputError(f"{path}:{line}: aliases are not allowed")
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise InputError(f"{path}:{line}: nested more than {_MAX_DEPTH} deep")
    return text


@contextmanager
def yaml_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}:{line}: {error.problem}") from None
    except (yaml.YAMLError, OmegaConfBaseException) as error:
        raise InputError(f"{path}: not YAML: {str(error).splitlines()[0]}") from None


def read_texts(path: Path, max_bytes: int) -> tuple[Any, dict[str, int]]:
    """A file's values, and the line of each top key in lower case.

    Every scalar stays as typed: YAML would read 7.30, 12:30 and `no` as other things.
    """
    with yaml_errors(path):
        root = yaml.compose(yaml_text(path, max_bytes))

    def value(node: yaml.Node | None) -> Any:
        if isinstance(node, yaml.SequenceNode):
            return [value(item) for item in node.value]
        if not isinstance(node, yaml.MappingNode):
            return None if node is None or node.tag.endswith(":null") else node.value
        mapping = {}
        for key, item in node.value:
            if not isinstance(key.value, str) or key.value in mapping:
                raise InputError(f"{path}:{key.start_mark.line + 1}: a key is repeated or not text")
            mapping[key.value] = value(item)
        return mapping

    values = value(root)
    keys = root.value if isinstance(root, yaml.MappingNode) else []
    return values, {key.value.strip().lower(): key.start_mark.line + 1 for key, _ in keys}
