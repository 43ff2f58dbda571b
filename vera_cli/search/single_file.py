"""Keeps this process to one request at a time, for a service that allows no more."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from vera_cli.errors import ProviderError
from vera_cli.runtime.cancellation import CancelToken, Clock

_last_in_line: dict[str, CancelToken] = {}  # by provider; set when that request and all before it are done
_joining = threading.Lock()


@contextmanager
def in_single_file(provider_id: str, longest_wait: float, token: CancelToken, clock: Clock) -> Iterator[None]:
    """Waits off the clock for those that came earlier."""
    done = CancelToken()
    with _joining:
        ahead, _last_in_line[provider_id] = _last_in_line.get(provider_id), done
    try:
        if ahead:
            with token.child() as waiting, ahead.on_set(waiting.set):
                clock.wait(longest_wait, waiting)
            if not clock.wait(0, token):
                raise ProviderError("timeout", "the search ended before the request could be sent")
            if not ahead.is_set():
                raise ProviderError("rate_limited", "takes one request at a time, and others are ahead")
        yield
    finally:
        if ahead:
            ahead.when_set(done.set)
        else:
            done.set()
