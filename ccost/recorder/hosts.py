"""Who sends the bill for a client's calls. Many providers speak OpenAI's or Anthropic's API."""

import re
from functools import lru_cache
from typing import Any

# Named as in pricing/providers.toml. A group captures the region. The first match wins.
_HOSTS = {
    "anthropic": r"api\.anthropic\.com|claude\.googleapis\.com|aws-external-anthropic\..+\.aws",
    "openai": r"(?:(\w+)\.)?api\.openai\.com",
    "aws": r"bedrock-[\w-]+\.([\w-]+)\.(?:amazonaws\.com|api\.aws)",
    "azure": r".+\.(?:openai|cognitiveservices|services\.ai)\.azure\.com",
    "vertex": r"(?:([\w-]+)-)?aiplatform\.googleapis\.com|aiplatform\.(\w+)\.rep\.googleapis\.com",
    "google": r".+\.googleapis\.com",
    "baseten": r"inference\.baseten\.co",
    "cerebras": r"api\.cerebras\.ai",
    "cloudflare": r"api\.cloudflare\.com",
    "cohere": r"api\.cohere\.(?:ai|com)",
    "databricks": r".+\.(?:databricks\.com|azuredatabricks\.net)",
    "deepseek": r"api\.deepseek\.com",
    "fireworks": r"api\.fireworks\.ai",
    "groq": r"api\.groq\.com",
    "minimax": r"api\.minimaxi?\.(?:com|io)",
    "mistral": r"api\.mistral\.ai",
    "moonshotai": r"api\.moonshot\.(?:ai|cn)",
    "novita": r"api\.novita\.ai",
    "openrouter": r"(?:api\.)?openrouter\.ai",
    "perplexity": r"api\.perplexity\.ai",
    "together": r"api\.together\.(?:xyz|ai)",
    "voyageai": r"api\.voyageai\.com",
    "x-ai": r"api\.x\.ai",
    "zai": r"api\.z\.ai",
    "zhipuai": r"open\.bigmodel\.cn",
}
# Behind a gateway, the client's class still names the cloud.
_CLASSES = {"Bedrock": "aws", "Vertex": "vertex", "Azure": "azure", "Foundry": "azure"}


def seller(client: Any) -> tuple[str | None, str | None]:
    """The provider and region. An unknown host has neither, and ingest goes by the model."""
    provider, region = _by_address(client.base_url.host, client.__class__)
    if provider in ("aws", "vertex") and not region:
        region = getattr(client, "aws_region", None) or getattr(client, "region", None)
    return provider, region


@lru_cache(maxsize=256)
def _by_address(host: str, kind: type) -> tuple[str | None, str | None]:
    for provider, pattern in _HOSTS.items():
        if match := re.fullmatch(pattern, host):
            return provider, match[match.lastindex] if match.lastindex else None
    names = " ".join(base.__name__ for base in kind.__mro__)
    return next((cloud for word, cloud in _CLASSES.items() if word in names), None), None
