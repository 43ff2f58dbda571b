"""Tavily search without a key: https://docs.tavily.com/documentation/keyless"""

from vera_cli.providers import tavily

PROVIDER = tavily.PROVIDER._replace(
    id="tavily-keyless", label="Tavily (keyless)", requires_key=False, key_env=None
)
