"""One TLS context for the whole process, since loading the trusted certificates is slow."""

import functools
import os
import ssl
import threading

from vera_cli.errors import VeraError
from vera_cli.runtime.pool import POOL

CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")
_loading = threading.Lock()


def preload_tls() -> None:
    """OpenSSL works without the GIL, so this overlaps with importing requests."""
    POOL.submit(tls_context)


def tls_context() -> ssl.SSLContext:
    with _loading:
        return _load()


@functools.cache
def _load() -> ssl.SSLContext:
    variable = next((name for name in CA_VARIABLES if os.environ.get(name)), None)
    if variable:
        path = os.environ[variable]
    else:
        import certifi

        path = certifi.where()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        context.load_verify_locations(*((None, path) if os.path.isdir(path) else (path, None)))
    except OSError as error:
        raise VeraError(
            "network", f"cannot load certificates from {path} ({variable or 'certifi'}): {error.strerror}"
        ) from None
    return context
