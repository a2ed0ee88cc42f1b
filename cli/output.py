"""Results on stdout in each format, and messages on stderr. Users' text stays text in all."""

import csv
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ccost import words
from ccost.cli.options import Format

Row = Mapping[str, Any]
_NARROWEST_TEXT = 12


class Column(NamedTuple):
    key: str
    title: str
    write: Callable[[Any], str | Text] = words.text  # any other writer makes a figure: never cut
    left: bool = False  # align a figure, such as a bar or a date, to the left


class Grid(NamedTuple):
    columns: Sequence[Column]
    rows: Sequence[Row]
    total: Row | None = None


class Line(NamedTuple):
    """A paragraph; `verbatim` keeps its lines whole, for commands and TOML to paste."""

    text: str
    style: str = ""
    verbatim: bool = False


Block = Grid | Line


def show(
    output: Format, document: Any, rows: Sequence[Row], page: Callable[[], Iterable[Block]]
) -> None:
    """Print `document` as JSON, `rows` as CSV, or `page` as tables or Markdown."""
    if output == Format.json:
        _write_json(document)
    elif output == Format.csv:
        _write_csv(rows)
    elif output == Format.markdown:
        print("\n\n".join(_markdown(block) for block in page()))
    else:
        print_page(page())


def print_page(blocks: Iterable[Block], stderr: bool = False) -> None:
    console = Console(stderr=stderr, highlight=False)
    for number, block in enumerate(blocks):
        if number:
            console.print()
        if isinstance(block, Grid):
            console.print(_table(block, console.width), crop=False)
        else:
            console.print(Text(_lines(block.text), block.style), soft_wrap=block.verbatim)


def say(message: str, style: str = "") -> None:
    """A message on stderr, unwrapped so that `file:line` and commands can be copied."""
    Console(stderr=True).print(Text(_lines(message), style), soft_wrap=True)


def plain(value: Any) -> Any:
    """JSON's types, with money as a plain decimal string and instants marked as UTC."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Decimal):
        digits = f"{value:f}" if value else "0"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat() + ("" if value.tzinfo else "Z")
    return str(value)


def _lines(text: str) -> str:
    return "\n".join(words.text(line) for line in text.split("\n"))


def cells(grid: Grid) -> list[list[str | Text]]:
    rows = [*grid.rows, grid.total] if grid.total else grid.rows
    return [[c.write(row[c.key]) if c.key in row else "" for c in grid.columns] for row in rows]


def _table(grid: Grid, width: int) -> Table:
    """Names fold to fit the terminal. Figures never do: the table overflows before that."""
    body = cells(grid)
    widths = [
        max(cell_len(str(cell)) for cell in [*column.title.split(), "", *(row[n] for row in body)])
        for n, column in enumerate(grid.columns)
    ]
    names = [n for n, column in enumerate(grid.columns) if column.write is words.text]
    gaps = 2 * (len(widths) - 1)
    while names and sum(widths) + gaps > width:
        widest = max(names, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST_TEXT:
            break
        widths[widest] -= 1
    for n, column in enumerate(grid.columns):  # spare room goes to keeping titles on one line
        if 0 < cell_len(column.title) - widths[n] <= width - sum(widths) - gaps:
            widths[n] = cell_len(column.title)
    table = Table(
        box=box.SIMPLE,
        padding=(0, 1, 0, 0),
        pad_edge=False,
        show_edge=False,
        width=sum(widths) + gaps,
        show_footer=bool(grid.total),
    )
    footer = body.pop() if grid.total else [""] * len(widths)
    for n, column in enumerate(grid.columns):
        table.add_column(
            Text(words.text(column.title)),
            Text.assemble(footer[n]),
            justify="left" if column.left or n in names else "right",
            overflow="fold",
            width=widths[n],
        )
    for row in body:
        table.add_row(*(Text.assemble(cell) for cell in row))
    return table


def _markdown(block: Block) -> str:
    def escape(text: str | Text) -> str:
        return re.sub(r"([\\`*\[\]<>|&~#]|\b_|_\b)", r"\\\1", str(text))

    if isinstance(block, Line):
        text = _lines(block.text)
        return "    " + text.replace("\n", "\n    ") if block.verbatim else escape(text)
    head = [escape(words.text(column.title)) for column in block.columns]
    rule = [":--" if c.left or c.write is words.text else "--:" for c in block.columns]
    body = [[escape(cell) for cell in row] for row in cells(block)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *body])


def _write_json(document: Mapping[str, Any]) -> None:
    """A row at a time: there may be millions."""

    def indented(value: Any, depth: int) -> str:
        text = msgspec.json.format(msgspec.json.encode(plain(value))).decode()
        return text.replace("\n", "\n" + "  " * depth)

    for n, (key, value) in enumerate(document.items()):
        sys.stdout.write(f"{',' if n else '{'}\n  {indented(key, 1)}: ")
        if key == "rows" and value:
            sys.stdout.writelines(
                f"{',' if m else '['}\n    {indented(row, 2)}" for m, row in enumerate(value)
            )
            sys.stdout.write("\n  ]")
        else:
            sys.stdout.write(indented(value, 1))
    print("\n}")


def _write_csv(rows: Sequence[Row]) -> None:
    def cell(value: Any) -> Any:
        if isinstance(value, Mapping | list | tuple):
            return msgspec.json.encode(plain(value)).decode()
        if isinstance(value, str):
            # A spreadsheet would run text that starts like a formula.
            return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + words.text(value)
        return plain(value)

    names = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows([[cell(name) for name in names]] if names else [])
    writer.writerows([cell(row.get(name)) for name in names] for row in rows)
