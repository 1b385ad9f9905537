"""Typer with `key=value` settings and one-line errors, and the options that commands share."""

import inspect
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer
from typer import Argument, BadParameter, Option
from typer.core import TyperCommand, TyperOption

from dialogue_kit import __version__
from dialogue_kit.console import printable, run_command, stop
from dialogue_kit.errors import InputError
from dialogue_kit.metrics import PROTOCOLS

F = TypeVar("F", bound=Callable[..., Any])


def choice(names: Sequence[str], **details: Any) -> Any:
    """An option whose values are among `names`."""

    def check(given: str | Sequence[str]) -> str | Sequence[str]:
        for name in [given] if isinstance(given, str) else given:
            if name not in names:
                raise BadParameter(f"there is no {name}; choose from {', '.join(names)}")
        return given

    return Option(callback=check, **{"metavar": "|".join(names), **details})


def files(meaning: str) -> Any:
    return Option(metavar="FILE", help=f"{meaning}; may be repeated", show_default=False)


# Every bare `key=value` becomes a value of this option.
Settings = Annotated[tuple[str, ...], Option("--set", hidden=True)]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="a run's folder")]
CorpusFile = Annotated[Path, Argument(metavar="FILE", help="a corpus")]
AsJson = Annotated[bool, Option("--json", help="print only JSON")]
OutRun = Annotated[Path, Option(metavar="RUN", help="the run's folder")]
Overwrite = Annotated[bool, Option("--overwrite", help="replace the run in --out")]
OverwriteFile = Annotated[
    bool, Option("--overwrite", help="replace a file that is not an earlier output of this kind")
]
StartFrom = Annotated[
    Path | None,
    Option("--from", metavar="RUN", help="fine-tune this run, by default by its recipe"),
]
DevFiles = Annotated[tuple[Path, ...], files("a corpus that picks the best checkpoint")]
OutReplies = Annotated[Path, Option(metavar="FILE", help="for the replies")]
Show = Annotated[int, Option(metavar="N", help="also show N replies")]
Replies = Annotated[Path | None, Option(metavar="FILE", help="score these, from `predict`")]
Protocol = Annotated[
    str,
    choice(
        PROTOCOLS,
        help="lic: corpus BLEU on words; lin2021: on characters; plato: smoothed sentence BLEU",
    ),
]
Host = Annotated[str, Option(help="only this machine reaches the default")]
Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="0 picks a free one")]
LOOPBACK, PORT = "127.0.0.1", 8000


class _Command(TyperCommand):
    """Settings may stand anywhere, and an option whose metavar ends in ... takes many words."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, list(self._expand(iter(args))))

    def _expand(self, words: Iterator[str]) -> Iterator[str]:
        options = {
            name: option
            for option in self.params
            if isinstance(option, TyperOption) and not option.is_flag
            for name in option.opts
        }
        open_list = None
        for word in words:
            name, equals, value = word.partition("=")
            is_setting = equals and re.fullmatch(r"\w[\w.-]*", name)
            if word == "--":
                yield from (word, *words)
            elif name in options:
                value = value if equals else next(words, "")
                if not value or (value.startswith("--") and not equals):
                    raise typer.TyperException(f"{name} needs a value")
                open_list = name if (options[name].metavar or "").endswith("...") else None
                yield f"{name}={value}"
            elif word.startswith("-"):
                open_list = None
                yield word
            elif is_setting and "password" in name.lower():
                raise InputError("a password goes in the environment, before the command")
            elif is_setting and "--set" in options and not Path(word).exists():
                yield f"--set={word}"
            else:
                yield f"{open_list}={word}" if open_list else word


class Program:
    """A group of commands. A function's name is its command's, and its docstring is the help."""

    def __init__(self, name: str, summary: str) -> None:
        self.name = name
        self.app = typer.Typer(
            help=summary,
            add_completion=False,
            rich_markup_mode=None,
            context_settings={"help_option_names": ["-h", "--help"]},
        )

        def print_version(wanted: bool) -> None:
            if wanted:
                print(f"{name} {__version__}")
                raise typer.Exit

        version = Option(
            "--version", callback=print_version, is_eager=True, help="Show the version."
        )

        @self.app.callback()
        def options(_: Annotated[bool, version] = False) -> None:
            pass

    def command(self, function: F) -> F:
        epilog = None
        if "settings" in inspect.signature(function).parameters:
            epilog = "Any further key=value overrides a setting of the recipe."
        self.app.command(function.__name__.rstrip("_"), cls=_Command, epilog=epilog)(function)
        return function

    def group(self, name: str, summary: str) -> "Program":
        group = Program(self.name, summary)
        self.app.add_typer(group.app, name=name)
        return group

    def run(self, argv: Sequence[str] | None = None) -> None:
        run_command(lambda: self._invoke(list(sys.argv[1:] if argv is None else argv)))

    def _invoke(self, words: list[str]) -> None:
        # Typer's own entry point would handle Ctrl-C and a closed pipe before run_command could.
        command = typer.main.get_command(self.app)
        try:
            with command.make_context(self.name, words) as context:
                command.invoke(context)
        except typer.Exit as error:
            sys.exit(error.exit_code)
        except typer.TyperException as error:
            stop(f"error: {printable(error.format_message()).rstrip('.')}; see --help", 2)
