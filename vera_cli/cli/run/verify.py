"""Runs `vera providers verify`."""

from vera_cli.cli.output.console import tell
from vera_cli.cli.output.lists import print_list
from vera_cli.registry.catalog import Registry
from vera_cli.runtime.cancellation import PROCESS
from vera_cli.runtime.pool import POOL
from vera_cli.search.results import no_provider_error, total_failure
from vera_cli.search.searcher import verify


def print_verification(registry: Registry, provider_id: str | None, as_json: bool) -> int:
    registry.config.refuse_if_readonly("verify a provider")
    if provider_id is None:
        entries = [configured for configured in registry.listed() if configured.settings.enabled]
    else:
        entries = list(registry.chain((provider_id,)))
    if not entries:
        raise no_provider_error([])
    attempts = list(POOL.map(lambda configured: verify(registry, configured, PROCESS), entries))
    print_list([attempt.to_dict() for attempt in attempts], as_json, "")
    failed = [attempt for attempt in attempts if attempt.status != "ok"]
    for attempt in failed:
        tell(f"vera: {attempt}")
    if not failed:
        return 0
    return total_failure(failed).exit_code if len(failed) == len(attempts) else 1
