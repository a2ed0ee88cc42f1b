"""What to ask each provider for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from ccost.periods import DAY, Period


@dataclass(frozen=True)
class Report:
    name: str
    path: str
    group_by: tuple[str, ...]
    columns: dict[str, str | None]  # these mark its rows, even in a period with none
    limit: int = 31  # the most daily buckets on a page


@dataclass(frozen=True)
class Api:
    url: str
    key_variables: tuple[str, ...]
    headers: Callable[[str], dict[str, str]]
    organization: Callable[[Mapping[str, str]], str | None]  # from a response's headers
    span: Callable[[Period], dict[str, Any]]  # as a query and a bucket both write it
    group_by: str
    reports: tuple[Report, ...]


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def _openai_organization(headers: Mapping[str, str]) -> str | None:
    """Only an id will match the dashboard's exports, and the header may hold a name."""
    said = headers.get("openai-organization", "")
    return said if said.startswith("org-") else None


APIS = {
    "anthropic": Api(
        "https://api.anthropic.com",
        ("ANTHROPIC_ADMIN_KEY", "ANTHROPIC_ADMIN_API_KEY"),
        lambda key: {
            "x-api-key": key,
            "anthropic-version": "2023-06-01",
            "anthropic-beta": "fast-mode-2026-02-01",  # to group by speed
        },
        lambda headers: headers.get("anthropic-organization-id"),
        lambda period: {
            "starting_at": f"{period.first}T00:00:00Z",
            "ending_at": f"{period.last + DAY}T00:00:00Z",
        },
        "group_by[]",
        (
            Report(
                "usage",
                "/v1/organizations/usage_report/messages",
                (
                    "model",
                    "workspace_id",
                    "api_key_id",
                    "service_tier",
                    "context_window",
                    "inference_geo",
                    "speed",
                ),
                {"uncached_input_tokens": None},
            ),
            Report(
                "cost",
                "/v1/organizations/cost_report",
                ("description", "workspace_id"),
                {"amount": None},
            ),
        ),
    ),
    "openai": Api(
        "https://api.openai.com",
        ("OPENAI_ADMIN_KEY", "OPENAI_ADMIN_API_KEY"),
        lambda key: {"authorization": f"Bearer {key}"},
        _openai_organization,
        lambda period: {
            "start_time": int(_midnight(period.first).timestamp()),
            "end_time": int(_midnight(period.last + DAY).timestamp()),
        },
        "group_by",
        (
            Report(
                "completions",
                "/v1/organization/usage/completions",
                ("model", "project_id", "api_key_id", "batch", "service_tier"),
                {"object": "completions", "output_tokens": None},
            ),
            Report(
                "embeddings",
                "/v1/organization/usage/embeddings",
                ("model", "project_id", "api_key_id"),
                {"object": "embeddings"},
            ),
            Report(
                "cost",
                "/v1/organization/costs",
                ("line_item", "project_id"),
                {"object": "costs", "amount.value": None},
                180,
            ),
        ),
    ),
}
