"""Makes a provider of a script: the query as JSON on stdin, an array of results on stdout."""

import json

from vera_cli.runtime.programs import Finished, run_program
from vera_cli.sdk import Provider, ProviderError, Request, Result, rows

_TAKE_NO_FILTERS: set[str] = set()  # commands that failed with them, and answered without


def command_provider(
    provider_id: str, command: str, types: tuple[str, ...], filters: tuple[str, ...]
) -> Provider:
    def search(request: Request) -> list[Result]:
        is_plain = not (types or filters)  # so it may take only `query` and `count`
        in_full = not is_plain or (bool(request.filters.in_use()) and command not in _TAKE_NO_FILTERS)
        status, output, last_errors = _ask(command, request, in_full)
        if status and is_plain and in_full and not request.signal.ended:
            status, output, last_errors = _ask(command, request, in_full=False)
            if not status:
                _TAKE_NO_FILTERS.add(command)
        if status:
            reason = f"the command exited with status {status}: {last_errors}".removesuffix(": ")
            raise ProviderError("service_error", reason)
        try:
            answer = json.loads(output)
        except ValueError, RecursionError:
            raise ProviderError("service_error", "the command did not print a JSON array") from None
        return [Result(*map(row.get, Result._fields)) for row in rows(answer)]

    return Provider(
        id=provider_id, label=provider_id, search=search, types=types or ("web",), filters=filters
    )


def _ask(command: str, request: Request, in_full: bool) -> Finished:
    question: dict[str, object] = {"query": request.query, "count": request.count}
    if in_full:
        question |= {"type": request.type, "filters": _filters_in_use(request)}
    return run_program(command, f"{json.dumps(question)}\n".encode(), request.signal)


def _filters_in_use(request: Request) -> dict[str, object]:
    filters = request.filters.as_json()
    if start := request.exact_since():
        filters |= {"since": str(request.filters.since), "since_time": f"{start:%Y-%m-%dT%H:%M:%SZ}"}
    return filters
