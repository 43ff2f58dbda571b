"""Reads and checks config.toml and the environment variables that override it."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.net.urls import parse_domain, web_url
from vera_cli.store.files import read_settings
from vera_cli.store.home import Home
from vera_cli.values import Whole
from vera_cli.wording import by_audience, naming

MODES = ("ask", "auto", "readonly")
_RATE = re.compile(r"(\d+(?:\.\d+)?) ?/ ?(\d*) ?(s|sec|second|m|min|minute|h|hr|hour|d|day)s?")
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_TRUTH = {
    "1": True,
    "true": True,
    "yes": True,
    "on": True,
    "0": False,
    "false": False,
    "no": False,
    "off": False,
}


class ProviderSettings(NamedTuple):
    """One `[providers.ID]` table."""

    enabled: bool = True
    base_url: str | None = None
    command: str | None = None
    key_command: str | None = None
    request_gap: float = 0.0  # the `rate` setting, as seconds between requests
    monthly_limit: int | None = None
    engine: str | None = None
    contact: str | None = None
    types: tuple[str, ...] = ()  # that a script searches for
    filters: tuple[str, ...] = ()  # that a script applies


class Config(NamedTuple):
    """The settings in force: those of the file at `path`, and over them those of the environment."""

    path: Path
    mode: str = "ask"
    provider: str | None = None
    order: tuple[str, ...] | None = None
    removed: tuple[str, ...] = ()
    allow_private: bool = False
    timeout: float | None = None
    max_chars: int | None = None
    cache_mb: int = limits.CACHE_MB
    max_results: int = limits.MAX_COUNT
    render: str = "never"
    browser: str | None = None
    contact: str | None = None
    providers: Mapping[str, ProviderSettings] = {}
    ranking: Mapping[str, tuple[str, ...]] = {}
    extensions: Mapping[str, dict[str, Any]] = {}
    notices: tuple[str, ...] = ()

    @property
    def cache_bytes(self) -> int:
        return self.cache_mb * limits.MB

    def settings_for(self, provider_id: str) -> ProviderSettings:
        settings = self.providers.get(provider_id, ProviderSettings())
        variable = f"VERA_{re.sub('[-.]', '_', provider_id).upper()}_BASE_URL"
        return settings._replace(
            contact=settings.contact or self.contact, **_from_environment(base_url=(variable, parse_base_url))
        )

    def check_count(self, option: str, value: object) -> None:
        """Refuses a number of results that `max_results` does not allow."""
        allowed = Whole(1, self.max_results)
        if value is None or allowed.clean(value):
            return
        where = "VERA_MAX_RESULTS"
        if not os.environ.get(where, "").strip():  # which would beat the file
            where = f"max_results in {self.path} or {where}"
        way_out = f"To allow up to {limits.HIGHEST_MAX_COUNT}, set {where}."
        hint = by_audience(way_out, way_out, "Only the user can allow more, with the setting max_results.")
        can_be_raised = self.max_results < limits.HIGHEST_MAX_COUNT
        raise VeraError(
            "usage", naming(option, after=f" must be {allowed.expected}"), hint if can_be_raised else ""
        )

    def refuse_if_readonly(self, action: str) -> None:
        if self.mode == "readonly":
            way_out = "Unset VERA_MODE" if os.environ.get("VERA_MODE") else f"Change mode in {self.path}"
            hint = by_audience(
                f"{way_out} to allow it.", f"{way_out} to allow it.", "Only the user can allow it."
            )
            raise VeraError("readonly", f"readonly mode refuses to {action}", hint)


def load_config(home: Home) -> Config:
    text = read_settings(home.config_path)
    config = parse_config(text, home.config_path) if text else Config(home.config_path)
    return config._replace(
        **_from_environment(
            mode=("VERA_MODE", _mode),
            provider=("VERA_PROVIDER", _id),
            allow_private=("VERA_ALLOW_PRIVATE", _truth),
            timeout=("VERA_TIMEOUT", _seconds),
            max_chars=("VERA_MAX_CHARS", _max_chars),
            max_results=("VERA_MAX_RESULTS", _max_results),
            render=("VERA_RENDER", _render),
            browser=("VERA_BROWSER", _program),
        )
    )


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        reason = "nested too deeply" if isinstance(error, RecursionError) else str(error)
        reason = reason.replace("at end of document", f"at line {len(text.splitlines())}, at its end")
        raise VeraError("config", f"{path} is not valid TOML: {reason}", "Correct that line.") from None


def parse_config(text: str, path: Path) -> Config:
    reader = _Reader(text, path)
    provider_checks: _Checks = {
        "enabled": _truth,
        "base_url": parse_base_url,
        "command": _text,
        "key_command": _text,
        "rate": _interval,
        "monthly_limit": _amount,
        "engine": _text,
        "types": parse_types,
        "filters": parse_filter_names,
        "contact": _contact,
    }

    def provider_settings(name: str, table: object) -> ProviderSettings:
        given = reader.table(table, f"providers.{name}.", provider_checks)
        return ProviderSettings(request_gap=given.pop("rate", 0.0), **given)

    values = reader.table(
        parse_toml(text, path),
        "",
        {
            "mode": _mode,
            "provider": _id,
            "order": _ids,
            "removed": _ids,
            "allow_private": _truth,
            "timeout": _seconds,
            "max_chars": _max_chars,
            "cache_mb": _amount,
            "max_results": _max_results,
            "render": _render,
            "browser": _program,
            "contact": _contact,
            "providers": lambda tables: {
                _id(name): provider_settings(name, table) for name, table in _tables(tables).items()
            },
            "ranking": lambda table: reader.table(table, "ranking.", {"boost": _domains, "block": _domains}),
            "extensions": lambda tables: {_id(name): table for name, table in _tables(tables).items()},
        },
    )
    return Config(path, **values, notices=tuple(reader.notices))


def same_name(name: str) -> str:
    """Settings are matched whatever their letter case, and with `-` for `_`."""
    return name.strip().lower().replace("-", "_")


_Checks = Mapping[str, Callable[[Any], Any]]


class _Reader:
    """Checks the tables of a config, and names the line of whatever is wrong."""

    def __init__(self, text: str, path: Path) -> None:
        self._path = path
        self._code = re.sub("#.*", "", text)
        self.notices: list[str] = []

    def table(self, table: object, prefix: str, checks: _Checks) -> dict[str, Any]:
        if not isinstance(table, dict):
            raise ValueError("a table")
        values = {}
        for written, value in table.items():
            name = same_name(written)
            if name not in checks:
                known = ", ".join(checks)
                self.notices.append(f"{self._place(prefix, written)} is ignored. Settings there: {known}.")
            elif name in values:
                raise VeraError("config", f"{self._place(prefix, written)} is set twice", "Remove one.")
            else:
                try:
                    values[name] = checks[name](value)
                except ValueError as expected:
                    raise VeraError("config", f"{self._place(prefix, written)} must be {expected}") from None
        return values

    def _place(self, prefix: str, name: str) -> str:
        """tomllib keeps no positions, so the line is found by looking for each part of the name in turn."""
        found = None
        for part in (prefix + name).split("."):
            key = re.compile(rf"(?<![\w-]){re.escape(part)}[\"']?[ \t]*[.\]=]", re.IGNORECASE)
            if not (found := key.search(self._code, found.end() if found else 0)):
                break
        line = f", line {self._code.count(chr(10), 0, found.start()) + 1}" if found else ""
        return f"{self._path}{line}: {prefix}{name}"


def _from_environment(**sources: tuple[str, Callable[[Any], Any]]) -> dict[str, Any]:
    values = {}
    for name, (variable, check) in sources.items():
        if text := os.environ.get(variable, "").strip():
            try:
                values[name] = check(text)
            except ValueError as expected:
                raise VeraError("config", f"{variable} must be {expected}") from None
    return values


# Each check returns the clean value, or raises ValueError with words for what it expects.


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("text in quotes")
    return value.strip()


def _id(value: object) -> str:
    return _text(value).lower()


def _texts(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError('a list such as ["a", "b"]')
    return [item for item in value if item.strip()]


def _ids(value: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_id, _texts(value))))


def _domains(value: object) -> tuple[str, ...]:
    domains = {text: parse_domain(text) for text in _texts(value)}
    if wrong := [text for text, domain in domains.items() if not domain]:
        raise ValueError(f"a list of domains such as example.com, and {wrong[0]!r} is not one")
    return tuple(filter(None, domains.values()))


def _tables(value: object) -> dict[str, dict[str, Any]]:
    if not isinstance(value, dict) or not all(isinstance(table, dict) for table in value.values()):
        raise ValueError("a set of tables, one for each ID")
    if len(set(map(_id, value))) < len(value):
        raise ValueError("free of IDs that differ only in letter case")
    return value


def _mode(value: object) -> str:
    if _id(value) not in MODES:
        raise ValueError("ask, auto or readonly")
    return _id(value)


def _render(value: object) -> str:
    if (word := str(value).strip().lower()) not in ("never", "auto", "always"):
        raise ValueError('"never", "auto" or "always"')
    return word


def _program(value: object) -> str | None:
    if "\0" in (text := _text(value)):
        raise ValueError("the name or the path of a program")
    return text or None


def _truth(value: object) -> bool:
    if (truth := _TRUTH.get(str(value).strip().lower())) is None:
        raise ValueError("true or false")
    return truth


def _amount(value: object) -> int:
    if type(value) is not int or value < 0:
        raise ValueError("a whole number, 0 or more, without quotes")
    return value


def _max_chars(value: object) -> int:
    if not re.fullmatch("[0-9]{1,18}", text := str(value).strip()):
        raise ValueError("a whole number, 0 or more")
    return int(text)


def _max_results(value: object) -> int:
    if not re.fullmatch("[0-9]{1,9}", text := str(value).strip()) or not (
        1 <= int(text) <= limits.HIGHEST_MAX_COUNT
    ):
        raise ValueError(f"a whole number from 1 to {limits.HIGHEST_MAX_COUNT}")
    return int(text)


def _seconds(value: object) -> float:
    number = re.fullmatch(r"(\d+(?:\.\d+)?) ?s?", str(value).strip().lower())
    if not number or not 0 < float(number[1]) <= limits.MAX_SECONDS:
        raise ValueError(f"a number of seconds, above 0 and up to {limits.MAX_SECONDS:g}")
    return float(number[1])


def _contact(value: object) -> str:
    if not re.fullmatch(r"[ -'*-\[\]-~]{0,200}", text := _text(value)):  # it goes into a header's comment
        raise ValueError("an email or web address in ASCII, without round brackets or backslashes")
    return text


def _interval(value: object) -> float:
    match = _RATE.fullmatch(" ".join(str(value).lower().split()))
    if not match or not float(match[1]):
        raise ValueError('a rate such as "1/s", "30/m" or "100/h"')
    return int(match[2] or 1) * _UNIT_SECONDS[match[3][0]] / float(match[1])


def parse_types(value: object) -> tuple[str, ...]:
    from vera_cli.sdk.types import TYPES

    return _some_of(TYPES, value)


def parse_filter_names(value: object) -> tuple[str, ...]:
    from vera_cli.sdk.types import FILTERS

    return _some_of(FILTERS, value)


def _some_of(choices: tuple[str, ...], value: object) -> tuple[str, ...]:
    """From a list, or from words between commas."""
    words = value.split(",") if isinstance(value, str) else value
    names = tuple(dict.fromkeys(map(same_name, _texts(words))))
    if wrong := [name for name in names if name not in choices]:
        raise ValueError(f"some of {', '.join(choices)}, and {wrong[0]!r} is not one")
    return names


def parse_base_url(value: object) -> str:
    url = web_url(_text(value))
    if not url or "?" in url or "#" in url:
        raise ValueError("a URL that starts with http:// or https://, with no ? or # part")
    return url.rstrip("/")
