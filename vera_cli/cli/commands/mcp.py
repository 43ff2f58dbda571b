import click

from vera_cli.cli.console import STDOUT, reserve_stdout, tell
from vera_cli.cli.session import open_vera
from vera_cli.errors import VeraError

_SDK = "mcp>=2.4.1"


@click.command()
def mcp() -> None:
    """Serve search and fetch to agents over MCP.

    Offers the tools web_search and web_fetch on stdin and stdout, until stdin closes. They use your
    providers, keys and settings, which are read again for each call. Needs the mcp extra.

    \b
    Examples:
      vera mcp
      VERA_MODE=readonly vera mcp
    """
    vera = open_vera()
    try:
        from vera_cli.mcp.server import serve
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in ("anyio", "mcp", "mcp_types"):
            raise
        raise VeraError(
            "usage",
            f'the MCP server needs the SDK. Run `pip install "{_SDK}"` in vera\'s environment, '
            'or `pip install ".[mcp]"` in a checkout of vera.',
        ) from None
    reserve_stdout()
    serve(vera, STDOUT.descriptor, lambda message: tell(f"vera: {message}"))
