"""The scheduler of hosts, retries, and the time that a page is allowed."""

import threading
import time

import pytest

from tests.servers import article, endless, hits, limited, redirect, reply

PAGE = reply(article())
TEXT_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\n"


@pytest.fixture(autouse=True)
def private_allowed(vera):
    vera.env["VERA_ALLOW_PRIVATE"] = "1"


class Slow:
    """Answers after a delay, and counts the requests that it holds at once."""

    def __init__(self, seconds=0.15):
        self.seconds, self.held, self.most, self.lock = seconds, 0, 0, threading.Lock()

    def __call__(self, handler):
        with self.lock:
            self.held += 1
            self.most = max(self.most, self.held)
        time.sleep(self.seconds)
        with self.lock:
            self.held -= 1
        PAGE(handler)


def first_then_page(*answers):
    pending = iter(answers)
    return lambda handler: next(pending, PAGE)(handler)


def pages(server, count):
    return [f"{server.url}/{number}" for number in range(count)]


def test_forty_pages_from_a_host_that_allows_five_a_second(vera, serve):
    server = serve(limited(5, {"Retry-After": "1"}, PAGE))
    run = vera("fetch", "--json", *pages(server, 40))
    assert (run.code, [page["url"] for page in run.lines]) == (0, pages(server, 40))
    assert len(server.requests) <= 55


def test_the_hits_of_a_search_wait_out_a_rate_limit(vera, serve):
    vera.use(brave=serve(hits(*pages(serve(limited(3, None, PAGE)), 6))))
    run = vera("search", "q", "--read", "6")
    assert (run.json["warnings"], len(run.urls)) == ([], 6)


def test_passing_failures_are_retried(vera, serve):
    def hang_up(handler):
        handler.close_connection = True

    failures = [*(reply("", status) for status in (408, 429, 500, 502, 503, 504)), hang_up]
    servers = [serve(first_then_page(failure)) for failure in failures]
    assert vera("fetch", *(server.url for server in servers)).code == 0
    assert [len(server.requests) for server in servers] == [2] * len(servers)


def test_lasting_failures_and_challenges_are_not(vera, serve):
    challenge = reply("<title>Just a moment...</title><div id=challenge-running></div>", 503)
    servers = [serve(answer) for answer in (reply("", 404), reply("", 403), challenge)]
    run = vera("fetch", "--json", *(server.url for server in servers))
    assert [page["error"]["kind"] for page in run.lines] == ["http_error", "http_error", "blocked"]
    assert [len(server.requests) for server in servers] == [1, 1, 1]


def test_retry_after_is_obeyed_if_the_time_allows(vera, serve):
    busy = reply("", 503, {"Retry-After": "2"})
    refused = vera("fetch", serve(first_then_page(busy)).url, "--timeout", "1.5")
    assert refused.code == 1 and "wait of 2 s" in refused.err
    server = serve(first_then_page(busy))
    assert vera("fetch", server.url).code == 0
    assert server.requests[1].at - server.requests[0].at >= 2


def test_a_host_that_asks_for_an_hour_is_left_alone(vera, serve):
    closed, other = serve(reply("", 429, {"Retry-After": "3600"})), serve(PAGE)
    run = vera("fetch", "--json", *pages(closed, 40), other.url)
    assert [bool(page["error"]) for page in run.lines] == [True] * 40 + [False]
    assert len(closed.requests) <= 8


def test_a_dead_host_costs_its_time_once(vera, serve):
    server = serve(reply("", 503))
    run = vera("fetch", "--json", "--timeout", "1", *pages(server, 60))
    assert all("503" in page["error"]["message"] for page in run.lines) and len(run.lines) == 60
    assert server.requests[-1].at - server.requests[0].at < 5


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "3600"}])
def test_one_bad_page_costs_only_itself(vera, serve, headers):
    server = serve({"/0": reply("", 503, headers), "*": PAGE})
    run = vera("fetch", "--json", "--timeout", "1", *pages(server, 60))
    assert [bool(page["error"]) for page in run.lines] == [True] + [False] * 59
    assert server.requests[-1].at - server.requests[0].at < 5


@pytest.mark.parametrize("visit", [["--read", "10"], ["--metadata", "-n", "10"]])
def test_a_batch_keeps_to_the_limit_for_a_host(vera, serve, visit):
    vera.use(brave=serve(hits(*pages(serve(slow := Slow(0.05)), 10))))
    assert vera("search", "--batch", "-", *visit, stdin="a\nb\nc\nd").code == 0
    assert slow.most == 4


def test_redirects_keep_to_the_limit_for_a_host(vera, serve):
    target = serve(slow := Slow())
    doors = [url for _ in range(3) for url in pages(serve(redirect(target.url)), 4)]
    assert (vera("fetch", "--jobs", "12", *doors).code, slow.most) == (0, 4)


def test_a_busy_host_holds_up_no_other(vera, serve):
    others_done = threading.Event()
    busy = [serve(lambda handler: others_done.wait(4) and PAGE(handler))]
    resting = reply("", 429, {"Retry-After": "2"})
    busy += [serve(lambda handler: (PAGE if others_done.is_set() else resting)(handler)) for _ in range(3)]
    quick = serve(lambda handler: (len(quick.requests) == 50 and others_done.set(), PAGE(handler)))
    urls = [
        *pages(busy[0], 100),
        *(url for server in busy[1:] for url in pages(server, 4)),
        *pages(quick, 50),
    ]
    run = vera("fetch", "-", "--json", stdin="\n".join(urls))
    assert (run.code, [page["url"] for page in run.lines]) == (0, urls)
    assert quick.requests[-1].at < busy[0].requests[4].at and len(busy[1].requests) <= 8


def test_jobs_bounds_the_downloads_over_all_hosts(vera, serve):
    slow = Slow(0.1)
    urls = [url for _ in range(4) for url in pages(serve(slow), 3)]
    assert (vera("fetch", "--jobs", "3", *urls).code, slow.most) == (0, 3)


def test_by_default_only_a_large_document_that_keeps_arriving_gets_longer(vera, serve):
    def steady(handler):
        handler.close_connection = True
        handler.wfile.write(TEXT_HEAD)
        for _ in range(30):
            time.sleep(0.2)
            handler.wfile.write(b"tide " * 10_000)

    large, dripping = serve(steady).url, serve(endless(TEXT_HEAD)).url
    stalled = serve(endless(TEXT_HEAD + b"tide " * 99_999, b"")).url
    run = vera("fetch", "--json", large, dripping, stalled)
    assert run.lines[0]["total_chars"] == 1_500_000 and run.seconds < 15
    assert [page["error"]["kind"] for page in run.lines[1:]] == ["timeout"] * 2
    assert "took over 1 s" in vera("fetch", large, "--timeout", "1").err


@pytest.mark.parametrize("command", ["fetch", "search"])
def test_the_timeout_setting_and_the_flag_that_beats_it(vera, serve, command):
    url = serve(reply(article(), delay=0.8)).url
    vera.use(brave=serve(hits(url)))
    vera.config.write_text("timeout = 0.4")
    arguments = ["fetch", url] if command == "fetch" else ["search", "q", "--read", "1"]
    assert "took over 0.4 s" in vera(*arguments).err
    assert vera(*arguments, "--timeout", "5").code == vera(*arguments, env={"VERA_TIMEOUT": "5"}).code == 0


def test_a_list_sits_out_a_longer_wait_at_a_host_that_serves_it(vera, serve):
    server = serve(first_then_page(PAGE, reply("", 429, {"Retry-After": "5"})))
    assert vera("fetch", "--jobs", "1", *pages(server, 3)).code == 0
    assert server.requests[2].at - server.requests[1].at >= 5
    never_serves = serve(reply("", 429, {"Retry-After": "15"}))
    run = vera("fetch", *pages(never_serves, 6))
    assert run.out.count("429") == 6 and run.seconds < 10


def test_idle_time_is_not_taken_for_a_limit(vera, serve):
    server = serve(first_then_page(PAGE, reply("", 503, {"Retry-After": "0.1"})))
    with vera.start("fetch", "-", "--json", "--jobs", "1") as process:
        process.stdin.write(f"{server.url}\n".encode())
        process.stdin.flush()
        process.stdout.readline()
        time.sleep(2)
        process.communicate("\n".join(pages(server, 4)).encode())
    assert process.returncode == 0 and server.requests[-1].at - server.requests[1].at < 2


def test_refusals_that_have_nothing_to_do_with_pace_do_not_slow_a_host_for_ever(vera, serve):
    flaky = reply("", 503, {"Retry-After": "0.1"})
    server = serve(lambda handler: (PAGE if len(server.requests) % 5 else flaky)(handler))
    run = vera("fetch", "--json", *pages(server, 80))
    assert sum(not page["error"] for page in run.lines) >= 79
    assert server.requests[-1].at - server.requests[0].at < 8


@pytest.mark.parametrize(
    "bad", [reply("", 429, {"Retry-After": "0.2"}), reply("", 503, {"Retry-After": "3600"})]
)
def test_a_few_bad_pages_neither_stall_nor_close_their_host(vera, serve, bad):
    server = serve({"/0": bad, "/1": bad, "/12": bad, "/20": bad, "*": PAGE})
    run = vera("fetch", "--json", "--timeout", "1", *pages(server, 36))
    assert [at for at, page in enumerate(run.lines) if page["error"]] == [0, 1, 12, 20]
    assert server.requests[-1].at - server.requests[0].at < 8


def test_a_refusal_with_a_damaged_body_is_still_retried(vera, serve):
    assert (
        vera("fetch", serve(first_then_page(reply("junk", 503, {"Content-Encoding": "gzip"}))).url).code == 0
    )


def test_in_a_batch_only_the_queue_for_a_host_is_off_the_deadline(vera, serve):
    vera.use(brave=(provider := serve(hits(*pages(serve(Slow(0.3)), 8)))))
    run = vera("search", "--batch", "-", "--read", "8", "--deadline", "2", stdin="a\nb\nc\nd\ne")
    assert (run.code, [all(hit["page"]["content"] for hit in line["results"]) for line in run.lines]) == (
        0,
        [True] * 5,
    )
    provider.routes["*"] = hits(serve(endless(TEXT_HEAD)).url)
    run = vera("search", "--batch", "-", "--read", "1", "--deadline", "1", stdin="a")
    assert "deadline passed" in run.json["results"][0]["page"]["error"]["message"] and run.seconds < 4
