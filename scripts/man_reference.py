"""What the man pages say beyond the help: exit codes, limits, files and environment."""

from typing import NamedTuple

from vera_cli import limits
from vera_cli.net.tls import CA_VARIABLES
from vera_cli.registry.catalog import BUILT_IN, built_in_provider
from vera_cli.registry.configured import ConfiguredProvider
from vera_cli.store.config import ProviderSettings


class Item(NamedTuple):
    term: str
    text: str
    commands: tuple[str, ...] | None = None  # whose pages have it, besides vera.1; None for all


_SEARCHING = ("search", "providers", "mcp")
_DOWNLOADING = ("search", "fetch", "crawl", "mcp")
_READING = (*_DOWNLOADING, "extract")
_ONLINE = (*_SEARCHING, "fetch", "crawl")
_KEYED = (*_SEARCHING, "keys")
_LISTING = ("search", "providers", "keys", "extension", "seen", "cache")
_CONFIGURED = (*_ONLINE, "keys", "extension")

EXIT_CODES = (
    Item("0", "Success. A search with no results is a success."),
    Item("1", "The work failed, or some item of a batch did. The message gives the cause."),
    Item("2", "Bad usage, query or configuration."),
    Item("3", "No provider is ready.", ("search", "providers")),
    Item("4", "Every provider that was tried rejected its key.", ("search", "providers")),
    Item(
        "5",
        "Every provider that was tried is rate-limited, or out of quota or budget.",
        ("search", "providers"),
    ),
    Item(
        "6",
        "Refused: readonly mode, or a private address.",
        ("search", "providers", "fetch", "crawl", "extension"),
    ),
    Item("129, 130, 141, 143", "SIGHUP, Ctrl-C, a closed pipe and SIGTERM, as the shell reports them."),
)

LIMITS = (
    Item("Query", f"{limits.QUERY_CHARS} characters and {limits.QUERY_WORDS} words.", ("search", "mcp")),
    Item(
        "Results",
        f"{limits.MAX_COUNT} a search, or the max_results setting, up to {limits.HIGHEST_MAX_COUNT}. "
        f"Titles are cut at {limits.TITLE_CHARS} characters, and snippets at {limits.SNIPPET_CHARS}.",
        ("search", "mcp"),
    ),
    Item("Domains", f"{limits.SITES} each for --site and --exclude-site.", ("search",)),
    Item("Provider's reply", f"{limits.RESPONSE_BYTES // limits.MIB} MiB.", _SEARCHING),
    Item(
        "Page",
        f"{limits.PAGE_BYTES // limits.MIB} MiB, or {limits.DOCUMENT_BYTES // limits.MIB} MiB "
        "for a PDF, an office file, a feed or a sitemap.",
        _READING,
    ),
    Item(
        "Download",
        f"{limits.REDIRECTS} redirects, and {limits.HOST_CONNECTIONS} connections to one host.",
        _DOWNLOADING,
    ),
    Item(
        "Crawl",
        f"{limits.PAGE_LINKS} links a page, {limits.SITEMAPS} sitemaps, "
        f"and {limits.ROBOTS_BYTES // 1024} KiB of robots.txt.",
        ("crawl",),
    ),
    Item(
        "Page cache",
        f"{limits.CACHE_MB} MB, or the cache_mb setting; 0 turns it off.",
        (*_DOWNLOADING, "cache"),
    ),
    Item("Input line", f"{limits.LINE_CHARS} characters.", ("search", "fetch")),
    Item("Key", f"{limits.KEY_CHARS} characters.", ("keys",)),
    Item("Extension", f"{limits.EXTENSION_SECONDS:g} seconds to load.", ("extension",)),
)

FILES_NOTE = (
    "These are the paths on Linux, where XDG_CONFIG_HOME, XDG_DATA_HOME, XDG_STATE_HOME and XDG_CACHE_HOME "
    "move them. On macOS the files are in ~/Library/Application Support/vera, and the cache in "
    "~/Library/Caches/vera. VERA_HOME puts them all in one folder."
)
FILES = (
    Item(
        "~/.config/vera/config.toml",
        "The settings, and the order of the providers. A flag beats the environment, which beats this file.",
        (*_CONFIGURED, "cache", "completions"),
    ),
    Item("~/.local/share/vera/keys.json", "The saved keys, readable only by you.", _KEYED),
    Item(
        "~/.local/share/vera/extensions/",
        "A folder for each installed extension.",
        (*_KEYED, "extension", "completions"),
    ),
    Item(
        "~/.local/state/vera/state.sqlite3",
        "Each provider's monthly use, pacing and cooldowns, and what search --new has seen.",
        (*_KEYED, "seen", "completions"),
    ),
    Item("~/.cache/vera/", "The page cache, readable only by you.", (*_DOWNLOADING, "cache")),
)


def _key_variables(provider_id: str) -> tuple[str, ...]:
    """Not through a Registry, which would read the user's files."""
    return ConfiguredProvider(built_in_provider(provider_id), ProviderSettings(), {}).key_variables


ENVIRONMENT = (
    Item("VERA_HOME", "One folder for all of vera's files.", (*_CONFIGURED, "seen", "cache", "completions")),
    Item(
        "VERA_MODE",
        "ask (the default), auto or readonly. Only ask confirms before it installs an extension. "
        "readonly refuses to search, fetch, verify and install.",
        (*_ONLINE, "extension"),
    ),
    Item("VERA_PROVIDER", "Search with this provider alone, unless -p names another.", _SEARCHING),
    Item(
        "VERA_MAX_RESULTS",
        f"The most results that a search may ask for, up to {limits.HIGHEST_MAX_COUNT}.",
        ("search", "mcp"),
    ),
    Item("VERA_ALLOW_PRIVATE", "If 1, pages at private and local addresses are read too.", _DOWNLOADING),
    Item("VERA_RENDER", "never, auto or always, unless --render is given.", _DOWNLOADING),
    Item("VERA_BROWSER", "The Chromium or Chrome that renders pages.", _DOWNLOADING),
    Item(
        "VERA_MAX_CHARS",
        "The most characters of each page, unless --max-chars is given. Saved pages stay whole.",
        ("search", "fetch", "extract", "mcp"),
    ),
    Item("VERA_TIMEOUT", "Seconds for each page, unless --timeout is given.", _READING),
    Item(
        "VERA_<ID>_BASE_URL",
        "What stands before a provider's own path. The ID is in capitals, with an underscore for each hyphen "
        "or dot, as in VERA_TAVILY_KEYLESS_BASE_URL.",
        _SEARCHING,
    ),
    Item("VERA_DEBUG", "If set, an internal error, or an extension's, shows its traceback."),
    *(
        Item(", ".join(names), f"The key for {provider_id}. A saved key or key_command beats it.", _KEYED)
        for provider_id in BUILT_IN
        if (names := _key_variables(provider_id))
    ),
    Item("NO_COLOR", "If set, nothing is coloured.", _LISTING),
    Item("COLUMNS", "The width of tables, in place of the terminal's.", _LISTING),
    Item(
        "HTTP_PROXY, HTTPS_PROXY, ALL_PROXY, NO_PROXY",
        "The HTTP or SOCKS proxy to use, and the hosts to reach without it. Lower-case names work too.",
        _ONLINE,
    ),
    Item(
        ", ".join(CA_VARIABLES),
        "Certificates to trust. The first replaces the system's, and the others work as in curl.",
        _ONLINE,
    ),
)

# Sections for one page only, by command.
SECTIONS = {
    "providers": (
        "MENU",
        (
            Item("Up, Down, k, j, Home, End", "Move."),
            Item("Enter", "Choose, or save what was typed."),
            Item("Escape", "Go back, or cancel a running verify. On the first screen, quit."),
            Item("Ctrl-U", "Clear what was typed."),
            Item("Ctrl-C", "Quit from any screen."),
        ),
    )
}
