"""What uvicorn and hypercorn serve: the files of $SITE, at /FRAMING/CODING/NAME."""

import gzip
import mimetypes
import os
import zlib
from compression import zstd
from pathlib import Path

import brotli

CODINGS = {
    "identity": bytes,
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=4),
    "zstd": zstd.compress,
}


async def app(scope, receive, send):
    if scope["type"] != "http":
        return
    _, framing, coding, name = scope["path"].split("/")
    if framing == "moved":
        status, headers, body = 301, {"location": f"/chunked/{coding}/{name}"}, b"moved"
    elif coding != "identity" and coding.encode() not in dict(scope["headers"])[b"accept-encoding"]:
        status, headers, body = 406, {}, b""
    else:
        status, body = 200, CODINGS[coding](Path(os.environ["SITE"], name).read_bytes())
        headers = {"content-type": mimetypes.guess_type(name)[0] or "application/json"}
        headers["content-encoding"] = coding
    if framing == "sized":
        headers["content-length"] = str(len(body))
    fields = [(name.encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": status, "headers": fields})
    at, size = 0, 1
    while at < len(body):  # pieces of 1, 3, 9… bytes
        await send({"type": "http.response.body", "body": body[at : at + size], "more_body": True})
        at, size = at + size, size * 3
    await send({"type": "http.response.body"})
