import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.runner import LAUNCHER, Vera
from tests.servers import Server
from vera_cli import api


@pytest.fixture
def vera(tmp_path):
    return Vera(tmp_path)


@pytest.fixture
def serve():
    """Starts a Server for each call, and closes them all after the test."""
    servers = []

    def start(*arguments, **options):
        servers.append(Server(*arguments, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the fault and property tests at full length")


@pytest.fixture
def long(request):
    return request.config.getoption("--long")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Tests wait about as long as they compute. More workers than this would upset those that keep time."""
    return None if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ else 2 * os.process_cpu_count()


def pytest_configure(config):
    # A background job ignores SIGINT and nohup SIGHUP, and so would every child. A handler is not inherited.
    for number, handler in ((signal.SIGINT, signal.default_int_handler), (signal.SIGHUP, lambda *_: None)):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, handler)
    if config.getoption("--long"):
        LAUNCHER.enabled = False
    examples = 3000 if config.getoption("--long") else 60
    settings.register_profile(
        "vera",
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    settings.load_profile("vera")


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with api.Vera(tmp_path_factory.mktemp("home")) as vera:
        yield vera
