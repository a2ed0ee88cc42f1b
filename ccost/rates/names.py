"""One spelling for each provider, model, service tier and region. Needs no catalogue."""

import re
import tomllib
from functools import cache
from pathlib import Path

import msgspec

from ccost import pricing

DATA = Path(pricing.__file__).parent
UNKNOWN = "unknown"
STANDARD = "standard"
GLOBAL = "global"
REGIONAL = "regional"  # on Bedrock: any route but the global one
VERTEX = "vertex"  # Google's second route, besides the Gemini API

_BEDROCK = re.compile(
    r"(?:(global|regional|us|us-gov|eu|apac|au|ca|in|jp)\.)?"
    r"(ai21|amazon|anthropic|cohere|deepseek|google|meta|minimax|mistral|moonshot|moonshotai"
    r"|nvidia|openai|qwen|writer|xai|zai)\.([a-z].*)"
)
_CLAUDE = re.compile(
    r"claude-(?:([a-z]+)-)?(\d)(?:[.-](\d))?(?!\d)(?(1)|-(haiku|sonnet|opus|fable|mythos))"
)
_MONTH, _DAY = "(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_SNAPSHOT = re.compile(rf"-((20\d\d-?)?{_MONTH}-?{_DAY}|{_MONTH}-20\d\d)(?=$|:)")


class KnownProvider(msgspec.Struct, forbid_unknown_fields=True):
    spellings: tuple[str, ...] = ()
    makes: tuple[str, ...] = ()
    timezone: str = "UTC"


@cache
def known_providers() -> dict[str, KnownProvider]:
    text = (DATA / "providers.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), dict[str, KnownProvider])


@cache
def _spellings() -> dict[str, str]:
    known = known_providers()
    return {_letters(text): name for name in known for text in (name, *known[name].spellings)}


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def provider_name(text: str) -> str:
    return _spellings().get(_letters(text), text.strip().lower())


def cleaned(model: str) -> str:
    """The id as its maker writes it, with its snapshot date if it has one."""
    name = re.sub(r"\[1m\]$| *\(amazon bedrock edition\)$", "", _last_part(model))
    name = re.sub(r"@(default|latest)$", "", "-".join(name.split())).replace("@", "-")
    if bedrock := _BEDROCK.fullmatch(name):
        name = re.sub(r"(-v1|-1(?=:))?(:\d+k?)*$", "", bedrock[3], count=1)
        name = f"deepseek-{name}" if bedrock[2] == "deepseek" else name
    if claude := _CLAUDE.match(name):
        family, major, minor = claude[1] or claude[4], claude[2], claude[3]
        version = major if minor in (None, "0") else f"{major}-{minor}"
        rest = re.sub(r"-v\d(:\d+)?|-latest", "", name[claude.end() :])
        # The family moved ahead of the version with Claude 4.
        name = f"claude-{version}-{family}" if major < "4" else f"claude-{family}-{version}"
        name += rest
    return re.sub(r"^ft-|^(?=.*\.ft-)", "ft:", name, count=1)


def undated(model: str) -> str:
    """Lower case, with no vendor and no snapshot. Fine-tunes of one base share `ft:<base>`."""
    name = cleaned(model)
    if name.startswith("ft:"):
        name = "ft:" + re.split(r":|\.ft-", name[3:])[0]
    return re.sub(r"^(gemini-\d.*)-(00\d|latest)$", r"\1", _SNAPSHOT.sub("", name))


def _last_part(model: str) -> str:
    return model.strip().lower().rstrip("/").rpartition("/")[2] or model.strip()


def host(model: str) -> str | None:
    """The cloud that bills a model, where only that cloud writes its id in this way."""
    text = model.strip().lower()
    if re.match(r"arn:aws[\w-]*:bedrock:", text) or _BEDROCK.fullmatch(_last_part(text)):
        return "aws"
    if re.search(r"claude.*@|(^|/)publishers/", text):
        return "google"
    return None


def path_provider(model: str) -> str | None:
    """The provider in `azure/gpt-4o` or `openrouter/openai/gpt-4o`."""
    first, slash, _ = model.strip().lower().removeprefix("accounts/").partition("/")
    return _spellings().get(_letters(first)) if slash else None


def tier_name(text: str | None) -> str:
    name = re.sub(r"^on.demand.?|.tier$", "", (text or "").strip().lower())
    if name in ("", "default", "auto", "standard_only", "not_available") or "unspecified" in name:
        return STANDARD
    return {"batches": "batch", "provisioned_throughput": "provisioned"}.get(name, name)


def home_region(provider: str) -> str:
    """Where a call runs when nothing says: Bedrock routes globally only if the id asks it to."""
    return REGIONAL if provider == "aws" else GLOBAL


def region_name(text: str | None, provider: str, model: str) -> str:
    """A Bedrock id says how the call was routed, which outranks where it was sent."""
    name = (text or "").strip().lower()
    if provider == "aws":
        route = _BEDROCK.fullmatch(_last_part(model))
        arn = re.match(r"arn:[\w-]+:bedrock:([\w-]+):", model)
        name = (route and route[1]) or name or (arn[1] if arn else "")
    return home_region(provider) if name in ("", "not_available", "default") else name
