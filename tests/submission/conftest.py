import json

import pytest

from dialogue_kit.synthetic import write_contest

NAMES = {"duconv": "duconv_{}.txt", "durecdial": "DuRecDial_{}.txt", "persona": "Persona_{}.json"}


class Contest:
    """A small synthetic contest, with its references read straight from the JSON."""

    def __init__(self, folder):
        write_contest(folder, dialogues=4, held_out=4)
        self.train, self.dev, self.files = (
            {task: folder / f"Dialog_{split}" / name.format(split) for task, name in NAMES.items()}
            for split in ("train", "dev", "testA")
        )
        self.parts = {
            task: [json.loads(line)["response"] for line in path.read_text().splitlines()]
            for task, path in self.files.items()
        }
        self.references = [line for part in self.parts.values() for line in part]

    def options(self, **changed):
        return [f"--{task}={path}" for task, path in (self.files | changed).items()]

    def without_references(self, task, path):
        records = map(json.loads, self.files[task].read_text().splitlines())
        path.write_text("".join(json.dumps(each | {"response": ""}) + "\n" for each in records))
        return path


@pytest.fixture(scope="session")
def contest(tmp_path_factory):
    return Contest(tmp_path_factory.mktemp("contest"))
