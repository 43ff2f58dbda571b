"""Runs a program in a pseudo-terminal, and keeps the screen that a person would see."""

import signal
import termios
import time
from contextlib import suppress

import pexpect
import pyte

UP, DOWN, LEFT, HOME, END = "\x1b[A", "\x1b[B", "\x1b[D", "\x1b[H", "\x1b[F"
ENTER, ESCAPE, TAB, BACKSPACE = "\r", "\x1b", "\t", "\x7f"
CTRL_C, CTRL_U, CTRL_Y, CTRL_Z = "\x03", "\x15", "\x19", "\x1a"


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


class Terminal:
    """`output` is all that the program has written, escape sequences included."""

    def __init__(self, vera, *command, columns=80, rows=24, env=None):
        self.screen = pyte.Screen(columns, rows)
        self.output = ""
        self._stream = pyte.Stream(self.screen)
        self.child = pexpect.spawn(
            command[0],
            list(command[1:]),
            env=vera.env | {"TERM": "xterm"} | (env or {}),
            cwd=vera.folder,
            dimensions=(rows, columns),
            encoding="utf-8",
        )
        self.child.delaybeforesend = None
        self.child.ptyproc.delayafterclose = self.child.ptyproc.delayafterterminate = 0.01
        self.screen.write_process_input = self.child.send  # shells ask the terminal questions

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.child.kill(signal.SIGKILL)
        with suppress(pexpect.ExceptionPexpect):  # it may take a moment longer to die
            self.child.close()

    @property
    def lines(self):
        return [line.rstrip() for line in self.screen.display]

    @property
    def text(self):
        return "\n".join(self.lines).rstrip()

    @property
    def is_cooked(self):
        """Whether typing shows and comes a line at a time, as the shell left it."""
        wanted = termios.ECHO | termios.ICANON
        return termios.tcgetattr(self.child.child_fd)[3] & wanted == wanted

    def press(self, *keys):
        self.child.send("".join(keys))

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self.child.setwinsize(rows, columns)

    def wait_until(self, condition, seconds=15):
        """Checked only while the program is silent, so never on a half-drawn screen."""
        until = time.monotonic() + seconds
        while self._read() or not condition():
            assert time.monotonic() < until, f"the screen stayed at:\n{self.text}"

    def wait_for(self, text):
        self.wait_until(lambda: text in self.text)

    def wait_for_exit(self):
        """The status as a shell reports it."""
        self.wait_until(lambda: self.child.flag_eof and not self.child.isalive())
        assert "Traceback" not in self.output
        return 128 + self.child.signalstatus if self.child.signalstatus else self.child.exitstatus

    def _read(self):
        try:
            data = self.child.read_nonblocking(65_536, timeout=0.005)
        except pexpect.TIMEOUT, pexpect.EOF:
            return False
        self.output += data
        self._stream.feed(data)
        return True
