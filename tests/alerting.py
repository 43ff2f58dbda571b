"""A command for --exec that keeps what it is given, and can be made to fail or hang."""

import json
import shlex

SCRIPT = """#!/bin/sh
box=$(dirname "$0")
touch "$box/started"
while [ -e "$box/hang" ]; do sleep 0.02; done
[ -e "$box/down" ] && { echo "the hook is down" >&2; exit 7; }
cat >"$box/draft.$$" && mv "$box/draft.$$" "$box/mail.$(date +%s%N).$$"
"""


class Mailbox:
    def __init__(self, vera):
        script = vera.write("the box/deliver", SCRIPT)
        script.chmod(0o755)
        self.folder, self.command = script.parent, shlex.quote(str(script))

    def set(self, state, on=True):
        (self.folder / state).touch() if on else (self.folder / state).unlink(missing_ok=True)

    def is_set(self, state):
        return (self.folder / state).exists()

    @property
    def mail(self):
        return [path.read_text() for path in sorted(self.folder.glob("mail.*"))]

    @property
    def urls(self):
        lines = [json.loads(line) for mail in self.mail for line in mail.splitlines()]
        return [result["url"] for line in lines for result in line["results"]]
