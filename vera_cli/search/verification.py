"""Checks that providers work, with one small search each."""

from vera_cli.net.transport import Network
from vera_cli.registry.catalog import Registry
from vera_cli.registry.configured import ConfiguredProvider
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.pool import POOL
from vera_cli.search.query import SearchPlan
from vera_cli.search.race import race
from vera_cli.search.results import Attempt, no_provider_error
from vera_cli.search.session import ProviderSession
from vera_cli.store.ledger import end_cooldown


def verify_providers(
    registry: Registry, provider_id: str | None, network: Network, token: CancelToken
) -> list[Attempt]:
    """An attempt at the given provider, or at each enabled one. It also ends their cooldowns."""
    registry.config.refuse_if_readonly("verify a provider")
    if provider_id is None:
        chosen = [configured for configured in registry.listed() if configured.settings.enabled]
    else:
        chosen = list(registry.chain((provider_id,)))
    if not chosen:
        raise no_provider_error([])

    def verify(configured: ConfiguredProvider) -> Attempt:
        end_cooldown(registry.home.state, configured.id)
        plan = SearchPlan(count=1, type=next(iter(configured.provider.types)), rank=False)
        session = ProviderSession(configured, plan, registry.home.state, network, wants_extra_hits=False)
        with token.child(plan.deadline) as limited:
            return race("python", [(configured.id, session.attempt)], plan, limited)[0]

    return list(POOL.map(verify, chosen))
