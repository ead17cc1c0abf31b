"""The command line. Commands import what they need, so that each starts quickly."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from promptshelf import __version__
from promptshelf.cli import token
from promptshelf.cli.find_and_render import render, search
from promptshelf.cli.options import Configs, Folders, Repositories, Timeout, read_settings
from promptshelf.cli.pull import pull
from promptshelf.cli.serve import serve
from promptshelf.cli.test import test
from promptshelf.errors import Invalid, Refusal
from promptshelf.sources.config.reader import ConfigError, read_configs, summarise

app = typer.Typer(
    help="A web catalog and playground for the prompts that your team's MCP servers publish.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (serve, search, render, pull, test):
    app.command()(command)
app.add_typer(token.app, name="token")


def main() -> None:
    try:
        app()
    except (Refusal, ConfigError, OSError) as error:
        print("Error:", error, *getattr(error, "__notes__", ()), file=sys.stderr)
        sys.exit(2)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command("config")
def print_config(files: Annotated[list[Path], Argument(metavar="FILE...")]) -> None:
    """Print the servers in these config files, without connecting. Secrets are masked."""
    print(json.dumps([summarise(spec) for spec in read_configs(files)], indent=2))


@app.command()
def check(
    config: Configs = None,
    prompts: Folders = None,
    git: Repositories = None,
    as_json: Annotated[bool, Option("--json", help="Print the report as JSON.")] = False,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Fail on breaking changes since this report.")
    ] = None,
    timeout: Timeout = None,
) -> None:
    """Connect to the servers and lint their prompts. Exits 1 on an error."""
    from promptshelf.check import console, report
    from promptshelf.cli.uvicorn_server import configure_logging
    from promptshelf.sources.declared import Sources
    from promptshelf.sources.library.git.clone import checked_out

    configure_logging()
    settings = read_settings(config=config, prompts=prompts, git=git, timeout=timeout)
    if not (settings.config or settings.prompts or settings.git):
        raise Invalid("Name what to check, with --config FILE, --prompts DIR or --git URL.")
    before = report.read_baseline(baseline) if baseline else None
    with checked_out(Sources(settings.config, settings.prompts, settings.git).specs) as specs:
        result = asyncio.run(report.check(specs, before, settings.timeout, console.progress(specs)))
    print(result.model_dump_json(indent=2) if as_json else console.describe(result))
    raise typer.Exit(1 if result.count("error") else 0)


@app.command()
def transfer(from_url: str, to_url: str) -> None:
    """Copy everything into an empty database: a backup, or a move to PostgreSQL."""
    from promptshelf.store.transfer import transfer

    copied = transfer(from_url, to_url)
    print(f"Copied {sum(copied.values()):,} rows. Prompts: {copied['prompt']:,}.")
