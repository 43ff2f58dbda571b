"""The provider list, config.toml and keys."""

import json
import shlex
import sys
import tomllib

import pytest

from tests.runner import KEY
from tests.servers import hits, reply

KEYRING = """
import json, os, time
from pathlib import Path
from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked

FILE = Path.home() / "keyring.json"

class Backend(KeyringBackend):
    priority = 1

    def get_password(self, service, name):
        if os.environ.get("RING") == "locked":
            raise KeyringLocked("locked")
        if os.environ.get("RING") == "frozen":
            time.sleep(30)
        return json.loads(FILE.read_text()) if FILE.exists() else None

    def set_password(self, service, name, password):
        FILE.write_text(json.dumps(password))

    def delete_password(self, service, name):
        FILE.unlink()
"""


def listed(vera, field="id"):
    return [row[field] for row in vera("providers", "list").json]


def test_the_list_starts_as_the_providers_with_keys(vera):
    assert listed(vera) == []
    vera.env |= {"ZHIPU_API_KEY": KEY, "SERPER_API_KEY": KEY, "EXA_API_KEY": " "}
    vera("keys", "set", "tavily", stdin=KEY)
    vera("keys", "set", "brave", stdin=KEY)
    assert listed(vera) == ["brave", "tavily", "bigmodel"]
    assert vera("providers").json[2] == {
        "id": "bigmodel",
        "label": "BigModel",
        "enabled": True,
        "ready": True,
        "key_source": "env",
        "used_this_month": 0,
        "monthly_limit": None,
    }
    vera("keys", "set", "kagi", stdin=KEY)
    assert listed(vera) == ["brave", "tavily", "bigmodel", "kagi"]


def test_changes_apply_to_the_next_search(vera, serve):
    server = serve(reply("", 500))
    vera.use(brave=server, exa=server)

    def tried_after(*command):
        assert vera("providers", *command).code == 0
        return [name for name, _ in vera("search", "q").statuses]

    assert tried_after("add", "searxng", "--base-url", f"{server.url}/") == ["brave", "exa", "searxng"]
    assert tried_after("move", "searxng", "top") == ["searxng", "brave", "exa"]
    assert tried_after("move", "searxng", "2") == ["brave", "searxng", "exa"]
    assert tried_after("move", "brave", "down") == ["searxng", "brave", "exa"]
    assert tried_after("disable", "brave") == ["searxng", "exa"]
    assert tried_after("remove", "exa") == ["searxng"]
    assert tried_after("enable", "brave") == ["searxng", "brave"]


@pytest.mark.parametrize(
    "command",
    [
        "add bing",
        "add searxng",
        "add searxng --base-url localhost",
        "move brave 9",
        "move exa up",
        "add exa --command x",
        "add '' --command x",
    ],
)
def test_bad_edits_change_nothing(vera, command):
    vera.config.write_text('order = ["brave"]\n')
    assert vera("providers", *shlex.split(command)).code == 2
    assert vera.config.read_text() == 'order = ["brave"]\n'


def test_edits_keep_comments_with_their_items_and_line_ends(vera):
    text = (
        '\ufeff# mine\nMode = "Auto" # why\norder = [\n  # paid\n  "Brave", # first\n  "exa", # second\n]\n'
    )
    text += "\n[Providers.Brave]\nEnabled = true # yes\n"
    target = vera.write("dotfiles/vera.toml", text.replace("\n", "\r\n"))
    vera.config.symlink_to(target)
    for command in ("move exa top", "disable brave", "add searxng --base-url http://localhost"):
        assert vera("providers", *command.split()).code == 0
    saved = target.read_bytes().decode()
    assert saved.count("\n") == saved.count("\r\n")
    assert '"exa",  # second\r\n    # paid\r\n    "brave",  # first\r\n' in saved
    assert all(part in saved for part in ("# mine", "# why", "Enabled = false # yes"))
    assert listed(vera, "enabled") == [True, False, True]


@pytest.mark.parametrize(
    "text",
    [
        "providers.exa.rate = '1/s'\n",
        "providers = {exa = {rate = '1/s'}}\n",
        "[providers]\nexa = {rate = '1/s'}\n",
        "[providers.exa]\nrate = '1/s'\n[ranking]\n[providers.kagi]\nrate = '1/s'",
    ],
)
def test_edits_fit_any_layout(vera, text):
    vera.config.write_text(text)
    for command in ("add exa", "disable exa", "add searxng --base-url http://localhost"):
        assert vera("providers", *command.split()).code == 0
    saved = tomllib.loads(vera.config.read_text())
    assert saved["order"] == ["exa", "searxng"]
    assert saved["providers"]["exa"] == {"rate": "1/s", "enabled": False}
    assert saved["providers"]["searxng"] == {"base_url": "http://localhost"}


@pytest.mark.parametrize(
    "text",
    [
        "# a\nmode = ask\n",
        "# a\norder = [",
        "# a\nmode = 'read-only'\n",
        "[providers.exa]\nrate = 'fast'\n",
        "[providers.exa]\nmonthly_limit = -1\n",
    ],
)
def test_a_broken_config_is_named_with_its_line_and_kept(vera, text):
    vera.config.write_text(text)
    for run in (vera("search", "q"), vera("providers", "add", "exa")):
        assert run.code == 2 and "config.toml" in run.err and "line 2" in run.err
    assert vera.config.read_text() == text


def test_an_unknown_setting_is_named_but_not_quoted(vera):
    vera.config.write_text(f"[providers.exa]\napi_key = '{KEY}'\n")
    assert "line 2: providers.exa.api_key is ignored" in vera("providers", "list").err


def test_twenty_writers_at_once(vera):
    names = [f"script{number}" for number in range(20)]
    keyed = ["brave", "exa", "kagi", "serper"]
    writers = [vera.start("providers", "add", name, "--command", "true") for name in names]
    writers += [vera.start("keys", "set", name) for name in keyed]
    for writer in writers[20:]:
        writer.stdin.write(KEY.encode())
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 24
    assert sorted(listed(vera)) == sorted(names + keyed)


def test_a_saved_key_beats_the_environment_until_removed(vera, serve):
    vera.use(exa=(server := serve(hits())))
    vera("keys", "set", "exa", stdin="\ufeff saved-key\r\n")
    assert (vera.home / "keys.json").stat().st_mode & 0o777 == 0o600
    vera("providers", "remove", "exa")
    assert vera("keys", "list").json == [{"id": "exa", "key_source": "saved"}]
    vera("search", "q", "-p", "exa")
    vera("keys", "rm", "exa")
    vera("search", "q", "-p", "exa")
    assert [request.headers["x-api-key"] for request in server.requests] == ["saved-key", KEY]


def test_a_key_is_never_an_argument_and_a_damaged_store_is_kept(vera):
    assert vera("keys", "set", "exa", KEY).code == vera("keys", "set", "exa", stdin="\n").code == 2
    assert vera("keys", "set", KEY).code == 2
    store = vera.write("home/keys.json", f'{{"version": 1, "keys": {{"exa": "{KEY}"')
    run = vera("keys", "set", "brave", stdin="another-key")
    assert run.code == 2 and "damaged" in run.err and KEY in store.read_text()


def test_the_keyring(vera, serve):
    vera.use(exa=(server := serve(hits())))
    vera.env |= {
        "PYTHONPATH": str(vera.write("lib/ring.py", KEYRING).parent),
        "PYTHON_KEYRING_BACKEND": "ring.Backend",
    }
    assert vera("keys", "set", "exa", "--keyring", stdin="ring-key").code == 0
    assert "ring-key" not in (vera.home / "keys.json").read_text()
    assert listed(vera, "key_source") == ["keyring"]
    vera("search", "q")
    for state in ("locked", "frozen"):
        run = vera("search", "q", env={"RING": state})
        assert run.code == 3 and "locked" in run.err and run.seconds < 10
    assert [request.headers["x-api-key"] for request in server.requests] == ["ring-key"]
    vera("keys", "rm", "exa")
    assert not (vera.folder / "keyring.json").exists()


@pytest.mark.parametrize(
    "backend", ["keyring.backends.null.Keyring", "keyring.backends.fail.Keyring", "no.Such"]
)
def test_an_absent_keyring_is_reported(vera, backend):
    run = vera("keys", "set", "exa", "--keyring", stdin=KEY, env={"PYTHON_KEYRING_BACKEND": backend})
    assert run.code == 1 and "keyring is not available" in run.err
    assert vera("keys", "list").json == []


def test_key_command(vera, serve):
    vera.use(exa=(server := serve(hits())))

    def search_with(code):
        vera.config.write_text(
            f"[providers.exa]\nkey_command = {json.dumps(shlex.join([sys.executable, '-c', code]))}"
        )
        return vera("search", "q", "--provider-timeout", "2")

    search_with("print('from-command'); print('login: me')")
    assert (server.requests[0].headers["x-api-key"], listed(vera, "key_source")) == (
        "from-command",
        ["command"],
    )
    assert search_with(f"raise SystemExit('{KEY}')").statuses == [("exa", "no_key")]
    assert search_with("import time; time.sleep(30)").statuses == [("exa", "timeout")]


def test_verify(vera, serve):
    vera.use(brave=serve(hits()), exa=serve(reply("", 401)))
    run = vera("providers", "verify")
    assert (run.code, [row["status"] for row in run.json]) == (1, ["ok", "key_rejected"])
    assert [vera("providers", "verify", name).code for name in ("brave", "exa", "tavily")] == [0, 4, 3]
    assert "billed" in vera("providers", "verify", "--help").out


def test_new_settings_do_not_part_a_comment_from_its_table(vera):
    vera.config.write_text(
        'provider = "kagi" # why\n\n# Brave\n[providers.brave]\nrate = "1/s"\n\n# Mine\n[ranking]\n'
    )
    for command in ("add kagi", "disable brave", "remove kagi"):
        vera("providers", *command.split())
    assert vera.config.read_text() == (
        '# provider = "kagi" # why\norder = []\n\n'
        '# Brave\n[providers.brave]\nrate = "1/s"\nenabled = false\n\n# Mine\n[ranking]\n'
    )


def test_the_right_line_and_table_are_named(vera):
    vera.config.write_text('[providers.brave]\nrate = "1/s" # not exa]\n[providers."exa"]\nrate = 3\n')
    assert "line 4" in vera("providers", "list").err
    vera.config.write_text("[providers.exaa]\nmonthly_limit = 0\n")
    assert "Did you mean exa?" in vera("providers", "list").err


def test_saving_a_key_makes_a_readable_store_private(vera):
    store = vera.write("home/keys.json", '{"version": 1, "keys": {}}')
    store.chmod(0o644)
    assert vera("keys", "set", "exa", stdin=KEY).code == 0
    assert store.stat().st_mode & 0o777 == 0o600


def test_a_key_store_from_a_newer_release_is_kept(vera):
    store = vera.write("home/keys.json", text := '{"version": 2, "keys": {}}')
    run = vera("keys", "set", "exa", stdin=KEY)
    assert (run.code, store.read_text()) == (2, text) and "newer vera" in run.err


def test_a_key_saved_to_the_file_leaves_no_old_one_in_the_keyring(vera):
    vera.env |= {
        "PYTHONPATH": str(vera.write("lib/ring.py", KEYRING).parent),
        "PYTHON_KEYRING_BACKEND": "ring.Backend",
    }
    vera("keys", "set", "exa", "--keyring", stdin="ring-key")
    assert (ring := vera.folder / "keyring.json").exists()
    vera("keys", "set", "exa", stdin=KEY)
    assert listed(vera, "key_source") == ["saved"] and not ring.exists()
