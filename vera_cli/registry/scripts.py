"""Makes a provider of a script: the query as JSON on stdin, an array of results on stdout."""

import json

from vera_cli.runtime.programs import run_program
from vera_cli.sdk import Provider, ProviderError, Request, Result, rows


def command_provider(
    provider_id: str, command: str, types: tuple[str, ...], filters: tuple[str, ...]
) -> Provider:
    def search(request: Request) -> list[Result]:
        question: dict[str, object] = {"query": request.query, "count": request.count}
        if types or filters or request.filters.in_use():  # a plain script may take only those two keys
            question |= {"type": request.type, "filters": _filters_in_use(request)}
        line = json.dumps(question) + "\n"
        status, output, last_errors = run_program(command, line.encode(), request.signal)
        if status:
            reason = f"the command exited with status {status}: {last_errors}".removesuffix(": ")
            raise ProviderError("service_error", reason)
        try:
            answer = json.loads(output)
        except (ValueError, RecursionError):
            raise ProviderError("service_error", "the command did not print a JSON array") from None
        return [Result(*map(row.get, Result._fields)) for row in rows(answer)]

    return Provider(
        id=provider_id, label=provider_id, search=search, types=types or ("web",), filters=filters
    )


def _filters_in_use(request: Request) -> dict[str, object]:
    filters = request.filters.as_json()
    if start := request.exact_since():
        filters |= {"since": str(request.filters.since), "since_time": f"{start:%Y-%m-%dT%H:%M:%SZ}"}
    return filters
