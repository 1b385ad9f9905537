"""What every command does alike: results on standard output, the rest on standard error."""

import json
import sys
import unicodedata
from collections.abc import Callable
from typing import Any, NoReturn

from dialogue_kit.errors import InputError


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """A user's data, which must not be able to send commands to a terminal."""
    return "".join(" " if unicodedata.category(c) == "Cc" else c for c in text)


def print_result(result: dict[str, Any], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(result, ensure_ascii=False), flush=True)
        return
    width = max(map(len, result))
    for name, value in result.items():
        print(f"{name:<{width}}  {_readable(value)}")


def _readable(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_readable, value))}]"
    return f"{value:.4f}" if isinstance(value, float) else str(value)


def run_command(command: Callable[[], None]) -> None:
    """Run a command, turning what a user can mend into one message and an exit status."""
    try:
        command()
    except InputError as error:
        stop(f"error: {error}", 1)
    except BrokenPipeError:
        sys.exit(141)
    except OSError as error:
        stop(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}", 1
        )
    except UnicodeError:
        stop("error: text must be UTF-8; check the input and the terminal's encoding", 1)
    except KeyboardInterrupt:
        stop("interrupted", 130)


def stop(message: str, status: int) -> NoReturn:
    say(message)
    sys.exit(status)
