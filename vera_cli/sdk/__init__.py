"""The names that a provider may import. Nothing else in vera is public."""

from vera_cli.errors import ProviderError
from vera_cli.sdk.responses import compact, dig, failure, read_json, rows
from vera_cli.sdk.types import Filters, Provider, Rate, Request, Result

API = 1

__all__ = [
    "API",
    "Filters",
    "Provider",
    "ProviderError",
    "Rate",
    "Request",
    "Result",
    "compact",
    "dig",
    "failure",
    "read_json",
    "rows",
]
