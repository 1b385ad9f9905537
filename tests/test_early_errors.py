"""A bad argument is reported before Paddle loads, and leaves nothing behind."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from run_formats import with_tensors

TESTS = Path(__file__).parent
# One process makes every call, and says for each what it printed and whether Paddle was loaded.
PROGRAM = """
import contextlib, importlib, io, json, sys
for line in json.load(sys.stdin):
    package, *words = line.split()
    with contextlib.redirect_stderr(io.StringIO()) as said, contextlib.suppress(SystemExit):
        importlib.import_module(package + ".cli").main(words)
    print(json.dumps([said.getvalue(), "paddle" in sys.modules]))
"""
FILES = "--train corpus --dev corpus"
CONTEST = "--duconv corpus --durecdial corpus --persona corpus"
SHARED = {
    "predict gone corpus --out new": "gone: not a run",
    "predict OTHER corpus --out new": "a run of",
    "predict RUN gone --out new": "gone: No such file",
    "predict RUN notes --out new": "notes:1",
    "predict RUN corpus --out notes": "notes exists",
    "predict RUN corpus --out notes/new": "notes: not a folder",
    "predict RUN corpus --out new decoding.bems=2": "unknown setting",
    "predict RUN corpus --out new model.dropout=0": "only decoding settings",
    "evaluate gone corpus": "gone: not a run",
    "evaluate RUN full": "full: Is a directory",
    "evaluate RUN corpus --replies gone": "gone: No such file",
    "serve gone --port 0": "gone: not a run",
    "serve RUN --port 0 decoding.beams=0": "decoding.beams=0",
    "train --recipe demo --train gone --dev corpus --out new": "gone: No such file",
    "train --recipe demo --train corpus --dev notes --out new": "notes:1",
    f"train --recipe demo {FILES} --out full": "is not a run",
    f"train --recipe demo {FILES} --out notes": "notes: not a folder",
    f"train --recipe demo {FILES} --out RUN": "holds another run",
    f"train --recipe paper {FILES} --out new model.backbone=/gone/model": "no such folder",
    f"train --from RUN {FILES} --out new model.layers=9": "cannot change",
    f"train --from RUN {FILES} --out RUN": "would be changed",
    "demo --out full": "is not a run",
}
CASES = {
    **{
        f"{package} {line.replace('RUN', run).replace('OTHER', other)}": message
        for package, run, other in (("ernie_gen_rec", "rec", "pk"), ("pk_chat", "pk", "rec"))
        for line, message in SHARED.items()
    },
    "ernie_gen_rec chat gone corpus": "gone: not a run",
    "ernie_gen_rec chat rec gone": "gone: No such file",
    "ernie_gen_rec selfplay pk corpus": "a run of",
    "ernie_gen_rec selfplay rec corpus --out notes": "notes exists",
    f"ernie_gen_rec submit rec {CONTEST} --out notes/new": "notes: not a folder",
    f"ernie_gen_rec submit rec {CONTEST} --out new": "--duconv: corpus is in the",
    f"ernie_gen_rec check gone {CONTEST}": "gone: No such file",
    "pk_chat chat pk --graph gone": "gone",
    "pk_chat train --graph gone --out new": "gone",
    "pk_chat train --train corpus --out new": "--train and --dev",
    "dialogue_kit inspect notes gone": "gone: No such file",
    "dialogue_kit retrieve --train corpus --test gone --out new": "gone: No such file",
    "dialogue_kit compare rec --html notes/new": "notes: not a folder",
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arguments")
    for name, source in (("rec", "recommender"), ("pk", "chat")):
        with_tensors(shutil.copytree(TESTS / source / "format_1", folder / name))
    shutil.copy(folder / "rec" / "dialogues.jsonl", folder / "corpus")
    (folder / "full").mkdir()
    for path in (folder / "notes", folder / "full" / "notes"):
        path.write_text('{"mine": 1}\n')
    before = set(folder.rglob("*"))
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        input=json.dumps([*CASES]),
        cwd=folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert set(folder.rglob("*")) == before
    return dict(zip(CASES, map(json.loads, done.stdout.splitlines()), strict=True))


@pytest.mark.parametrize("line", CASES)
def test_a_bad_argument_is_reported_without_paddle(outcomes, line):
    said, loaded_paddle = outcomes[line]
    assert said.count("error: ") == 1 and CASES[line] in said and not loaded_paddle
