"""Trusts the certificates that curl does. Each set is loaded once, since that is slow."""

import functools
import importlib
import os
import ssl
import sys
import threading
from typing import Any

from vera_cli.errors import VeraError
from vera_cli.runtime.pool import POOL

CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")
_SYSTEM_FOLDER = "/etc/ssl/certs"
# Python's own defaults are those of the machine that it was built on, or of a conda environment.
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",  # Debian, Arch, Alpine
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  # Fedora, RHEL
    "/etc/ssl/ca-bundle.pem",  # SUSE
    "/etc/ssl/cert.pem",  # the BSDs, macOS
)
_loading = threading.Lock()


def preload_tls(url: str) -> None:
    """Start on the certificates if `url` needs them. OpenSSL works without the GIL, so imports go on."""
    if url.startswith("https") and not (_loading.locked() or _load.cache_info().currsize):
        POOL.submit(tls_context)


def tls_context() -> ssl.SSLContext:
    with _loading:
        return _load(*(os.environ.get(name, "") for name in CA_VARIABLES))


@functools.cache
def _load(only: str, curls: str, file: str, folders: str) -> ssl.SSLContext:
    """The arguments are the values of `CA_VARIABLES`."""
    if sys.platform in ("darwin", "win32") and not (only or curls or file or folders):
        return _NativeStore(ssl.PROTOCOL_TLS_CLIENT)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # an issuer is trusted without its root
    bundle = only or curls or file or _system_bundle()
    try:
        context.load_verify_locations(*((None, bundle) if os.path.isdir(bundle) else (bundle, None)))
        if not only and (folders or sys.platform != "win32"):
            bundle = folders if folders and not curls else _SYSTEM_FOLDER  # OpenSSL splits a list itself
            context.load_verify_locations(*((bundle, None) if os.path.isfile(bundle) else (None, bundle)))
    except OSError as error:
        source = next((name for name in CA_VARIABLES if os.environ.get(name) == bundle), "the system's")
        message = f"cannot load certificates from {bundle} ({source}): {error.strerror}"
        raise VeraError("network", message) from None
    return context


def _system_bundle() -> str:
    if bundle := next(filter(os.path.isfile, _SYSTEM_BUNDLES), None):
        return bundle
    import certifi

    return certifi.where()


class _NativeStore(ssl.SSLContext):
    """Has macOS or Windows verify. truststore locks a context for a whole handshake, so none is shared."""

    def wrap_socket(self, *arguments: Any, **named: Any) -> Any:
        return self._fresh().wrap_socket(*arguments, **named)

    def wrap_bio(self, *arguments: Any, **named: Any) -> Any:
        return self._fresh().wrap_bio(*arguments, **named)

    def _fresh(self) -> Any:
        return importlib.import_module("truststore").SSLContext(ssl.PROTOCOL_TLS_CLIENT)
