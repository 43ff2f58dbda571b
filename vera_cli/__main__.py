"""The entry point: runs the command line, and turns each way of ending into an exit status."""

import gc
import os
import signal
import sys
from typing import NoReturn

from vera_cli.errors import STOP_SIGNALS, Stopped, VeraError, describe


def main() -> NoReturn:
    gc.disable()  # see runtime/collector.py
    for name, mode in (("stdin", "r"), ("stdout", "r"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by the caller; no pipe or socket may take its descriptor
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    try:
        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, _stop)
        _leave(_run())
    except Stopped as stopped:
        _leave(128 + stopped.signal, stopped.signal)


def _run() -> int:
    words = sys.argv[1:]
    if _will_need_worker(words):
        from vera_cli.pages.workers.launch import launch_early

        launch_early()

    import click

    from vera_cli.cli.root import cli

    try:
        with cli.make_context("vera", words) as context:
            cli.invoke(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        return 130
    except BrokenPipeError:
        return 141
    except Exception as error:
        from vera_cli.cli.console import tell

        if os.environ.get("VERA_DEBUG") and not isinstance(error, VeraError):
            sys.excepthook(type(error), error, error.__traceback__)
        if isinstance(error, VeraError | OSError):
            tell(f"vera: {error.text if isinstance(error, VeraError) else describe(error)}")
        else:
            tell(f"vera: internal error ({type(error).__name__}). VERA_DEBUG=1 shows where.")
        return error.exit_code if isinstance(error, VeraError) else 1
    return 0


def _will_need_worker(words: list[str]) -> bool:
    if {"-h", "--help"} & {*words}:
        return False
    if words[:1] != ["fetch"]:
        return words[:1] in (["extract"], ["crawl"]) or "--read" in words
    if {"-", "--no-cache", "--new"} & {*words}:
        return True
    from vera_cli.pages.cache.names import all_seem_cached

    return not all_seem_cached(words[1:])


def _stop(number: int, frame: object) -> NoReturn:
    raise Stopped(number)


def _leave(status: int, by_signal: int | None = None) -> NoReturn:
    """Leave at once. The interpreter's own clean-up is slow, and would wait for an extension's threads."""
    try:
        if session := sys.modules.get("vera_cli.cli.session"):
            session.close_session()
        if by_signal and os.name == "posix":  # a shell loop stops only if its child died of the signal
            signal.signal(by_signal, signal.SIG_DFL)
            signal.raise_signal(by_signal)
    finally:
        os._exit(status)


if __name__ == "__main__":
    main()
