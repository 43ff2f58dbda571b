"""The provider menu, worked by key presses in a pseudo-terminal."""

import json
import re
import signal
import threading
import time
import tomllib
from contextlib import ExitStack

import pytest

from tests.runner import COMMAND, KEY, wait_until
from tests.servers import hits, reply, stall
from tests.terminal import (
    BACKSPACE,
    CTRL_C,
    CTRL_U,
    CTRL_Y,
    CTRL_Z,
    DOWN,
    END,
    ENTER,
    ESCAPE,
    HOME,
    LEFT,
    UP,
    Terminal,
    pasted,
)

OWN_SCREEN, SHELL_SCREEN = "\x1b[?1049h", "\x1b[?1049l"
ERASE = re.compile(r"\x1b\[2?J")
COLOUR = re.compile(r"\x1b\[(?!0m)[\d;]*m")


class Menu(Terminal):
    @property
    def selected(self):
        return next((line[2:] for line in self.lines if line.startswith("> ")), "")

    @property
    def rows(self):
        """The list, with "-" for a dashed line and one space between columns."""
        rows = [line[2:] for line in self.lines if line.startswith(("  ", "> "))]
        return ["-" if set(row) == {"-"} else " ".join(row.split()) for row in rows]

    @property
    def is_handed_back(self):
        """Whether the shell has its screen, cursor, wrapping, plain pastes and echo again."""
        modes = dict(re.findall(r"\x1b\[\?(\d+)([hl])", self.output))
        return self.is_cooked and [modes[mode] for mode in ("1049", "25", "7", "2004")] == list("lhhl")

    def select(self, label):
        passed = []
        while label not in self.selected:
            assert self.selected not in passed, f"no row has {label!r}:\n{self.text}"
            passed.append(self.selected)
            rows = [row for row in self.rows if row != "-"]
            here = rows.index(" ".join(self.selected.split()))
            ahead = (steps for steps, row in enumerate(rows[here:]) if label in row)
            self.press(DOWN * next(ahead, 1))
            self.wait_until(lambda: self.selected != passed[-1])

    def choose(self, label, then):
        self.select(label)
        self.press(ENTER)
        self.wait_for(then)

    def back(self, then):
        self.press(ESCAPE)
        self.wait_for(then)


@pytest.fixture
def open_menu(vera):
    with ExitStack() as stack:
        menus = []

        def start(config=None, **options):
            if config:
                vera.config.write_text(config)
            menus.append(stack.enter_context(Menu(vera, COMMAND, "providers", **options)))
            menus[-1].wait_until(lambda: menus[-1].selected)
            return menus[-1]

        yield start
        assert not any(KEY in menu.output or "Traceback" in menu.output for menu in menus)


def order(vera):
    return [row["id"] for row in vera("providers", "list").json]


def saved_keys(vera):
    path = vera.home / "keys.json"
    return json.loads(path.read_text())["keys"] if path.exists() else {}


def add_extension(vera, statement, label="Wide"):
    vera.write(
        "home/extensions/noisy/vera-extension.toml",
        'id = "noisy"\nversion = "1"\napi = 1\nentrypoint = "e.py"\n'
        'capabilities = ["search.providers.register"]',
    )
    vera.write(
        "home/extensions/noisy/e.py",
        "from vera_cli.sdk import Provider\n"
        "def activate(vera):\n"
        f"    {statement}\n"
        f"    vera.search.register_provider(Provider('wide', {label!r}, lambda request: []))\n",
    )


def test_lists_the_providers_with_their_state(vera, open_menu):
    vera.env["EXA_API_KEY"] = KEY
    menu = open_menu('order = ["exa", "brave", "wikipedia", "gone"]\n[providers.wikipedia]\nenabled = false')
    assert menu.rows == [
        "1. exa ready key from the environment Exa",
        "2. brave no key Brave",
        "3. wikipedia disabled Wikipedia",
        "4. gone unknown provider",
        "-",
        "Connect provider",
    ]
    menu.choose("gone", "Number 4 of 4")
    assert menu.rows == ["Remove"]


def test_arrows_wrap_round_and_skip_the_dashed_line(open_menu):
    menu = open_menu('order = ["exa", "brave"]')
    moves = (
        (UP, "Connect"),
        ("\x1bOA", "brave"),
        (HOME, "exa"),
        (END, "Connect"),
        (DOWN, "exa"),
        ("j", "brave"),
    )
    for key, expected in moves:
        menu.press("\x1b[15~", "\x1b[1;5C", pasted("q\r"), key)  # F5, Ctrl-Right and a paste do nothing
        menu.wait_until(lambda expected=expected: expected in menu.selected)
    assert menu.lines[0] == "Search providers"


def test_actions_come_in_groups_and_a_keyless_provider_has_none_for_keys(vera, open_menu):
    vera("keys", "set", "brave", stdin=KEY)
    menu = open_menu('order = ["brave", "wikipedia"]')
    rest = ["Verify (one search, which can be billed)", "-", "Move up", "Move down", "-", "Disable", "Remove"]
    menu.choose("brave", "Number 1 of 2")
    assert menu.rows == ["Set key", "Remove saved key", *rest]
    menu.back("Search providers")
    menu.choose("wikipedia", "Number 2 of 2")
    assert menu.rows == rest


def test_moves_disables_enables_and_removes(vera, open_menu):
    menu = open_menu('# mine\norder = ["brave", "exa", "tavily"]')
    menu.choose("tavily", "Number 3 of 3")
    menu.select("Move up")
    menu.press(ENTER, ENTER)
    menu.wait_for("Number 1 of 3")
    menu.choose("Move down", "Number 2 of 3")
    assert order(vera) == ["brave", "tavily", "exa"]
    menu.choose("Disable", "Disabled tavily.")
    assert tomllib.loads(vera.config.read_text())["providers"]["tavily"] == {"enabled": False}
    menu.choose("Enable", "Enabled tavily.")
    menu.choose("Remove", "Removed tavily.")
    assert menu.lines[0] == "Search providers"
    assert order(vera) == ["brave", "exa"]
    assert vera.config.read_text().startswith("# mine")


@pytest.mark.parametrize(
    "typed",
    [KEY, pasted(f" {KEY}\r\n"), f"wrong{CTRL_U}{KEY[1:]}x{BACKSPACE}{HOME}{KEY[0]}"],
    ids=["typed", "pasted", "edited"],
)
def test_connects_with_a_masked_key(vera, open_menu, typed):
    menu = open_menu()
    menu.choose("Connect provider", "needs a key")
    menu.choose("serper", "Key for Serper")
    menu.press(typed)
    menu.wait_until(lambda: f"Key: {'*' * len(KEY)}" in menu.lines)
    menu.press(ENTER)
    menu.wait_for("Saved the key for serper.")
    assert "1. serper  ready  saved key" in menu.selected
    assert saved_keys(vera) == {"serper": KEY}


def test_a_long_key_scrolls_and_is_saved_whole(vera, open_menu):
    menu = open_menu('order = ["exa"]', columns=30)
    menu.choose("exa", "Set key")
    menu.choose("Set key", "Key:")
    menu.press(pasted("k" * 4000), ENTER)
    menu.wait_for("Saved the key")
    assert saved_keys(vera) == {"exa": "k" * 4000}


def test_the_later_lines_of_an_unbracketed_paste_do_not_work_the_menu(vera, open_menu):
    menu = open_menu('order = ["exa"]')
    menu.choose("exa", "Set key")
    menu.choose("Set key", "Key:")
    menu.press(f"{KEY}\r\n", "k\r\n" * 1000)
    menu.wait_for("Saved the key")
    assert (menu.selected, order(vera)) == ("Set key", ["exa"])


def test_a_bad_key_is_asked_for_again_and_escape_saves_nothing(vera, open_menu):
    menu = open_menu()
    menu.choose("Connect provider", "needs a key")
    menu.choose("brave", "Key for Brave")
    menu.press(pasted(f"{KEY}\nsecond line"), ENTER)
    menu.wait_for("has spaces")
    menu.press(KEY)
    menu.wait_for("*" * len(KEY))
    started = time.monotonic()
    menu.back("Connect provider")
    assert time.monotonic() - started < 1
    assert (saved_keys(vera), order(vera)) == ({}, [])


def test_removes_a_saved_key(vera, open_menu):
    vera("keys", "set", "exa", stdin=KEY)
    menu = open_menu('order = ["exa"]')
    menu.choose("exa", "Set key")
    menu.choose("Remove saved key", "Removed the saved key for exa.")
    assert "Remove saved key" not in menu.rows
    assert saved_keys(vera) == {}


@pytest.mark.parametrize("provider", ["tavily-keyless", "firecrawl", "kagi"])
def test_connects_without_asking_where_no_key_is_lacking(vera, open_menu, provider):
    vera.env["KAGI_API_KEY"] = KEY
    menu = open_menu('order = ["exa"]')
    menu.choose("Connect provider", "needs a key")
    assert not any(row.startswith("exa") for row in menu.rows)
    menu.choose(provider, f"{provider} is number 2 in the list.")
    assert order(vera) == ["exa", provider]


def test_connecting_enables_a_provider_that_was_disabled(open_menu):
    menu = open_menu("[providers.exa]\nenabled = false")
    menu.choose("Connect provider", "needs a key")
    menu.choose("exa", "Key for Exa")
    menu.press(KEY, ENTER)
    menu.wait_for("Search providers")
    assert "ready" in menu.selected


def test_connects_with_an_address_that_can_be_corrected(vera, open_menu):
    menu = open_menu()
    menu.choose("Connect provider", "needs a URL")
    menu.choose("searxng", "Base URL:")
    menu.press("ftp://127.0.0.1:88", ENTER)
    menu.wait_for("starts with http://")
    menu.press(LEFT * len("://127.0.0.1:88"), CTRL_U, "http", ENTER)
    menu.wait_for("searxng is number 1")
    assert tomllib.loads(vera.config.read_text())["providers"]["searxng"]["base_url"] == "http://127.0.0.1:88"


@pytest.mark.parametrize(
    ("answer", "shown"), [(hits("https://a.example/"), "brave: ok"), (reply({}, 401), "brave: key_rejected")]
)
def test_verify_shows_the_outcome(vera, serve, open_menu, answer, shown):
    vera.use(brave=(server := serve(answer)))
    menu = open_menu()
    menu.choose("brave", "Verify")
    menu.choose("Verify", shown)
    assert len(server.requests) == 1


def test_escape_cancels_a_verify_and_hangs_up(vera, serve, open_menu):
    hung_up = threading.Event()

    def never_answer(handler):
        handler.rfile.read(1)
        hung_up.set()

    vera.use(brave=(server := serve(never_answer)))
    menu = open_menu()
    menu.choose("brave", "Verify")
    menu.choose("Verify", "Verifying")
    menu.wait_until(lambda: server.requests)
    menu.back("Verify cancelled.")
    assert hung_up.wait(1)
    server.routes["*"] = hits("https://a.example/")
    menu.choose("Verify", "brave: ok")


def test_readonly_mode_refuses_verify_inside_the_menu(vera, serve, open_menu):
    vera.use(brave=(server := serve(hits())))
    menu = open_menu('mode = "readonly"')
    menu.choose("brave", "Verify")
    menu.choose("Verify", "readonly mode refuses to verify")
    menu.back("Search providers")
    assert not server.requests


def test_a_broken_config_shows_until_it_is_mended(vera, open_menu):
    menu = open_menu('order = ["exa"]', columns=200)
    menu.choose("exa", "Disable")
    vera.config.write_text("order = [")
    menu.choose("Disable", "is not valid TOML")
    assert menu.rows == ["Try again"]
    vera.config.write_text('order = ["brave"]')
    menu.choose("Try again", "1. brave")


def test_an_extension_cannot_spoil_the_screen(vera, open_menu):
    add_extension(vera, "print('noise\\n' * 40)", label="搜索\x1b[2J\n<b>引擎")
    menu = open_menu()
    assert menu.rows[0] == "1. wide ready 搜索[2J <b>引擎"
    assert "noise" not in menu.text


@pytest.mark.parametrize(
    ("screen", "ending", "status"),
    [
        ("list", CTRL_C, 130),
        ("key", CTRL_C, 130),
        ("verify", CTRL_C, 130),
        ("list", signal.SIGTERM, 143),
        ("key", signal.SIGTERM, 143),
        ("verify", signal.SIGTERM, 143),
        ("key", signal.SIGHUP, 129),
    ],
)
def test_being_stopped_restores_the_terminal(vera, serve, open_menu, screen, ending, status):
    vera.use(brave=serve(stall))
    menu = open_menu()
    if screen != "list":
        menu.choose("brave", "Verify")
        menu.choose(*(("Set key", "Key:") if screen == "key" else ("Verify", "Verifying")))
    assert not menu.is_cooked
    if ending == CTRL_C:
        menu.press(CTRL_C)
    else:
        menu.child.kill(ending)
    assert menu.wait_for_exit() == status
    assert menu.is_handed_back


@pytest.mark.parametrize("prelude", ["", "trap '' HUP;"], ids=["signalled", "ignoring the signal"])
def test_a_closed_terminal_ends_the_menu(vera, prelude):
    with Menu(vera, "sh", "-c", f"{prelude} exec vera providers") as menu:
        menu.wait_for("Connect provider")
        menu.child.ptyproc.fileobj.close()
        wait_until(lambda: not menu.child.ptyproc.isalive())
        assert menu.child.ptyproc.signalstatus == signal.SIGHUP


def test_ctrl_c_stops_a_busy_menu(vera):
    add_extension(vera, "open('started', 'w'); import time; time.sleep(60)")
    with Menu(vera, COMMAND, "providers") as menu:
        menu.wait_until(lambda: (vera.folder / "started").exists() and not menu.is_cooked)
        menu.press(CTRL_C)
        time.sleep(0.02)
        menu.press(CTRL_C)  # while it is tidying up
        assert menu.wait_for_exit() == 130
        assert menu.is_handed_back


def test_the_rest_of_a_paste_does_not_reach_the_shell(vera):
    with Menu(vera, "sh", "-c", "vera providers; echo over; read line; echo read $line") as menu:
        menu.wait_for("Connect provider")
        menu.press("q", "leftover\r" * 300)
        menu.wait_for("over")
        menu.press("nothing", ENTER)
        menu.wait_for("read nothing")


def test_an_erased_key_cannot_be_brought_back_and_screens_do_not_flicker(open_menu):
    menu = open_menu()
    opened = len(menu.output)
    menu.choose("Connect provider", "needs a key")
    menu.choose("brave", "Key:")
    menu.press(KEY, CTRL_U)
    menu.back("Connect provider")
    menu.choose("searxng", "Base URL:")
    menu.press(CTRL_Y, UP, "a", "\x1bb")  # nor is Alt-B taken for Escape
    menu.wait_for("Base URL: a")
    menu.press("z")
    menu.wait_for("Base URL: az")
    assert menu.output.count(OWN_SCREEN) == 1
    assert not ERASE.search(menu.output, opened)


def test_escape_quits_and_changes_nothing(vera, open_menu):
    menu = open_menu()
    menu.press(ESCAPE)
    assert menu.wait_for_exit() == 0
    assert menu.is_handed_back
    assert not vera.config.exists()


def test_ctrl_z_hands_the_terminal_to_the_shell_until_fg(vera):
    with Menu(vera, "sh", "-i") as menu:
        menu.press("vera providers", ENTER)
        menu.wait_for("Connect provider")
        menu.press(CTRL_Z)
        menu.wait_until(lambda: "Stopped" in menu.output.partition(SHELL_SCREEN)[2])
        menu.screen.reset()
        menu.press("fg", ENTER)
        menu.wait_for("Search providers")
        assert not menu.is_cooked
        menu.choose("Connect provider", "needs a key")


def test_no_color_holds(open_menu):
    assert COLOUR.search(open_menu().output)
    assert not COLOUR.search(open_menu(env={"NO_COLOR": "1"}).output)


@pytest.mark.parametrize(("columns", "rows"), [(40, 8), (20, 4), (16, 1)])
def test_every_row_can_be_reached_in_a_small_window(vera, open_menu, columns, rows):
    menu = open_menu(columns=columns, rows=rows)
    menu.choose("Connect", "arxiv")
    menu.select("wikip")
    assert all(len(line) < columns for line in menu.lines)
    menu.choose("wikip", "1. wi")
    assert order(vera) == ["wikipedia"]


def test_follows_a_resized_window(open_menu):
    menu = open_menu('order = ["tavily-keyless"]', columns=30)
    assert menu.rows[0] == "1. tavily-keyless ready"
    menu.resize(80, 24)
    menu.wait_for("Tavily (keyless)")


def test_a_dumb_terminal_gets_the_list(vera):
    vera.config.write_text('order = ["exa"]')
    env = {"TERM": "dumb", "PYTHONPROFILEIMPORTTIME": "1"}
    with Terminal(vera, COMMAND, "providers", env=env) as terminal:
        assert terminal.wait_for_exit() == 0
        assert "no key" in terminal.text
        assert "\x1b" not in terminal.output
        assert "click" in terminal.output and "prompt_toolkit" not in terminal.output
