"""Runs work in parallel, and yields the results in order."""

import queue
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future

from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.pool import POOL


def map_in_order[T, R](
    work: Callable[[T], R], items: Iterable[T], jobs: int, ahead: int, stop: CancelToken
) -> Generator[R]:
    """Yield each result in input order as soon as it is ready, holding at most `ahead` of them.

    Once `stop` is set no more work starts, and the results of all that has started are still yielded.
    """
    started: queue.SimpleQueue[Future[R] | None] = queue.SimpleQueue()
    slots, room = threading.Semaphore(jobs), threading.Semaphore(max(ahead, jobs))
    starting = threading.Lock()  # so that no work starts behind the end of the queue

    def feed(ended: CancelToken) -> None:  # in a thread, so that slow input never holds back finished output
        try:
            for item in items:
                room.acquire()
                slots.acquire()
                with starting:
                    if ended.is_set():
                        return
                    future = POOL.submit(work, item)
                    started.put(future)
                future.add_done_callback(lambda _: slots.release())
        finally:
            started.put(None)

    def end_queue() -> None:
        with starting:
            started.put(None)
        room.release()
        slots.release()

    with stop.child() as ended:
        ended.when_set(end_queue)
        feeding = POOL.submit(feed, ended)
        while future := started.get():
            yield future.result()
            room.release()
        if not ended.is_set():
            feeding.result()
