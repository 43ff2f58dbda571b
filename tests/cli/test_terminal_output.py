"""What differs when a person is watching."""

import pexpect

from tests.runner import COMMAND, KEY, ROOT
from tests.servers import echo, hits, sites


def on_terminal(vera, *arguments, answer=None, env=None):
    child = pexpect.spawn(
        COMMAND,
        [*map(str, arguments)],
        env=vera.env | {"TERM": "xterm"} | (env or {}),
        cwd=vera.folder,
        encoding="utf-8",
    )
    shown = ""
    if answer:
        child.expect_exact(answer[0])
        shown = child.before
        child.sendline(answer[1])
    shown += child.read()
    child.close()
    return child.exitstatus, shown


def test_a_table_in_colour_unless_refused(vera, serve):
    vera.use(brave=serve(hits(*sites(1))))
    assert "\x1b[1mTitle 1" in on_terminal(vera, "search", "q")[1]
    plain = on_terminal(vera, "search", "q", env={"NO_COLOR": "1"})[1]
    assert " 1  Title 1" in plain and "\x1b" not in plain
    assert "brave  Brave  ready  env" in on_terminal(vera, "providers", "list")[1]


def test_progress(vera, serve):
    vera.use(brave=serve(echo))
    assert "Queries: 2 of 2 done" in on_terminal(vera, "search", "--batch", vera.write("in", "a\nb"))[1]
    pages = [vera.write(f"{name}.txt", name) for name in "ab"]
    assert "Pages: 2 of 2 done" in on_terminal(vera, "extract", *pages)[1]
    assert vera("extract", *pages).err == ""


def test_a_typed_key_is_not_shown(vera):
    status, shown = on_terminal(vera, "keys", "set", "exa", answer=("Key for Exa:", KEY))
    assert status == 0 and KEY not in shown and KEY in (vera.home / "keys.json").read_text()


def test_installing_an_extension_asks_first(vera):
    for answer, installed in (("n", 0), ("y", 1)):
        folder = ROOT / "examples/extensions/duckduckgo-search"
        on_terminal(vera, "extension", "install", folder, answer=("Install it?", answer))
        assert len(vera("extension", "list").json) == installed
