"""The rules that all three programs' arguments follow."""

from pathlib import Path
from typing import Annotated

import pytest
from typer import Argument, Option

from dialogue_kit.cli import toolkit
from dialogue_kit.cli.parsing import AsJson, Program, Settings
from ernie_gen_rec import cli as recommender
from pk_chat import cli as chat


@pytest.fixture
def parse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rate=1").mkdir()
    program, seen = Program("program", "A program."), []

    @program.command
    def job(
        run: Annotated[str | None, Argument()] = None,
        out: str | None = None,
        only: Annotated[tuple[str, ...], Option(metavar="NAME...")] = (),
        as_json: AsJson = False,
        settings: Settings = (),
    ):
        seen.append((run, out, list(only), list(settings)))

    def parse(line):
        program.run(["job", *line.split()])
        return seen.pop()

    return parse


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a.b=1 run --out x c=2", ("run", "x", [], ["a.b=1", "c=2"])),
        ("a=1", (None, None, [], ["a=1"])),
        ("rate=1 --out x=y rate=2", ("rate=1", "x=y", [], ["rate=2"])),
        ("--only a b c=1 d --json run --only=e f", ("run", None, [*"abdef"], ["c=1"])),
        ("--only a --out x run", ("run", "x", ["a"], [])),
        ("a=1 -- --run", ("--run", None, [], ["a=1"])),
    ],
)
def test_settings_stand_anywhere_and_a_list_takes_many_words(parse, line, expected):
    assert parse(line) == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--out --json", "--out needs a value"),
        ("--only", "--only needs a value"),
        ("one two", "two"),
        ("--password=swordfish", "--password"),
        ("NEO4J_PASSWORD=swordfish", "in the environment"),
    ],
)
def test_a_bad_argument_is_one_line_that_shows_no_password(parse, capsys, line, message):
    with pytest.raises(SystemExit) as stop:
        parse(line)
    output, error = capsys.readouterr()
    assert stop.value.code and not output
    assert message in error and error.count("\n") == 1 and "swordfish" not in error


@pytest.mark.parametrize("cli", [toolkit, recommender, chat])
def test_every_command_has_help(cli, capsys):
    for command in cli.program.app.registered_commands:
        with pytest.raises(SystemExit, match="0"):
            cli.program.run([command.name, "--help"])
        assert command.callback.__doc__.splitlines()[0] in capsys.readouterr().out
