"""vera trusts what curl does."""

import shutil
import ssl
import subprocess
import sys
from types import SimpleNamespace

import pytest
import trustme

from tests.servers import article, reply
from vera_cli.api import Vera
from vera_cli.net import tls

pytestmark = pytest.mark.skipif(
    not (shutil.which("curl") and shutil.which("openssl")), reason="needs curl and openssl"
)
ROOT, OTHER = trustme.CA(), trustme.CA()
ISSUER = ROOT.create_child_ca()


@pytest.fixture
def site(serve, tmp_path, monkeypatch):
    """Its folder has `NAME.pem`, and the hashed folder `NAME`, for root, issuer and other."""
    for name, authority in {"root": ROOT, "issuer": ISSUER, "other": OTHER}.items():
        (tmp_path / name).mkdir()
        for path in (f"{name}.pem", f"{name}/ca.pem"):
            authority.cert_pem.write_to_path(tmp_path / path)
        subprocess.run(["openssl", "rehash", tmp_path / name], check=True)
    for name in tls.CA_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.chdir(tmp_path)
    tls._load.cache_clear()
    yield serve(reply(article()), ISSUER.issue_cert("127.0.0.1"))
    tls._load.cache_clear()


def is_trusted(site):
    with Vera("home") as vera:
        (page,) = vera.fetch_many([site.url], allow_private=True, no_cache=True)
    assert not page.error or "not trusted" in page.error.message
    return not page.error


@pytest.mark.parametrize(
    ("variables", "trusted"),
    [
        ("", False),
        ("SSL_CERT_DIR=other:missing:root", True),
        ("SSL_CERT_DIR=root SSL_CERT_FILE=other.pem", True),
        ("SSL_CERT_FILE=issuer.pem", True),
        ("CURL_CA_BUNDLE=other.pem SSL_CERT_DIR=root SSL_CERT_FILE=root.pem", False),
    ],
)
def test_the_variables(site, monkeypatch, variables, trusted):
    for variable in variables.split():
        monkeypatch.setenv(*variable.split("="))
    curl = subprocess.run(["curl", "-qs", site.url], capture_output=True)
    assert (is_trusted(site), curl.returncode == 0) == (trusted, trusted)


@pytest.mark.parametrize("store", [("_SYSTEM_BUNDLES", ["missing", "root.pem"]), ("_SYSTEM_FOLDER", "root")])
def test_the_systems_store_holds_unless_the_bundle_of_requests_is_set(site, monkeypatch, store):
    monkeypatch.setattr(tls, *store)
    monkeypatch.setattr(tls, "sys", SimpleNamespace(platform="linux"))
    assert is_trusted(site)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "other.pem")
    assert not is_trusted(site)


@pytest.mark.parametrize("authority", ["root", "other"])
def test_truststore_decides_on_macos_and_windows(site, monkeypatch, authority):
    def context(protocol):
        return ssl.create_default_context(cafile=f"{authority}.pem")

    monkeypatch.setitem(sys.modules, "truststore", SimpleNamespace(SSLContext=context))
    monkeypatch.setattr(tls, "sys", SimpleNamespace(platform="darwin"))
    assert is_trusted(site) == (authority == "root")
