"""Gets a search ready, in the order that lets its slow steps overlap."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from vera_cli.errors import VeraError
from vera_cli.net.tls import preload_tls
from vera_cli.options import SearchOptions
from vera_cli.registry.catalog import Registry
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.search.query import plan_search
from vera_cli.store.config import Config
from vera_cli.store.home import Home

if TYPE_CHECKING:
    from vera_cli.net.transport import Network
    from vera_cli.pages.reader import PageReader
    from vera_cli.search.searcher import Searcher
    from vera_cli.store.seen import Alert


def set_up_search(
    home: Home,
    config: Config,
    options: SearchOptions,
    network: Callable[[], Network],
    page_reader: Callable[[], PageReader],
    token: CancelToken,
) -> Searcher:
    """Raises for whatever would make the search useless, before any of it can be billed."""
    plan = plan_search(options, config)
    config.refuse_if_readonly("search")
    pages = page_reader() if plan.read or plan.metadata else None
    alert = None if options["new"] is None else _open_alert(home, options["new"], token)
    registry = Registry(home, config, token)
    if first := next(registry.chain(plan.providers, longest_load=0), None):
        preload_tls(first.base_url)
    # Last, so that requests loads while the page worker starts and the certificates load.
    from vera_cli.search.searcher import Searcher

    return Searcher(registry, plan, network(), pages, alert)


def _open_alert(home: Home, name: str, token: CancelToken) -> Alert:
    from vera_cli.store.seen import Alert

    try:
        return token.run(lambda: Alert(home.state, name))
    except Expired:
        raise VeraError("timeout", "the deadline passed while vera waited for its state file") from None
