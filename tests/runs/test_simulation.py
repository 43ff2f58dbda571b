"""One fault simulation for every kind of run: nothing is lost, and only requests under way are repeated."""

import csv
import json
import random
import resource
import signal
import time
from collections import Counter

import pytest

from tests.runner import wait_until
from tests.servers import article, hits, reply

NAMES = [f"n{number:02}" for number in range(30)]
JOBS = 3
TROUBLES = ("kill", "signal", "full disk", "outage", "overlap")


def page(title="Start"):
    return article(title).replace("href=/about", "href=/")


class World:
    """A provider and a site, which note each answer that they give."""

    def __init__(self, vera, serve):
        self.vera, self.served, self.is_down = vera, Counter(), False
        self.server = serve(self.answer)
        vera.use(brave=self.server)
        vera.env["VERA_ALLOW_PRIVATE"] = "1"

    def answer(self, handler):
        name = handler.query or handler.path[1:]
        if not name:
            return reply(page().replace("</article>", "".join(f"<a href=/{n}>{n}</a>" for n in NAMES)))(
                handler
            )
        if name not in NAMES or self.is_down:
            return reply("", 403 if name in NAMES else 404)(handler)
        time.sleep(random.Random(name).choice([0, 0.01, 0.03, 0.2]))
        self.served[name] += 1
        (hits(f"https://{name}.example/") if handler.query else reply(page(name)))(handler)

    def command(self, kind):
        table = self.vera.write(
            "in.csv", "No,Name\n" + "".join(f"{at},{name}\n" for at, name in enumerate(NAMES))
        )
        urls = [f"{self.server.url}/{name}" for name in NAMES]
        words = {
            "batch": ["search", "--batch", self.vera.write("in", "\n".join(NAMES)), "--output", "out.jsonl"],
            "table": ["search", "--batch", table, "--query", "{Name}", "--output", "out.csv"],
            "list": [
                "fetch",
                "--batch",
                table,
                "--url",
                f"{self.server.url}/{{Name}}",
                "--output",
                "out.csv",
            ],
            "crawl": ["crawl", self.server.url, "--output", "out.jsonl"],
            "watch": ["fetch", *urls, "--new", "w", "--output", "out.jsonl"],
        }[kind]
        return [*words, "--resume", "--no-cache", "--jobs", JOBS]

    def names_written(self):
        (path,) = self.vera.folder.glob("out.*")  # a fault is no edit, so there is no copy
        with path.open() as file:
            rows = list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))
        assert not any(row["error"] for row in rows)
        names = [row.get("Name") or row.get("query") or row["title"] for row in rows]
        return [name for name in names if name in NAMES]


def suffer(world, command, trouble, draw):
    """Returns how many answers may have been under way, and so be lost."""
    vera, enough = world.vera, world.served.total() + draw.randint(1, 5)
    size = draw.randrange(30_000, 150_000)
    limit = (
        (lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))) if trouble == "full disk" else None
    )
    processes = [vera.start(*command, preexec_fn=limit) for _ in range(2 if trouble == "overlap" else 1)]
    wait_until(lambda: world.served.total() >= enough or all(one.poll() is not None for one in processes), 30)
    world.is_down = trouble == "outage"
    for process in processes:
        if trouble not in ("outage", "full disk"):
            process.send_signal(signal.SIGKILL if trouble == "kill" else draw.choice([2, 15, 1]))
    for process in processes:
        said = process.communicate(timeout=60)[1].decode()
        print(trouble, process.returncode, said)
        assert "Traceback" not in said or "KeyboardInterrupt" in said  # as Python itself starts
    world.is_down = False
    return 0 if trouble == "outage" else JOBS + 1


@pytest.mark.parametrize("kind", ["batch", "table", "list", "crawl", "watch"])
def test_nothing_is_lost_or_asked_for_twice(vera, serve, kind, long):
    for seed in range(20 if long else 1):
        draw, world = random.Random(f"{kind} {seed}"), World(vera, serve)
        for path in vera.folder.glob("out.*"):
            path.unlink()
        command = world.command(kind)
        under_way = sum(
            suffer(world, command, trouble, draw) for trouble in draw.sample(TROUBLES, len(TROUBLES))
        )
        last = vera(*command)
        assert last.code == 0, last.err
        assert world.names_written() == NAMES
        assert world.served.total() - len(NAMES) <= under_way
        asked = world.served.total()
        assert (vera(*command).code, world.served.total(), world.names_written()) == (0, asked, NAMES)
