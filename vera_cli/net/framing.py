"""Reads the head of a response, and from it where the body ends (RFC 9112).

http.client takes an interim response for the final one and a cut head for a whole one. It also refuses over
100 fields, and drops every field after a malformed line, even those that frame the body. Both it and
urllib3 lose their place after a chunk that ends in a bare LF.
"""

import http.client
import re
from collections.abc import Iterator

from vera_cli import limits

_STATUS_LINE = re.compile(r"HTTP/(\d(?:\.\d)?)[ \t]+([1-9]\d\d)(?:[ \t]+(.*))?", re.IGNORECASE)
_FIELD = re.compile(r"([!#-'*+.0-9A-Z^-z|~-]+)[ \t]*:(.*)")
_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]+)[ \t\r]*(?:;.*)?\n")
_SWITCHING_PROTOCOLS = 101


class BadHead(http.client.HTTPException):
    """A response whose status line or headers cannot be read. Its message is fit to show."""


class FinalResponse(http.client.HTTPResponse):
    """The final response to a request, with any interim ones skipped."""

    def begin(self) -> None:
        lines = self._head_lines()
        while True:
            if not (status_line := _STATUS_LINE.fullmatch(next(filter(None, lines)))):
                raise BadHead("the response is not HTTP")
            self.code = self.status = int(status_line[2])
            self.headers = self.msg = _fields(lines)
            if self.status >= 200 or self.status == _SWITCHING_PROTOCOLS:
                break
        self.reason = status_line[3] or ""
        self.version = 10 if status_line[1] == "1.0" else 11
        self._frame_body()

    def _head_lines(self) -> Iterator[str]:
        room = limits.HEAD_BYTES
        while (line := self.fp.readline(room)).endswith(b"\n"):
            room -= len(line)
            yield line.decode("latin-1").rstrip("\r\n")
        if len(line) == room:
            raise BadHead(f"the response's headers are over the limit of {limits.HEAD_BYTES // 1024} KiB")
        if line and room == limits.HEAD_BYTES and not b"HTTP/".startswith(line[:5]):
            raise BadHead("the response is not HTTP")
        raise http.client.RemoteDisconnected("the connection closed before the response's headers ended")

    def _frame_body(self) -> None:
        """Of the framing fields it leaves at most a plain length, since urllib3 reads them again."""
        codings, lengths = self._take("Transfer-Encoding"), set(self._take("Content-Length"))
        self.chunked, self.chunk_left, self.length = False, None, None
        if self.status in (_SWITCHING_PROTOCOLS, 204, 304) or self._method == "HEAD":  # type: ignore[attr-defined]
            self.length = 0
        elif codings and codings != ["identity"]:
            self.chunked = codings[-1] == "chunked"
            for coding in codings[:-1] if self.chunked else codings:
                self.headers["Content-Encoding"] = coding
        elif len(lengths) > 1:
            raise BadHead("the response states two different lengths")
        elif lengths and re.fullmatch("[0-9]{1,18}", length := min(lengths)):
            self.length = int(length)
            self.headers["Content-Length"] = length
        options = list_field(self.headers.get_all("Connection", []))
        # Where the framing is in doubt, so is whatever follows on this connection.
        doubtful = self.status == _SWITCHING_PROTOCOLS or bool(codings and (lengths or self.version == 10))
        self.will_close = (
            doubtful
            or "close" in options
            or (self.version == 10 and "keep-alive" not in options)
            or (self.length is None and not self.chunked)
        )

    def _get_chunk_left(self) -> int | None:
        """Replaces http.client's: the bytes left in this chunk or else the next, or None after the last."""
        if self.chunk_left:
            return self.chunk_left
        is_at_size = self.chunk_left is None or self.fp.readline(2) in (b"\r\n", b"\n")
        if not (size := is_at_size and _CHUNK_SIZE.fullmatch(self.fp.readline(limits.HEAD_BYTES))):
            raise http.client.IncompleteRead(b"")
        self.chunk_left = int(size[1], 16) or None
        if not self.chunk_left:
            self._read_and_discard_trailer()  # type: ignore[attr-defined]
            self._close_conn()  # type: ignore[attr-defined]
        return self.chunk_left

    def _take(self, name: str) -> list[str]:
        values = list_field(self.headers.get_all(name, []))
        del self.headers[name]
        return values


def list_field(values: list[str]) -> list[str]:
    """The lower-case members of a comma-separated field, however many lines it came on."""
    return [member for value in values for part in value.split(",") if (member := part.strip().lower())]


def _fields(lines: Iterator[str]) -> http.client.HTTPMessage:
    """The fields up to the blank line. As in a browser, a line that is no field is skipped."""
    pairs: list[list[str]] = []
    while line := next(lines).replace("\r", " ").replace("\0", " "):
        if line[0] in " \t" and pairs:  # an old way to continue a long value
            pairs[-1].append(line)
        elif field := _FIELD.fullmatch(line):
            pairs.append([*field.groups()])
    message = http.client.HTTPMessage()
    for name, *parts in pairs:
        message[name] = " ".join(part.strip(" \t") for part in parts).strip(" ")
    return message
