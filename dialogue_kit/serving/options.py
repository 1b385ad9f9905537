"""The options of both `serve` commands."""

import argparse

from dialogue_kit.commands import Parser


def add_address(command: Parser) -> None:
    command.add_argument(
        "--host", default="127.0.0.1", help="default: 127.0.0.1, which only this machine reaches"
    )
    command.add_argument(
        "--port", type=port, default=8000, metavar="N", help="0 picks a free one (default: 8000)"
    )


def port(text: str) -> int:
    if not 0 <= int(text) <= 65535:
        raise argparse.ArgumentTypeError("a port is from 0 to 65535")
    return int(text)
