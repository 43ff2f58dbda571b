"""Every option of a search or a page, declared once.

The library's keywords, the command's flags, the man pages, the completions and the arguments of the MCP tools
all come from here. To add an option, declare it in its group, and read it where it is used.
"""

import os
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, cast

from vera_cli import limits
from vera_cli.errors import VeraError, bad_option
from vera_cli.values import (
    Choice,
    Day,
    Destination,
    File,
    Folder,
    Kind,
    Names,
    ProviderIds,
    Seconds,
    Switch,
    Text,
    Texts,
    Whole,
    Words,
)
from vera_cli.wording import naming


class Option(NamedTuple):
    kind: Kind
    help: str
    default: Any = None
    short: str | None = None  # a one-letter flag
    setting: bool = False  # if it is not given, the config's setting of the same name applies
    for_agents: str | None = None  # its help in MCP, which offers only the options that have one
    # What another value changes: the article that a worker extracts, or only the page that is made of it.
    # The keys of the cache, of mirrors and of watches follow from this.
    shapes: Literal["article", "page"] | None = None


_COUNT = Whole(1)  # its limit is the setting `max_results`
_JOBS = Whole(1, limits.MAX_JOBS)


class PageOptions(TypedDict, total=False):
    """For every page, whether fetched, extracted or read in a search."""

    max_chars: Annotated[
        int | None,
        Option(
            Whole(0),
            "Cut each page after N characters; 0 keeps all. "
            f"By default a page is whole, but has {limits.PAGE_CHARS} with --find and in a search.",
            setting=True,
            for_agents="Cut each page after this many characters; 0 keeps all.",
            shapes="page",
        ),
    ]
    find: Annotated[
        str | None,
        Option(
            Words("TEXT"),
            "Give only the passages that bear on TEXT. A page with none is the error no_match.",
            for_agents="A question or keywords. Gives the passages that bear on it, from all over the page.",
            shapes="page",
        ),
    ]
    no_links: Annotated[
        bool,
        Option(
            Switch(),
            "Keep the words of links, and drop their URLs.",
            default=False,
            for_agents="Drop the URLs of links, to fit more text. Keep it the same when you read on.",
            shapes="article",
        ),
    ]
    images: Annotated[
        bool,
        Option(
            Switch(),
            "Keep pictures, with their URLs, alt text and captions.",
            default=False,
            for_agents="Keep pictures as Markdown images, with captions. Keep it the same when you read on.",
            shapes="article",
        ),
    ]
    timeout: Annotated[
        float | None,
        Option(
            Seconds(),
            "Time for each page's download, and again for reading it. "
            f"By default {limits.PAGE_SECONDS:g} s, and {limits.LARGE_PAGE_SECONDS:g} s for a large one.",
            setting=True,
        ),
    ]


class DownloadOptions(TypedDict, total=False):
    """For pages that come from the network."""

    allow_private: Annotated[
        bool | None,
        Option(Switch(), "Also read pages at private and local addresses.", setting=True),
    ]
    max_age: Annotated[
        float | None,
        Option(
            Seconds(zero_allowed=True, most=limits.MAX_AGE_SECONDS),
            "Take a cached page up to this old without asking; 0 always asks.",
        ),
    ]
    no_cache: Annotated[bool, Option(Switch(), "Neither use nor fill the page cache.", False)]
    render: Annotated[
        Literal["never", "auto", "always"] | None,
        Option(
            Choice("never", "auto", "always"),
            "Run a page's JavaScript in a browser: never (the default), auto where it needs that, or always.",
            setting=True,
            shapes="page",
        ),
    ]


class LoginOptions(TypedDict, total=False):
    """For pages behind a login. Nothing that is read with them is cached."""

    header: Annotated[
        str | Sequence[str],
        Option(
            Texts("HEADER"),
            "Send 'Name: value', or the lines of @FILE, to the given URLs' origins; can be repeated.",
            (),
            short="H",
        ),
    ]
    cookies: Annotated[
        str | os.PathLike[str] | None,
        Option(File("FILE"), "Send the cookies of this Netscape-format file."),
    ]


class _PlaceOptions(TypedDict, total=False):
    offset: Annotated[
        int | None,
        Option(
            Whole(0),
            "Skip N characters. By default, a URL's #fragment gives that section.",
            for_agents="Start here: a next_offset, or the offset of a passage or of a heading.",
            shapes="page",
        ),
    ]
    outline: Annotated[
        bool,
        Option(
            Switch(),
            "Print the headings, each with its offset and size.",
            default=False,
            for_agents="Give the headings, each with its offset and length, instead of the content.",
            shapes="page",
        ),
    ]


class _ContentOptions(TypedDict, total=False):
    extractor: Annotated[
        Literal["auto", "readability"],
        Option(
            Choice("auto", "readability"), "How to find the main content.", default="auto", shapes="article"
        ),
    ]
    selector: Annotated[
        str | None,
        Option(
            Text("CSS"),
            "Take the content from these elements.",
            for_agents="A CSS selector. Read these elements instead of the main content.",
            shapes="article",
        ),
    ]
    text: Annotated[
        bool, Option(Switch(), "Plain text instead of Markdown.", default=False, shapes="article")
    ]


class ReadingOptions(PageOptions, _PlaceOptions, _ContentOptions, total=False):
    """For a page that the user names, and not for the hits of a search."""


class FetchOptions(ReadingOptions, DownloadOptions, LoginOptions, total=False):
    """For getting and reading one page."""


class ReaderOptions(FetchOptions, total=False):
    """With those that vera's own runs add, and that users cannot give."""

    with_links: Annotated[bool, Option(Switch(), "For a crawl: list the links.", shapes="article")]
    logged_in: Annotated[bool, Option(Switch(), "For a crawl: tell which links log out.", shapes="article")]
    for_watch: Annotated[bool, Option(Switch(), "For a watch: list every line shown.", shapes="article")]
    as_0_2: Annotated[bool, Option(Switch(), "For a watch: read it as 0.2.0 did.", shapes="article")]


def shaping(options: Mapping[str, object], *what: Literal["article", "page"]) -> dict[str, object]:
    """Those of `options` that shape content."""
    known = declared(ReaderOptions)
    return {name: value for name, value in options.items() if name in known and known[name].shapes in what}


class ExtractOptions(ReadingOptions, total=False):
    """The keywords of `Vera.extract`."""

    url: Annotated[str | None, Option(Text("URL"), "The page's URL, which makes its links absolute.")]


class AlertOptions(TypedDict, total=False):
    """For reporting only what is new, and for who gets the report."""

    new: Annotated[str | None, Option(Text("NAME"), "Print only what is new since the last run under NAME.")]
    baseline: Annotated[
        bool, Option(Switch(), "With --new, mark what is there now as seen, and print nothing.", False)
    ]
    exec: Annotated[
        str | None,
        Option(
            Text("CMD"),
            "Give any output to CMD on stdin, without a shell. With --new, it is seen only if CMD exits 0.",
        ),
    ]
    exec_timeout: Annotated[float, Option(Seconds(), "Time for the command of --exec.", limits.EXEC_SECONDS)]


class WatchOptions(FetchOptions, AlertOptions, total=False):
    """The keywords of `Vera.fetch`."""


class OutputOptions(TypedDict, total=False):
    """How and where results are written."""

    format: Annotated[
        Literal["table", "json", "jsonl", "tsv", "csv", "urls", "markdown"] | None,
        Option(
            Choice("table", "json", "jsonl", "tsv", "csv", "urls", "markdown"),
            "How to write the results. An --output named .csv, .tsv or .md has that format.",
        ),
    ]
    fields: Annotated[
        str | Sequence[str] | None, Option(Names("A,B"), "The fields to write, such as title,url.")
    ]
    no_header: Annotated[bool, Option(Switch(), "Leave out the header row of tsv and csv.", False)]
    output: Annotated[str | os.PathLike[str] | None, Option(Destination("FILE"), "Write to this new file.")]


class _LongRunOptions(OutputOptions, total=False):
    resume: Annotated[bool, Option(Switch(), "Do only what the file of --output still lacks.", False)]
    max_time: Annotated[
        float | None,
        Option(
            Seconds(),
            "Time for the whole run, waits included. With --resume, the next run goes on.",
        ),
    ]


class _ListOptions(_LongRunOptions, total=False):
    jobs: Annotated[int | None, Option(_JOBS, "Pages at once; by default up to 100.")]
    output_dir: Annotated[
        str | os.PathLike[str] | None,
        Option(
            Folder("DIR"),
            "Save each page, whole, as a Markdown file under DIR. Running again resumes and refreshes.",
        ),
    ]


class _RefreshOptions(TypedDict, total=False):
    prune: Annotated[
        bool,
        Option(
            Switch(),
            "With --output-dir, remove the files of pages that are gone, unless you have edited them.",
            False,
        ),
    ]


class FetchManyOptions(WatchOptions, _ListOptions, _RefreshOptions, total=False):
    """The keywords of `Vera.fetch_many`."""

    url: Annotated[
        str | None, Option(Text("TEMPLATE"), "Make each URL of a batch from its row, as in '{Website}'.")
    ]


class ExtractManyOptions(ExtractOptions, _ListOptions, total=False):
    """The keywords of `Vera.extract_many`."""


class _ReachOptions(TypedDict, total=False):
    include: Annotated[
        str | Sequence[str],
        Option(Texts("PATTERN"), "Only URLs that match, such as 'api/*'; can be repeated.", ()),
    ]
    exclude: Annotated[
        str | Sequence[str],
        Option(Texts("PATTERN"), "No URLs that match, such as '*.pdf'; can be repeated.", ()),
    ]
    depth: Annotated[
        int | None, Option(Whole(0), "Go at most N links from the start, and leave sitemaps out.")
    ]
    max_pages: Annotated[int, Option(Whole(0), "Stop after N pages; 0 sets no bound.", limits.CRAWL_PAGES)]


class CrawlOptions(
    _ReachOptions,
    _ListOptions,
    _RefreshOptions,
    PageOptions,
    _ContentOptions,
    DownloadOptions,
    LoginOptions,
    total=False,
):
    """The keywords of `Vera.crawl`. Pages are whole unless `max_chars` is given."""


class FilterOptions(TypedDict, total=False):
    """What a search keeps to. Each query of a batch may have its own."""

    site: Annotated[
        str | Sequence[str],
        Option(Texts("DOMAIN"), "Only this domain; can be repeated.", (), for_agents="Only these domains."),
    ]
    exclude_site: Annotated[
        str | Sequence[str],
        Option(Texts("DOMAIN"), "Not this domain; can be repeated.", (), for_agents="Not these domains."),
    ]
    since: Annotated[
        str | date | timedelta | None,
        Option(
            Day("WHEN"),
            "Only from the last day, week, month, year, 2h, 3d or 2w, or from YYYY-MM-DD[THH:MM].",
            for_agents="Only recent pages: day, week, month, year, 2h, 3d, 2w, or a first day as YYYY-MM-DD.",
        ),
    ]
    country: Annotated[
        str | None,
        Option(Text("CC"), "Results for this country, such as DE.", for_agents="A country code such as DE."),
    ]
    language: Annotated[
        str | None,
        Option(Text("LL"), "Results in this language, such as de.", for_agents="A language code such as de."),
    ]
    safe: Annotated[
        Literal["off", "moderate", "strict"] | None,
        Option(Choice("off", "moderate", "strict"), "Safe search."),
    ]


class _AskingOptions(TypedDict, total=False):
    count: Annotated[
        int | None,
        Option(
            _COUNT,
            f"Results to show: {limits.DEFAULT_COUNT} by default, up to {limits.MAX_COUNT} or max_results.",
            short="n",
            for_agents=f"The number of results: by default {limits.DEFAULT_COUNT}, or as many as are read.",
        ),
    ]
    type: Annotated[
        Literal["web", "news", "images"],
        Option(
            Choice("web", "news", "images"),
            "What to search for.",
            default="web",
            for_agents="What to search for. News has a date and a source, and an image its page and size.",
        ),
    ]
    provider: Annotated[
        str | Sequence[str],
        Option(ProviderIds("ID"), "Use this provider; repeat for an order.", (), short="p"),
    ]
    deadline: Annotated[float, Option(Seconds(), "Time for the whole search.", limits.SEARCH_SECONDS)]
    provider_timeout: Annotated[float, Option(Seconds(), "Time for each provider.", limits.PROVIDER_SECONDS)]
    hedge: Annotated[
        float | None,
        Option(Seconds(zero_allowed=True), "Also start the next provider after this long. Can bill twice."),
    ]
    merge: Annotated[
        bool,
        Option(Switch(), "Ask every ready provider and fuse the lists. Bills each.", False),
    ]
    no_rank: Annotated[bool, Option(Switch(), "Keep the provider's order.", False)]
    metadata: Annotated[
        bool,
        Option(Switch(), "Visit every hit for its title, date and other details.", False),
    ]
    read: Annotated[
        int | None,
        Option(
            _COUNT,
            "Return the content of the first N readable hits.",
            for_agents="Also return the content of this many hits, skipping any that cannot be read.",
        ),
    ]
    total_chars: Annotated[
        int | None,
        Option(
            Whole(0),
            "One budget of N characters for all the pages that are read.",
            for_agents="One budget of characters for all the pages, spent where the evidence is.",
        ),
    ]
    from_top: Annotated[bool, Option(Switch(), "Give the top of each page, instead of passages.", False)]


class SearchOptions(
    _AskingOptions, PageOptions, DownloadOptions, FilterOptions, AlertOptions, OutputOptions, total=False
):
    """The keywords of `Vera.search`."""


class SearchManyOptions(SearchOptions, _LongRunOptions, total=False):
    """The keywords of `Vera.search_many`."""

    jobs: Annotated[int, Option(_JOBS, "Searches at once.", limits.JOBS)]
    query: Annotated[
        str | None,
        Option(Text("TEMPLATE"), "Make each query of a batch from its row, as in '{Company} official site'."),
    ]


def declared(group: type) -> dict[str, Option]:
    """The options of one of the classes above, by name."""
    return {name: annotation.__metadata__[0] for name, annotation in group.__annotations__.items()}


def checked[T: Mapping[str, object]](
    group: type[T], given: Mapping[str, object], settings: object = None
) -> T:
    """Every option of `group`: as given, or from the config's `settings`, or by default.

    None counts as not given, since models and scripts send it for what they mean to leave out.
    """
    options = declared(group)
    if unknown := [name for name in given if name not in options]:
        raise VeraError("usage", f"there is no option {unknown[0]!r}", f"Known: {', '.join(options)}.")
    values = {}
    for name, option in options.items():
        if (value := given.get(name)) is None:
            values[name] = getattr(settings, name, option.default) if option.setting else option.default
        elif (clean := option.kind.clean(value)) is None:
            raise VeraError("usage", naming(name, after=f" must be {option.kind.expected}"))
        else:
            values[name] = clean
    _check_combination(values)
    return cast(T, values)


def _check_combination(values: Mapping[str, object]) -> None:
    if values.get("baseline") and values["new"] is None:
        raise bad_option("baseline", "needs the name of an alert, in ", "new")
    if values.get("prune") and values["output_dir"] is None:
        raise bad_option("prune", "needs a folder, in ", "output_dir")
    is_file = isinstance(values.get("output"), str)
    if values.get("resume") and not is_file:
        raise bad_option("resume", "needs a file, in ", "output")
    if values.get("exec") is not None and is_file:
        raise bad_option("exec", "takes the place of a file, so it cannot be given with ", "output")
    for name in ("new", "exec"):
        if values.get(name) is not None and values.get("output_dir"):
            raise bad_option(name, "is about printed output, so it cannot be given with ", "output_dir")
    for name in ("find", "offset", "outline"):
        if values.get("new") is not None and "offset" in values and values[name]:
            raise bad_option(
                "new", "compares whole pages, or what a selector takes, so it cannot be given with ", name
            )


def options_in(group: type, options: Mapping[str, object]) -> dict[str, object]:
    """Those of `options` that `group` has too."""
    return {name: value for name, value in options.items() if name in group.__annotations__}
