"""A loopback HTTP server whose responses each test scripts."""

import json
import ssl
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        parts = urlsplit(self.path)
        self.params = dict(parse_qsl(parts.query))
        self.json = json.loads(self.body) if "json" in self.headers.get("Content-Type", "") else {}
        self.query = self.params.get("q") or self.json.get("query")
        seen = {name: getattr(self, name) for name in ("path", "headers", "body", "params", "json", "query")}
        self.server.requests.append(SimpleNamespace(**seen, port=self.client_address[1], at=time.monotonic()))
        routes = self.server.routes
        routes.get(parts.path, routes.get("*", reply("not found", 404)))(self)

    do_GET = do_POST = do_CONNECT = respond

    def handle(self):
        with suppress(OSError):
            super().handle()

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    """`routes` maps a path, or "*", to a function that answers a Handler. `requests` records what came."""

    request_queue_size = 256

    def __init__(self, routes=None, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes = routes if isinstance(routes, dict) else {"*": routes} if routes else {}
        self.requests = []
        self.closing = threading.Event()
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(context)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


def reply(body, status=200, headers=None, delay=0):
    """A dict or list goes out as JSON, and text or bytes as HTML unless `headers` says otherwise."""
    is_json = isinstance(body, dict | list)
    data = json.dumps(body).encode() if is_json else body.encode() if isinstance(body, str) else body
    kind = "application/json" if is_json else "text/html"

    def answer(handler):
        handler.server.closing.wait(delay)
        handler.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **(headers or {})}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(data)

    return answer


def raw(data):
    """Send these bytes and hang up."""

    def answer(handler):
        handler.close_connection = True
        handler.wfile.write(data)

    return answer


def endless(start, chunk=b"x", pause=0.1):
    """Send `start`, then `chunk` again and again until the client leaves. At most 30 s."""

    def answer(handler):
        raw(start)(handler)
        until = time.monotonic() + 30
        while time.monotonic() < until and not handler.server.closing.wait(pause):
            handler.wfile.write(chunk)

    return answer


OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
stall = endless(b"", b"")
drip_headers = endless(OK + b"X-Slow: ")
drip_body = endless(OK + b"\r\n")


def redirect(location, status=302):
    return reply("", status, {"Location": location})


def hits(*urls, delay=0):
    """A response that brave, exa, tavily and searxng all accept. Each hit is a URL or a dict of fields."""
    rows = [
        {"title": f"Title {rank}", "content": f"Snippet {rank}", "description": f"Snippet {rank}"}
        | (url if isinstance(url, dict) else {"url": url})
        for rank, url in enumerate(urls, 1)
    ]
    return reply({"type": "search", "web": {"results": rows}, "results": rows}, delay=delay)


def sites(count):
    return [f"https://site{number}.example/" for number in range(1, count + 1)]


def echo(handler):
    """One hit whose title is the query."""
    hits({"url": "https://echo.example/", "title": handler.query})(handler)


def limited(per_second, headers=None, answer=echo):
    """Refuses with 429 beyond `per_second` requests in any second."""
    lock, accepted = threading.Lock(), []

    def respond(handler):
        with lock:
            now = time.monotonic()
            if allowed := sum(now - then < 1 for then in accepted) < per_second:
                accepted.append(now)
        (answer if allowed else reply("slow down", 429, headers))(handler)

    return respond


def article(title="Tide tables", paragraphs=4):
    text = "".join(
        f"<p>Paragraph {number} of {title} explains, at some length and with several commas, how the harbour "
        "fills and empties twice a day, and why the pilots still write the times down by hand.</p>"
        for number in range(paragraphs)
    )
    return (
        f"<!doctype html><html lang=en><head><title>{title}</title></head><body>"
        "<nav><a href=/>Home</a> <a href=/about>About us</a></nav>"
        f"<main><article><h1>{title}</h1>{text}</article></main>"
        "<footer>All rights reserved</footer></body></html>"
    )
