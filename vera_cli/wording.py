"""Text that each front end words in its own terms: a flag, a keyword, or a tool's argument."""

from collections.abc import Callable
from typing import Literal

Audience = Literal["command", "python", "agent"]


class Worded(str):
    """The command line's wording, which also carries those for the other audiences."""

    python: str
    agent: str


def by_audience(command: str, python: str, agent: str) -> str:
    """One text from its three wordings. To get one back, use `said_to`."""
    if command == python == agent:
        return str(command)
    text = Worded(command)
    text.python, text.agent = python, agent
    return text


def worded(write: Callable[[Audience], str]) -> str:
    """The text that `write` gives for each audience."""
    return by_audience(write("command"), write("python"), write("agent"))


def said_to(audience: Audience, text: str) -> str:
    return str(getattr(text, audience, text))


def reworded(text: str, change: Callable[[str], str]) -> str:
    """`text` with the same change made to each of its wordings."""
    return worded(lambda audience: change(said_to(audience, text)))


def option_name(name: str, audience: Audience) -> str:
    return f"--{name.replace('_', '-')}" if audience == "command" else name


def naming(option: str, before: str = "", after: str = "") -> str:
    """Words around the name of an option."""
    return worded(lambda audience: before + option_name(option, audience) + after)


def allows_more(option: str) -> str:
    """The hint for a limit that only the user can raise."""
    return by_audience(
        f"{option_name(option, 'command')} allows more.", f"A larger {option} allows more.", ""
    )
