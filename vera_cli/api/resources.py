"""What one `Vera` owns: its state file, connections, queues of hosts, worker processes, browser and cache."""

import os
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.pool import POOL
from vera_cli.store.home import Home

if TYPE_CHECKING:
    from vera_cli.net.transport import Network
    from vera_cli.pages.browser.process import Browser
    from vera_cli.pages.cache.folder import CacheFolder
    from vera_cli.pages.hosts import Hosts
    from vera_cli.pages.workers.pool import WorkerPool


class Resources:
    """Each is imported and made on first use, so that no call pays for what it does not need."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.token = CancelToken()  # the ancestor of the tokens of all its calls
        self.process_id = os.getpid()
        self._made: dict[str, Any] = {}
        self._making = threading.Lock()
        self._open_loops: set[object] = set()

    def network(self) -> Network:
        from vera_cli.net.transport import Network

        return self._once("network", Network)

    def hosts(self) -> Hosts:
        from vera_cli.pages.hosts import Hosts

        return self._once("hosts", Hosts)

    def workers(self) -> WorkerPool:
        from vera_cli.pages.workers.pool import WorkerPool

        return self._once("workers", lambda: WorkerPool(self.token))

    def browser(self) -> Browser:
        from vera_cli.pages.browser.process import Browser

        return self._once("browser", lambda: Browser(self.token))

    @contextmanager
    def looping_over(self, answers: Generator[Any]) -> Iterator[None]:
        """Closes `answers` safely, even when it is the garbage collector that ends the block.

        That can happen in one of the pool's threads, while it holds a lock that closing needs.
        """
        self._open_loops.add(answers)  # or the collector would close it by itself
        try:
            yield
        finally:
            self._open_loops.discard(answers)
            if POOL.owns_this_thread():
                POOL.submit(answers.close)
            else:
                answers.close()

    def cache(self) -> CacheFolder:
        from vera_cli.pages.cache.folder import CacheFolder

        return self._once("cache", lambda: CacheFolder(self.home.cache_path))

    def close(self, wait: bool = True) -> None:
        if self.process_id != os.getpid():  # a forked child must not end its parent's workers
            return
        self.token.set()
        self.home.close()
        if wait:
            for name in self._made.keys() & {"network", "workers", "browser"}:
                self._made[name].close()
            POOL.release_idle_threads()

    def _once[T](self, name: str, make: Callable[[], T]) -> T:
        with self._making:
            if name not in self._made:
                self._made[name] = make()
        made: T = self._made[name]
        return made
