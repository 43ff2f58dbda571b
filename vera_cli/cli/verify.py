"""Runs `vera providers verify`."""

from vera_cli.cli.console import tell
from vera_cli.cli.lists import print_list
from vera_cli.cli.session import open_vera
from vera_cli.search.results import total_failure


def print_verification(provider_id: str | None, as_json: bool) -> int:
    """Returns the exit code."""
    attempts = open_vera().verify(provider_id)
    print_list([attempt.to_dict() for attempt in attempts], as_json, "")
    failed = [attempt for attempt in attempts if attempt.status != "ok"]
    for attempt in failed:
        tell(f"vera: {attempt}")
    if not failed:
        return 0
    return total_failure(failed).exit_code if len(failed) == len(attempts) else 1
