"""The library in a running program, beside the Python clients of the other tools."""

import json
from typing import IO

from benchmarks import services
from benchmarks.bench import Bench, Row, faster
from benchmarks.jobs.reading import expect_content, serve_pages, trafilatura_settings
from benchmarks.jobs.searching import QUERY, expect_five_hits
from benchmarks.processes import Command

_SEARCHES = 200
_PAGES = 100

_VERA = "import json, sys\nfrom vera_cli.api import Vera\nvera = Vera()\n"
_VERA_SEARCHES = f"""{_VERA}
found = [vera.search({QUERY!r}) for _ in range({_SEARCHES})]
print(json.dumps(found[-1].to_dict()))"""
_TAVILY_SEARCHES = f"""import json, os, tavily
client = tavily.TavilyClient(api_base_url=os.environ["TAVILY_API_BASE_URL"])
found = [client.search({QUERY!r}) for _ in range({_SEARCHES})]
print(json.dumps(found[-1]))"""
_VERA_PAGES = f"""{_VERA}
for page in vera.fetch_many(sys.argv[1:], max_chars=0, allow_private=True):
    print(page.content)"""
_TRAFILATURA_PAGES = """import sys, trafilatura, trafilatura.settings
config = trafilatura.settings.use_config(sys.argv[1])
for url in sys.argv[2:]:
    print(trafilatura.extract(trafilatura.fetch_url(url, config=config), output_format="markdown"))"""


def library(bench: Bench) -> list[Row]:
    real = bench.real_pages(_PAGES)
    urls, env = serve_pages(bench, real), bench.env(tavily=bench.serve(services.tavily()))
    ours, tavily, trafilatura = bench.venvs.vera, *map(bench.venvs.peer, ("tavily-cli", "trafilatura"))

    def has_hits(output: IO[str]) -> None:
        expect_five_hits(json.load(output)["results"])

    def has_pages(output: IO[str]) -> None:
        expect_content(output.read(), real, share=0.75)

    searches, their_searches, pages, their_pages = bench.time(
        Command([ours.python, "-c", _VERA_SEARCHES], env, has_hits),
        Command([tavily.python, "-c", _TAVILY_SEARCHES], env, has_hits),
        Command([ours.python, "-c", _VERA_PAGES, *urls], env, has_pages),
        Command(
            [trafilatura.python, "-c", _TRAFILATURA_PAGES, trafilatura_settings(bench), *urls], env, has_pages
        ),
        runs=5,
    )
    return [
        faster(
            f"Library: {_SEARCHES} searches, instant server",
            searches,
            "`TavilyClient.search`",
            their_searches,
            2,
        ),
        faster(
            f"Library: `fetch_many` of {_PAGES} real pages", pages, "a loop over trafilatura", their_pages, 2
        ),
    ]
