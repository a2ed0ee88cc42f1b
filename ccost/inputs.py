"""What ingest is given, and what it says of each file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Options:
    map: dict[str, str] = field(default_factory=dict)  # event field -> dotted path in the line
    set: dict[str, str] = field(default_factory=dict)  # event field -> value
    account: str | None = None
    replace: bool = False
    date_order: Literal["dmy", "mdy"] | None = None
    decimal_mark: Literal[".", ","] | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Input:
    name: str  # as the user wrote it: for messages
    path: str  # absolute, or `-`: what the ledger knows it by
    content: Path  # its bytes, decompressed


@dataclass
class Loaded:
    """What became of one file."""

    name: str
    format: str | None = None
    added: int = 0  # calls, outcomes or bill rows that are new to the ledger
    duplicate: int = 0
    replaced: int = 0  # stored rows that this file took the place of
    skipped: int = 0  # rows that are not LLM usage
    rejected: int = 0
    problems: list[tuple[int, str]] = field(default_factory=list)  # the first rejected lines
    notes: list[str] = field(default_factory=list)
    error: str | None = None  # why nothing of the file was loaded
