"""Starts `vera` by forking a Python that has already imported click, requests and the standard library.

Those imports are two thirds of a short run, and the tests make thousands of runs. Each is still a process of
its own that runs the installed script, and imports vera's modules in the usual order.
"""

import gc
import importlib
import os
import pickle
import runpy
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

PRELOADED = "click concurrent.futures csv dataclasses json pathlib pkgutil requests sqlite3 tomllib uuid"
LOCALE = {"LANG": "C.UTF-8"}
READ_AT_START_UP = ("PYTHON", "LANG", "LC_", "TZ", "LD_")


class Launcher:
    """The tests' end of the fork server, which starts at the first run and ends when the tests do."""

    def __init__(self):
        self.enabled = hasattr(os, "fork")
        self._server = None
        self._busy = threading.Lock()

    def run(self, command, stdin, env, cwd, timeout, **options):
        """Like `subprocess.run`, which it is whenever a fork would differ from a fresh start."""
        start_up = {name: value for name, value in env.items() if name.startswith(READ_AT_START_UP)}
        if self.enabled and start_up == LOCALE and not options and self._busy.acquire(blocking=False):
            try:
                return self._fork(command, stdin, env, cwd, timeout)
            finally:
                self._busy.release()
        return subprocess.run(
            command, input=stdin, capture_output=True, env=env, cwd=cwd, timeout=timeout, **options
        )

    def _start_server(self):
        self._socket, theirs = socket.socketpair()
        self._channel = self._socket.makefile("rwb")
        # Python sets up its streams for what they are at start-up, so these are pipes, as a run's will be.
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with theirs:
            command = [sys.executable, __file__, str(theirs.fileno())]
            self._server = subprocess.Popen(command, env=LOCALE, pass_fds=[theirs.fileno()], **pipes)
        assert self._socket.recv(1), self._server.stderr.read().decode()

    def _fork(self, command, stdin, env, cwd, timeout):
        if not self._server:
            self._start_server()
        (child_in, to_in), (from_out, child_out), (from_err, child_err) = os.pipe(), os.pipe(), os.pipe()
        socket.send_fds(self._socket, [b"."], streams := [child_in, child_out, child_err])
        for stream in streams:
            os.close(stream)
        _send(self._channel, ([os.fsdecode(word) for word in command], env, str(cwd)))
        pid = pickle.load(self._channel)
        threads = ThreadPoolExecutor(4)
        threads.submit(_write, to_in, stdin or b"")
        status = threads.submit(pickle.load, self._channel)
        outcome = [status, threads.submit(_read, from_out), threads.submit(_read, from_err)]
        threads.shutdown(wait=False)
        try:
            if wait(outcome, timeout).not_done:
                raise subprocess.TimeoutExpired(command, timeout)
        finally:
            if not status.done():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                status.result()
        return subprocess.CompletedProcess(command, *(part.result() for part in outcome))


def _send(channel, message):
    pickle.dump(message, channel)
    channel.flush()


def _write(descriptor, data):
    with suppress(BrokenPipeError), open(descriptor, "wb") as pipe:
        pipe.write(data)


def _read(descriptor):
    with open(descriptor, "rb") as pipe:
        return pipe.read()


def _serve(connection):
    """Forks for each request, and reports the child's ID and status. Only the children return."""
    with connection, connection.makefile("rwb") as channel:
        connection.send(b".")  # ready
        while streams := socket.recv_fds(connection, 1, 3)[1]:
            request = pickle.load(channel)
            pid = os.fork()
            for number, stream in enumerate(streams):
                if not pid:
                    os.dup2(stream, number)
                os.close(stream)
            if not pid:
                return request
            _send(channel, pid)
            _send(channel, os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    sys.exit()


if __name__ == "__main__":
    from vera_cli.cli.quick_imports import speed_up_requests

    speed_up_requests()  # so that requests is as the command would have it
    for name in PRELOADED.split():
        importlib.import_module(name)
    gc.freeze()
    sys.argv, environment, folder = _serve(socket.socket(fileno=int(sys.argv[1])))
    os.environ.update(environment)
    os.chdir(folder)
    sys.path[0] = os.path.dirname(sys.argv[0])
    runpy.run_path(sys.argv[0], run_name="__main__")
