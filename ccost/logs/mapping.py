"""`--map` and `--set`: where each field of an event comes from, over what an adapter says."""

import json
import re
from collections.abc import Collection
from fnmatch import fnmatch
from typing import Any, NamedTuple, Self

from ccost.config import Config
from ccost.config.logs import FIELDS, JSON_FIELDS, check_fields
from ccost.errors import CcostError
from ccost.inputs import Options
from ccost.sql import literal

# The fields that an app may also name in the metadata that a format carries for it.
_LABELS = ("conversation_id", "turn", "journey", "step", "job", "tenant", "channel", "outcome")


class Mapping(NamedTuple):
    """All that decides how a log's bytes become calls, besides its format."""

    paths: dict[str, str]
    values: dict[str, str]
    date_order: str | None = None
    encoding: str | None = None

    @classmethod
    def for_file(cls, path: str, options: Options, config: Config) -> Self:
        """Saved mappings in their order, then the command line: the last to name a field wins."""
        layers = [
            (saved.map, saved.set)
            for saved in config.mappings
            if fnmatch(path, saved.path) or fnmatch(path, f"*/{saved.path}")
        ]
        account = {"account": options.account} if options.account else {}
        paths: dict[str, str] = {}
        values: dict[str, str] = {}
        for mapped, fixed in [*layers, (options.map, options.set | account)]:
            paths = {f: p for f, p in (paths | mapped).items() if f not in fixed}
            values = {f: v for f, v in values.items() if f not in mapped} | fixed
        return cls(paths, values, options.date_order, options.encoding)

    def dumps(self) -> str:
        return json.dumps(self._asdict(), sort_keys=True) if any(self) else ""

    @classmethod
    def loads(cls, text: str) -> Self:
        return cls(**json.loads(text)) if text else cls({}, {})

    def names(self, field: str) -> bool:
        return any(name.partition(".")[0] == field for name in self.paths | self.values)

    def found_in(self, record: dict[str, Any]) -> set[str]:
        """The mapped fields whose path a line has, even as null."""
        return {name for name, path in self.paths.items() if _has(record, _steps(path))}

    def select(self, adapted: Collection[str]) -> str:
        """The select list of every field, from an adapter that has the columns `adapted`."""
        line_hash = "line_hash" if "line_hash" in adapted else "null::ubigint as line_hash"
        fields = [f"{self._field(field, adapted)} as {field}" for field in FIELDS]
        return ", ".join(["source_id", "line", line_hash, *fields])

    def _field(self, field: str, adapted: Collection[str]) -> str:
        own = f"adapted.{field}" if field in adapted else "null"
        if field in _LABELS and "metadata" in adapted:
            own = f"coalesce(metadata ->> '{field}', {own})"
        value = self._given(field) or own
        if field not in JSON_FIELDS:
            return f"nullif({value}::varchar, '')"
        pairs = ", ".join(
            f"{literal(name.partition('.')[2])}, {self._given(name)}"
            for name in self.paths | self.values
            if name.startswith(f"{field}.")
        )
        if field == "usage":  # counts that are named one by one are all the counts
            return f"object_of(json_object({pairs}))" if pairs else f"{value}::json"
        value = f"nullif({value}::json, 'null')"
        merged = f"json_merge_patch(coalesce({value}, '{{}}'), json_object({pairs}))"
        return merged if pairs else value

    def _given(self, name: str) -> str | None:
        is_json = name.partition(".")[0] in JSON_FIELDS
        if name in self.values:
            text = literal(self.values[name])
            return "null" if text == "''" else f"to_json({text})" if is_json else text
        if name not in self.paths:
            return None
        extract = "json_extract" if is_json else "json_extract_string"
        tries = [f"{extract}(line, {literal(pointer)})" for pointer in _pointers(self.paths[name])]
        return f"coalesce({', '.join(tries)})"


def _steps(path: str) -> list[str]:
    return re.sub(r"\[(\d+)\]", r".\1", path.removeprefix("$.")).split(".")


def _has(value: Any, steps: list[str]) -> bool:
    items = dict(enumerate(value)) if isinstance(value, list) else value
    keys = {str(key): item for key, item in items.items()} if isinstance(items, dict) else {}
    return ".".join(steps) in keys or (steps[0] in keys and _has(keys[steps[0]], steps[1:]))


def _pointers(path: str) -> list[str]:
    """JSON pointers for a dotted path. A key may itself hold dots, as `gen_ai.system` does."""
    steps = [step.replace("~", "~0").replace("/", "~1") for step in _steps(path)]
    return [
        "/" + "/".join([*steps[:split], ".".join(steps[split:])])
        for split in reversed(range(len(steps)))
    ]


def check_options(options: Options) -> None:
    try:
        check_fields({**options.map, **options.set})
    except ValueError as error:
        raise CcostError(f"--map and --set: {error}") from None
