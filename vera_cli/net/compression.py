"""Undoes a response's compression. urllib3's decoders take a cut gzip or brotli stream for a whole one."""

import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from vera_cli import limits
from vera_cli.errors import VeraError

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
_CANNOT_UNDO = ("compress", "x-compress", "dcb", "dcz", "aes128gcm")
_MOST_LAYERS = 4


class _Decoder(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class _Brotli:
    """Gives brotli's decoder the shape of the standard library's."""

    unused_data = b""

    def __init__(self, start: bytes) -> None:
        import brotli

        self._decoder = brotli.Decompressor()

    @property
    def eof(self) -> bool:
        return bool(self._decoder.is_finished())

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        output = bytearray(self._decoder.process(data, output_buffer_limit=max_length))
        while len(output) < max_length and not self.eof and (more := self._decoder.process(b"")):
            output += more
        return bytes(output)


def _zstd(start: bytes) -> _Decoder:
    from compression import zstd

    return zstd.ZstdDecompressor()


def _deflate(start: bytes) -> _Decoder:
    wrapped = start[0] & 0x0F == zlib.DEFLATED  # some servers leave off the wrapper that HTTP asks for
    return zlib.decompressobj(zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS)


class _Coding(NamedTuple):
    open: Callable[[bytes], _Decoder]  # given the first bytes
    member_starts: tuple[bytes, ...] = ()  # after the end of a stream, anything else is padding


_GZIP = _Coding(lambda start: zlib.decompressobj(16 + zlib.MAX_WBITS), (b"\x1f",))
_CODINGS = {
    "gzip": _GZIP,
    "x-gzip": _GZIP,
    "deflate": _Coding(_deflate),
    "br": _Coding(_Brotli),
    "zstd": _Coding(_zstd, (b"\x28", *(bytes([skippable]) for skippable in range(0x50, 0x60)))),
}


def decompressed(chunks: Iterator[bytes], codings: list[str], limit: int) -> Iterator[bytes]:
    """The content of `chunks`, refused once it or any layer around it is over `limit` bytes.

    As in a browser, a label that names no compression, such as `utf-8` or `none`, is ignored.
    """
    if refused := [name for name in codings if name in _CANNOT_UNDO]:
        raise VeraError("network", f"the response has the compression {refused[0]!r}, which vera cannot undo")
    layers = [name for name in codings if name in _CODINGS]
    if len(layers) > _MOST_LAYERS:
        raise VeraError("network", f"the response is compressed more than {_MOST_LAYERS} times over")
    for name in reversed(layers):
        chunks = _undo(name, _capped(chunks, limit), limit)
    return _capped(chunks, limit)


def too_large(limit: int) -> VeraError:
    return VeraError("too_large", f"the response is over the limit of {limit // limits.MIB} MiB")


def _capped(chunks: Iterator[bytes], limit: int) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        if (size := size + len(chunk)) > limit:
            raise too_large(limit)
        yield chunk


def _undo(name: str, chunks: Iterator[bytes], limit: int) -> Iterator[bytes]:
    coding, decoder = _CODINGS[name], None
    for chunk in chunks:
        while chunk:
            if decoder and decoder.eof and not chunk.startswith(coding.member_starts):
                return
            if not decoder or decoder.eof:
                decoder = coding.open(chunk)
            try:
                output = decoder.decompress(chunk, limit + 1)
            except Exception:  # each library has its own
                raise VeraError("network", f"the compressed response ({name}) is damaged") from None
            yield output
            chunk = decoder.unused_data if decoder.eof else b""
    if decoder and not decoder.eof:
        raise VeraError("network", f"the compressed response ({name}) is cut short")
