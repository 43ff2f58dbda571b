"""The root command. Its table serves `--help` without importing any subcommand."""

import importlib

import click

from vera_cli import __version__

COMMANDS = {
    "search": "Search the web.",
    "fetch": "Read the main content of web pages.",
    "extract": "Read the main content of saved pages.",
    "crawl": "Read or save a whole site.",
    "providers": "List and arrange search providers.",
    "keys": "Save and remove API keys.",
    "extension": "Install and remove extensions.",
    "seen": "Manage what --new remembers.",
    "cache": "Manage the page cache.",
    "mcp": "Serve search and fetch to agents over MCP.",
    "completions": "Print a shell completion script.",
}


class SuggestingGroup(click.Group):
    """Answers an unknown command with the one that was probably meant."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] in names or ctx.resilient_parsing:
            return super().resolve_command(ctx, args)
        from vera_cli.cli.suggestions import suggest_command

        meant = suggest_command(args[0], names)
        advice = f" Did you mean '{ctx.command_path} {meant}'?" if meant else ""
        ctx.fail(self.describe_unknown(args[0]) + advice)

    def describe_unknown(self, name: str) -> str:
        return f"No such command {name!r}."


class _LazyGroup(SuggestingGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(
            importlib.import_module(f"vera_cli.cli.commands.{cmd_name}"), cmd_name
        )
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group("vera", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="vera %(version)s")
def cli() -> None:
    """Search the web and read pages.

    \b
    To try it with no set-up:
      vera search -p tavily-keyless python thread pool
    """
