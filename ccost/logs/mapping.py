"""`--map` and `--set`: where each field of an event comes from, over what an adapter says."""

import json
import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatch
from typing import Any, NamedTuple, Self

from ccost.config import Config
from ccost.config.logs import FIELDS, JSON_FIELDS, check_fields
from ccost.errors import CcostError
from ccost.inputs import Options
from ccost.sql import literal


class Mapping(NamedTuple):
    """All that decides how a log's bytes become calls, besides its format."""

    paths: dict[str, str]
    values: dict[str, str]
    date_order: str | None = None
    encoding: str | None = None

    @classmethod
    def for_file(cls, path: str, options: Options, config: Config) -> Self:
        """Saved mappings in their order, then the command line: the last to name a field wins."""
        saved = [
            m for m in config.mappings if fnmatch(path, m.path) or fnmatch(path, f"*/{m.path}")
        ]
        account = {"account": options.account} if options.account else {}
        paths: dict[str, str] = {}
        values: dict[str, str] = {}
        for mapped, fixed in [
            *((m.map, m.set) for m in saved),
            (options.map, options.set | account),
        ]:
            paths = {f: p for f, p in (paths | mapped).items() if f not in fixed}
            values = {f: v for f, v in values.items() if f not in mapped} | fixed
        return cls(paths, values, options.date_order, options.encoding)

    def dumps(self) -> str:
        return json.dumps(self._asdict(), sort_keys=True) if any(self) else ""

    @classmethod
    def loads(cls, text: str) -> Self:
        return cls(**json.loads(text)) if text else cls({}, {})

    def select(self, adapted: Collection[str]) -> str:
        """The select list that gives every field, from an adapter that has the columns `adapted`."""
        return ", ".join(f"{self._field(field, adapted)} as {field}" for field in FIELDS)

    def _field(self, field: str, adapted: Collection[str]) -> str:
        is_json = field in JSON_FIELDS
        value = self._given(field, is_json) or (field if field in adapted else "null")
        if not is_json:
            return f"nullif({value}::varchar, '')"
        parts = [name for name in {**self.paths, **self.values} if name.startswith(f"{field}.")]
        if not parts:
            return f"nullif({value}::json, 'null')" if field != "usage" else f"{value}::json"
        pairs = [f"{literal(p.partition('.')[2])}, {self._given(p, True)}" for p in parts]
        built = f"json_object({', '.join(pairs)})"
        # Counts that are named one by one are all the counts; a tag joins the others.
        return (
            built if field == "usage" else f"json_merge_patch(coalesce({value}, '{{}}'), {built})"
        )

    def _given(self, field: str, is_json: bool) -> str | None:
        if field in self.values:
            text = literal(self.values[field])
            return "null" if text == "''" else f"to_json({text})" if is_json else text
        if field not in self.paths:
            return None
        extract = "json_extract" if is_json else "json_extract_string"
        return f"coalesce({', '.join(f'{extract}(line, {literal(p)})' for p in _pointers(self.paths[field]))})"


def _pointers(path: str) -> list[str]:
    """JSON pointers for a dotted path. A key may itself hold dots, as `gen_ai.system` does."""
    steps = re.sub(r"\[(\d+)\]", r".\1", path.removeprefix("$.")).split(".")
    steps = [step.replace("~", "~0").replace("/", "~1") for step in steps]
    return [
        "/" + "/".join([*steps[:split], ".".join(steps[split:])])
        for split in reversed(range(len(steps)))
    ]


def check_options(options: Options) -> None:
    try:
        check_fields({**options.map, **options.set})
    except ValueError as error:
        raise CcostError(f"--map and --set: {error}") from None


def leaves(value: Any, prefix: str = "", depth: int = 4) -> Iterator[tuple[str, Any]]:
    """Each dotted path in a line, with its value; parents come before their children."""
    for key, item in value.items() if isinstance(value, dict) and depth else ():
        yield prefix + key, item
        yield from leaves(item, f"{prefix}{key}.", depth - 1)
