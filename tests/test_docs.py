"""Runs the manual's examples as they are written."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.runner import KEY, ROOT
from tests.servers import article, hits, reply


def blocks(page, heading=""):
    text = (ROOT / "docs" / page).read_text().partition(f"# {heading}")[2]
    section = text.partition("\n## ")[0] if heading else text
    return re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL)


@pytest.fixture
def recipe(vera, serve):
    web = serve(lambda handler: reply(article(f"Page {handler.path[1:]}"))(handler))
    vera.use(brave=serve(hits(*(f"{web.url}/{number}" for number in range(1, 5)))))
    vera.env |= {
        "VERA_ALLOW_PRIVATE": "1",
        "SITE": f"{web.url}/4",
        "FZF_DEFAULT_OPTS": "--filter='Title\\ 2'",
    }

    def run(heading, says=""):
        ((language, code),) = blocks("recipes.md", heading)
        for program in ("bash", "curl", "jq", "fzf"):
            if program in f"bash {code}" and not shutil.which(program):
                pytest.skip(f"needs {program}")
        command = code.split(maxsplit=5)[5] if language == "crontab" else code
        done = subprocess.run(
            ["bash", "-ec", command], env=vera.env, cwd=vera.folder, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, says)
        return done.stdout

    return run


def test_cron_alert(recipe):
    assert recipe("A cron alert").startswith("1. [Title 1]")
    assert recipe("A cron alert") == ""


def test_webhook_alert(vera, serve, recipe):
    vera.env["WEBHOOK"] = (hook := serve(reply("thanks"))).url
    assert recipe("An alert to a webhook") == recipe("An alert to a webhook") == ""
    assert [len(request.json["results"]) for request in hook.requests] == [4]


def test_page_watch(recipe):
    assert recipe("A page watch").startswith("# Page 4") and recipe("A page watch") == ""


def test_resumable_batch(vera, recipe):
    vera.write("queries.txt", "a\nb\n")
    assert re.fullmatch(r"a\thttp\S+/1\nb\thttp\S+/1\n", recipe("A resumable batch"))
    recipe("A resumable batch")
    assert vera("providers", "list").json[0]["used_this_month"] == 2


def test_spreadsheet(vera, recipe):
    vera.write("companies.csv", "No,Company\n001,Acme\n")
    recipe("A spreadsheet")
    assert (vera.folder / "found.csv").read_text().splitlines()[1].startswith("001,Acme,1,Title 1,")


def test_search_then_read(vera, recipe):
    recipe("Search, then read")
    assert re.findall(r"Paragraph 0 of Page (\d)", (vera.folder / "prompt.md").read_text()) == ["1", "2", "3"]


def test_mirror(recipe):
    listed = recipe("A mirror of a manual", says="Pages: 3 new, 0 changed, 0 unchanged, 0 failed.\n")
    assert re.search(r"/about\.md\tPage about\n", listed)


def test_picker(recipe):
    assert "Paragraph 0 of Page 2" in recipe("Pick a hit")


def test_ci(vera, recipe):
    vera.env["VERA_HOME"] = str(vera.write("not-a-folder", "") / "home")
    assert recipe("CI, with").endswith("/4\n")


@pytest.mark.parametrize(
    ("heading", "printed"),
    [
        ("The Python library", r"brave Title 1 (\d+)\nPage 1 \1\n"),
        (
            "Errors",
            r"private_address\n127.0.0.1 is a private address\nTo read it, pass allow_private=True.\n",
        ),
        ("Lists", r"Page 1\nPage 1\nusage\n"),
        ("Output files", r"2 0 0\n2 0 2\n"),
        ("Crawls", r"Page 4\nPage\nPage about\n3 0 0 0 \[\]\n"),
        ("Alerts", r"new: Title 1\n"),
        ("In a larger program", r"ebb 4\nflood 4\n"),
    ],
)
def test_the_librarys_examples(vera, recipe, heading, printed):
    ((_, code),) = blocks("library.md", heading)
    assert len(blocks("library.md")) == 7
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, env=vera.env, cwd=vera.folder, capture_output=True, text=True)
    assert done.stderr == "" and re.fullmatch(printed, done.stdout), done.stdout


def test_the_example_provider(vera, serve):
    example = dict(blocks("writing-a-provider.md", "As an extension"))
    vera.write("mine/vera-extension.toml", example["toml"])
    vera.write("mine/extension.py", example["python"])
    vera("extension", "install", "mine", "--yes")
    vera.use(my_search=(server := serve(reply({"hits": [{"name": "A", "link": "https://a.example/"}]}))))
    vera.config.write_text('[extensions."example.my-search"]\nindex = "manuals"')
    assert vera("search", "tides").urls == ["https://a.example/"]
    assert server.requests[0].params == {"q": "tides", "n": "5", "index": "manuals"}
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"


def test_the_example_config(vera):
    vera.config.write_text(dict(blocks("configuration.md"))["toml"])
    run = vera("providers", "list")
    assert (run.err, run.json[0]["key_source"]) == ("", "command")


def test_links_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                headings = re.findall(r"^#+ (.+)", target.read_text().lower(), re.MULTILINE)
                assert anchor in [heading.replace(" ", "-") for heading in headings], f"{page.name}: {anchor}"
