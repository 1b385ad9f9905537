"""A comparison for the terminal, as Markdown and as LaTeX."""

import re
import textwrap
import unicodedata

from dialogue_kit.console import printable
from dialogue_kit.reports.comparison import Comparison
from dialogue_kit.reports.tables import PREFACE, Table, notes_of, tables_of

_LINE = 100
# Besides markup: what would number a list, and what would become a link by itself.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#@]|(?<=\d)[.)](?= )|:(?=//)|(?<=www)\.")
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # After a line break or \item, these would be read as its arguments.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def terminal(comparison: Comparison) -> str:
    def note(text: str) -> str:
        return textwrap.fill(
            printable(text),
            _LINE,
            initial_indent="- ",
            subsequent_indent="  ",
            break_long_words=False,
        )

    blocks = [textwrap.fill(PREFACE, _LINE)]
    for section in comparison.sections:
        for table in (part for whole in tables_of(section) for part in whole.narrow()):
            blocks.append(printable(f"== {section.title}: {table.title}") + "\n" + _aligned(table))
        blocks.append("\n".join(map(note, notes_of(section))))
    # Not wrapped, as they hold commands to copy.
    blocks.append("\n".join(map(printable, comparison.notes)))
    return _joined(blocks)


def markdown(comparison: Comparison) -> str:
    def plain(text: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", printable(text).strip())

    def line(cells: list[str]) -> str:
        return f"| {' | '.join(map(plain, cells))} |"

    def bullets(notes: list[str]) -> str:
        return "\n".join("- " + re.sub("^[-+]", r"\\\g<0>", plain(note)) for note in notes)

    blocks = ["# Comparison", PREFACE, bullets(comparison.notes)]
    for section in comparison.sections:
        blocks.append(f"## {plain(section.title)}")
        for table in tables_of(section):
            rows = [line(row) for block in table.blocks for row in block]
            rule = "|---" * len(table.header) + "|"
            blocks += [f"### {plain(table.title)}", "\n".join([line(table.header), rule, *rows])]
        blocks.append(bullets(notes_of(section)))
    return _joined(blocks)


def latex(comparison: Comparison) -> str:
    def plain(text: str) -> str:
        return "".join(_LATEX.get(character, character) for character in printable(text))

    def line(cells: list[str]) -> str:
        return " & ".join(map(plain, cells)) + r" \\"

    def bullets(notes: list[str]) -> str:
        items = [rf"\item {plain(note)}" for note in notes]
        return "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"]) if items else ""

    blocks = [r"% For \input in a document that has \usepackage{graphicx}.", plain(PREFACE)]
    for section in comparison.sections:
        for table in (part for whole in tables_of(section) for part in whole.narrow()):
            lines = [
                r"\begin{table}[htbp]",
                rf"\caption{{{plain(f'{section.title}: {table.title}')}}}",
                r"\resizebox{\linewidth}{!}{%",
                rf"\begin{{tabular}}{{{'l' * len(table.header)}}}",
            ]
            for block in ([table.header], *table.blocks):
                lines += [r"\hline", *map(line, block)]
            blocks.append("\n".join([*lines, r"\hline", r"\end{tabular}}", r"\end{table}"]))
        if notes := notes_of(section):
            blocks.append(rf"\paragraph{{{plain(section.title)}}}" + "\n" + bullets(notes))
    return _joined([*blocks, bullets(comparison.notes)])


def _aligned(table: Table) -> str:
    blocks = [
        [list(map(printable, row)) for row in rows] for rows in ([table.header], *table.blocks)
    ]
    columns = zip(*(row for rows in blocks for row in rows), strict=True)
    widths = [max(map(_width, column)) for column in columns]

    def line(cells: list[str]) -> str:
        padded = (
            cell + " " * (size - _width(cell)) for cell, size in zip(cells, widths, strict=True)
        )
        return "  ".join(padded).rstrip()

    rule = "\n" + line(["-" * size for size in widths]) + "\n"
    return rule.join("\n".join(map(line, rows)) for rows in blocks)


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def _joined(blocks: list[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
