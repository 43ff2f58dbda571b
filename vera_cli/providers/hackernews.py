"""Hacker News stories, through Algolia: https://hn.algolia.com/api"""

from html import escape
from typing import Any

from vera_cli.sdk import Provider, Rate, Request, Result, compact, read_json, rows


def search(request: Request) -> list[Result]:
    start = request.exact_since()
    request.newest_first = bool(start)
    response = request.http.get(
        f"{request.base_url}/api/v1/{'search_by_date' if start else 'search'}",
        params=compact(
            query=request.query,
            tags="story",
            hitsPerPage=request.count,
            numericFilters=start and f"created_at_i>={max(0, int(start.timestamp()))}",
            typoTolerance="false" if start else None,  # by date, near misses would push out real matches
        ),
    )
    return [story(row) for row in rows(read_json(response).get("hits"))]


def story(row: dict[str, Any]) -> Result:
    """A story's text is HTML, and its title is not. One with no link leads to its thread."""
    number = str(row.get("objectID"))
    thread = f"https://news.ycombinator.com/item?id={number}" if number.isdecimal() else None
    text = str(row.get("story_text") or "").replace("<p>", " ")
    standing = f"{row.get('points') or 0} points and {row.get('num_comments') or 0} comments at {thread}"
    return Result(
        escape(str(row.get("title") or "")),
        row.get("url") or thread,
        text or (thread and standing),
        row.get("created_at"),
    )


PROVIDER = Provider(
    id="hackernews",
    label="Hacker News",
    search=search,
    base_url="https://hn.algolia.com",
    filters=("since",),
    free_results=20,
    markup="html",
    types=("web", "news"),
    page_size=1000,
    rates=(Rate(1, 3600 / 10_000),),
)
