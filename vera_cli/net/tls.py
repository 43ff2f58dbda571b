"""One TLS context for each set of trusted certificates, since loading them is slow."""

import functools
import os
import ssl
import threading

from vera_cli.errors import VeraError
from vera_cli.runtime.pool import POOL

CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")
_loading = threading.Lock()


def preload_tls(url: str) -> None:
    """Start on the certificates if `url` needs them. OpenSSL works without the GIL, so imports go on."""
    if url.startswith("https") and not (_loading.locked() or _load.cache_info().currsize):
        POOL.submit(tls_context)


def tls_context() -> ssl.SSLContext:
    variable = next((name for name in CA_VARIABLES if os.environ.get(name)), None)
    with _loading:
        return _load(variable, os.environ[variable] if variable else None)


@functools.cache
def _load(variable: str | None, path: str | None) -> ssl.SSLContext:
    if not path:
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
