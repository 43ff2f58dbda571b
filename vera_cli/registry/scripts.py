"""Makes a provider of a script: the query as JSON on stdin, an array of results on stdout."""

import json

from vera_cli.runtime.programs import run_program
from vera_cli.sdk import Provider, ProviderError, Request, Result, rows


def command_provider(provider_id: str, command: str) -> Provider:
    def search(request: Request) -> list[Result]:
        question = json.dumps({"query": request.query, "count": request.count}) + "\n"
        status, output, last_errors = run_program(command, question.encode(), request.signal)
        if status:
            reason = f"the command exited with status {status}: {last_errors}".removesuffix(": ")
            raise ProviderError("service_error", reason)
        try:
            answer = json.loads(output)
        except (ValueError, RecursionError):
            raise ProviderError("service_error", "the command did not print a JSON array") from None
        return [Result(*map(row.get, Result._fields)) for row in rows(answer)]

    return Provider(id=provider_id, label=provider_id, search=search)
