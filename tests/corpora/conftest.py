import json

import pytest

from dialogue_kit.corpora import read_dialogues
from dialogue_kit.errors import InputError


@pytest.fixture
def save(tmp_path):
    """Write records as JSON Lines. Text and bytes are written as they are."""

    def save(*records):
        lines = [r if isinstance(r, str | bytes) else json.dumps(r) for r in records]
        path = tmp_path / "corpus"
        path.write_bytes(b"\n".join(x if isinstance(x, bytes) else x.encode() for x in lines))
        return path

    return save


@pytest.fixture
def read(save):
    return lambda *records: list(read_dialogues(save(*records)))


@pytest.fixture
def refusal(save):
    """The `line: cause` with which a file is refused."""

    def refusal(*records):
        path = save(*records)
        with pytest.raises(InputError) as error:
            list(read_dialogues(path))
        assert str(error.value).startswith(f"{path}:")
        return str(error.value).removeprefix(f"{path}:")

    return refusal
