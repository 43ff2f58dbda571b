"""The child process that reads documents. A C parser can hold the GIL, and only a process can be stopped."""

import gc
import math
import os
import pickle
import signal
import sys
from contextlib import suppress

from vera_cli import limits
from vera_cli.errors import VeraError, describe
from vera_cli.extract.model.classifier import shipped_model
from vera_cli.pages.workers.reading import read_document

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # few pages make so many, so most are collected once, between jobs


def main() -> None:
    jobs, responses = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library that prints must not corrupt the responses
    _cap_memory()
    shipped_model()
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    response: object = "ready"
    while True:
        pickle.dump(response, responses)
        responses.flush()
        gc.collect(1)  # a cycle can hold a whole tree, whose size the collector does not see
        job, seconds = pickle.load(jobs)  # raises when the parent has gone
        _die_after(math.ceil(seconds) + 1)
        try:
            response = read_document(*job)
        except VeraError as error:
            response = error.with_traceback(None)
        except MemoryError:
            return
        except Exception as error:
            response = VeraError("unreadable", f"the page could not be read ({describe(error)[:200]})")
        _die_after(0)


def _cap_memory() -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # the cap is already lower, or the system has none
            resource.setrlimit(resource.RLIMIT_AS, (limits.READER_MEMORY_BYTES, limits.READER_MEMORY_BYTES))


def _die_after(seconds: int) -> None:
    """The parent kills a slow worker. This is for when the parent itself was killed."""
    if sys.platform != "win32":
        signal.alarm(seconds)
