"""Starts real servers and proxies on loopback. Each serves the files of a folder."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import trustme

AUTHORITY = trustme.CA()
KEEP_ALIVE_SECONDS = 1


def find_program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin")


@contextmanager
def running(start, site=None):
    """`start` is one of the functions below. Yields the program's `http` and `https` URLs."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        certificate = folder / "server.pem"
        AUTHORITY.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(certificate)
        plain, secure = _free_ports()
        setup = SimpleNamespace(folder=folder, site=site, pem=certificate, plain=plain, secure=secure)
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "SITE": str(site)}
        env["PYTHONPATH"] = str(Path(__file__).parent)
        log = folder / "log"
        with log.open("ab") as output:
            processes = [
                subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output)
                for command in start(setup)
            ]
        try:
            for port in (plain, secure) if site else (plain,):
                _wait_for(port, log)
            yield SimpleNamespace(
                http=f"http://127.0.0.1:{plain}", https=f"https://127.0.0.1:{secure}", port=plain, log=log
            )
        finally:
            for process in processes:
                process.kill()
                process.wait()


def nginx(setup):
    """Compresses as it goes, so in chunks. Each location below changes one thing."""
    scratch = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (setup.folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            {scratch}
            log_format brief '$connection $status $uri'; access_log log brief;
            types {{ text/html html; text/plain txt; application/pdf pdf; }} default_type application/json;
            gzip on; gzip_types *; gzip_proxied any; gzip_http_version 1.0; charset utf-8;
            keepalive_timeout {KEEP_ALIVE_SECONDS};
            limit_req_zone $server_port zone=five:1m rate=5r/s;
            server {{
                listen 127.0.0.1:{setup.plain}; listen 127.0.0.1:{setup.secure} ssl;
                ssl_certificate {setup.pem}; ssl_certificate_key {setup.pem};
                root {setup.site};
                location /sized/ {{ alias {setup.site}/; gzip off; }}
                location /until-closed/ {{ alias {setup.site}/; chunked_transfer_encoding off; }}
                location /limited/ {{ alias {setup.site}/; limit_req zone=five; }}
                location /moved/ {{ rewrite ^/moved/(.*) https://127.0.0.1:{setup.secure}/$1 permanent; }}
            }}
        }}""")
    return [[find_program("nginx"), "-e", "stderr", "-p", setup.folder, "-c", "nginx.conf"]]


def caddy(setup):
    routes = f"""
        bind 127.0.0.1
        root * {setup.site}
        handle_path /gzip/* {{
            encode gzip
            file_server
        }}
        handle_path /moved/* {{
            redir * {{uri}} 308
        }}
        handle {{
            encode zstd
            file_server
        }}"""
    (setup.folder / "Caddyfile").write_text(f"""{{
            admin off
            auto_https off
            ocsp_stapling off
            default_sni 127.0.0.1
            servers {{
                protocols h1 h2
                timeouts {{
                    idle {KEEP_ALIVE_SECONDS}s
                }}
            }}
        }}
        http://:{setup.plain} {{ {routes}
        }}
        https://:{setup.secure} {{
            tls {setup.pem} {setup.pem} {routes}
        }}""")
    return [[find_program("caddy"), "run", "--config", "Caddyfile"]]


def uvicorn(setup):
    command = [sys.executable, "-m", "uvicorn", "asgi_site:app", f"--timeout-keep-alive={KEEP_ALIVE_SECONDS}"]
    return [
        [*command, f"--port={setup.plain}"],
        [*command, f"--port={setup.secure}", f"--ssl-certfile={setup.pem}"],
    ]


def hypercorn(setup):
    command = [sys.executable, "-m", "hypercorn", "asgi_site:app", f"--keep-alive={KEEP_ALIVE_SECONDS}"]
    binds = [f"--insecure-bind=127.0.0.1:{setup.plain}", f"--bind=127.0.0.1:{setup.secure}"]
    return [[*command, "--workers=0", *binds, f"--certfile={setup.pem}", f"--keyfile={setup.pem}"]]


def tinyproxy(setup):
    settings = f"Listen 127.0.0.1\nPort {setup.plain}\nMaxClients 50\nTimeout 30\nBasicAuth ann secret\n"
    (setup.folder / "tinyproxy.conf").write_text(settings)
    return [[find_program("tinyproxy"), "-d", "-c", "tinyproxy.conf"]]


def microsocks(setup):
    return [
        [find_program("microsocks"), "-i", "127.0.0.1", "-p", str(setup.plain), "-u", "ann", "-P", "secret"]
    ]


def _free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


def _wait_for(port, log):
    until = time.monotonic() + 30
    while time.monotonic() < until:
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    raise TimeoutError(f"nothing listens on port {port}:\n{log.read_text()}")
