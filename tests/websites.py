"""A small site for the tests of crawling and saving, with validators as a real server has them."""

import json
import zlib

import pytest

from tests.servers import article, reply
from vera_cli.api import Vera


def page(title, *links, menu=(), head="", text=""):
    """`links` are in the content, and `menu` outside it."""
    words = " ".join(f'Then see <a href="{link}">this other page</a>, which says more.' for link in links)
    nav = "".join(f'<a href="{link}">Menu</a> ' for link in menu)
    return (
        article(title)
        .replace("<a href=/>Home</a> <a href=/about>About us</a>", nav)
        .replace("</head>", f"{head}</head>")
        .replace("</article>", f"<p>{words}</p>{text}</article>")
    )


class Site:
    """`pages` maps a path, with or without its query, to HTML or to a function that answers."""

    def __init__(self, serve, pages, validators=True):
        self.pages, self.validators, self.not_modified = pages, validators, 0
        self.server = serve(self.answer)
        self.url, self.host = self.server.url, f"127.0.0.1_{self.server.server_port}"

    def answer(self, handler):
        known = (self.pages.get(name) for name in (handler.path, handler.path.partition("?")[0], "*"))
        found = next(filter(None, known), reply("", 404))
        if callable(found):
            return found(handler)
        tag = f'"{zlib.crc32(found.encode())}"'
        if handler.headers.get("If-None-Match") == tag:
            self.not_modified += 1
            return reply("", 304, {"ETag": tag})(handler)
        return reply(found, headers={"ETag": tag} if self.validators else {})(handler)

    @property
    def asked(self):
        """The pages that were asked for, in sorted order."""
        paths = (request.path for request in self.server.requests)
        return sorted(
            path for path in paths if not path.endswith(("robots.txt", "sitemap.xml", "sitemap_index.xml"))
        )

    def paths(self, pages):
        return sorted(one.url.removeprefix(self.url) for one in pages)


def text(body, status=200):
    return reply(body, status, {"Content-Type": "text/plain"})


def snapshot(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")
    }


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.md"))


def index(folder):
    return [json.loads(line) for line in (folder / "index.jsonl").read_text().split("\n")[:-1]]


@pytest.fixture(scope="module")
def shared_library(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "config.toml").write_text("allow_private = true")
    notices = []
    with Vera(home, on_notice=notices.append) as vera:
        vera.notices = notices
        yield vera


@pytest.fixture
def library(shared_library):
    shared_library.notices.clear()
    shared_library.clear_cache()
    return shared_library


@pytest.fixture
def site(serve):
    return lambda pages, **options: Site(serve, pages, **options)
