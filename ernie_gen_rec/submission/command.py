"""The `submit` and `check` commands."""

import argparse
from pathlib import Path
from typing import Any

from dialogue_kit.commands import Commands, Parser
from dialogue_kit.console import print_result, say
from dialogue_kit.errors import InputError
from ernie_gen_rec.submission.checking import check
from ernie_gen_rec.submission.contest import SUBTASKS, read_tests
from ernie_gen_rec.submission.display import readable
from ernie_gen_rec.submission.writing import submit


def add_submit(commands: Commands) -> None:
    tests = Parser(add_help=False)
    for subtask in SUBTASKS:
        tests.add_argument(
            f"--{subtask}", type=Path, required=True, metavar="FILE", help="its test file"
        )

    write = commands.add(_submit, "write a LIC 2021 submission", tests, commands.as_json)
    write.add_argument("run", nargs="?", metavar="RUN", help="the run for every sub-task")
    for subtask in SUBTASKS:
        write.add_argument(f"--{subtask}-run", type=Path, metavar="RUN", help="in place of RUN")
    write.add_argument("--out", type=Path, required=True, metavar="FILE", help="the text file")
    write.add_argument("--zip", action="store_true", help="also write a zip of it, beside it")
    write.add_argument("--overwrite", action="store_true", help="replace a different submission")
    write.add_argument(
        "--processes", type=_processes, metavar="N", help="default: auto, one for each core"
    )

    read = commands.add(_check, "check anyone's LIC 2021 submission", tests, commands.as_json)
    read.add_argument("submission", type=Path, metavar="SUBMISSION", help="a text file or a zip")
    read.epilog = "The exit status is 1 if there is an error. Doubts leave it at 0."


def _processes(text: str) -> int | None:
    if text == "auto":
        return None
    if not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError("must be auto, or 1 or more")
    return int(text)


def _submit(given: argparse.Namespace, settings: list[str]) -> None:
    # RUN is optional, so argparse may have taken a setting for it.
    words = [given.run, *settings] if given.run else settings
    folders = [word for word in words if "=" not in word or Path(word).is_dir()][:1]
    runs = {}
    for subtask in SUBTASKS:
        if not (run := getattr(given, f"{subtask}_run") or next(iter(folders), None)):
            raise InputError(f"no run for {subtask}: give RUN, or --{subtask}-run RUN")
        runs[subtask] = Path(run)
    result = submit(
        runs,
        _test_files(given),
        given.out,
        [word for word in words if word not in folders],
        zipped=given.zip,
        overwrite=given.overwrite,
        processes=given.processes,
    )
    written = " and ".join(filter(None, (result["file"], result["zip"])))
    say(f"Wrote {written} in {result['seconds']:,.0f} seconds")
    if given.json:
        say(readable(result))
    _finish(result, as_json=given.json)


def _check(given: argparse.Namespace, settings: list[str]) -> None:
    if settings:
        raise InputError(f"{settings[0]}: check takes no settings")
    _finish(check(given.submission, read_tests(_test_files(given))), as_json=given.json)


def _test_files(given: argparse.Namespace) -> dict[str, Path]:
    return {subtask: getattr(given, subtask) for subtask in SUBTASKS}


def _finish(result: dict[str, Any], *, as_json: bool) -> None:
    if as_json:
        print_result(result, as_json=True)
    else:
        print(readable(result), flush=True)
    if not result["valid"]:
        raise SystemExit(1)
