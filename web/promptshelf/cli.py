"""The command line. Commands import what they need, so that each starts quickly."""

import asyncio
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError
from typer import Argument, Option

from promptshelf import __version__
from promptshelf.errors import Invalid, Refusal
from promptshelf.settings import Settings
from promptshelf.sources.config import ConfigError, read_configs, summarise

app = typer.Typer(
    help="A web catalog and playground for the prompts that your team's MCP servers publish.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Configs = Annotated[
    list[Path] | None, Option(metavar="FILE", help="An MCP config file. Repeatable.")
]
Folders = Annotated[
    list[Path] | None, Option(metavar="DIR", help="A folder of prompt files. Repeatable.")
]
DatabaseUrl = Annotated[
    str | None, Option(metavar="URL", help="sqlite:///FILE or postgresql://USER@HOST/NAME.")
]


def _option(setting: str, metavar: str, help: str) -> Any:
    """Without a default of its own, so that the setting's variable and default apply."""
    default = Settings.model_fields[setting].default
    return Option(metavar=metavar, help=help, show_default=default and str(default))


Timeout = Annotated[float | None, _option("timeout", "SECONDS", "For each request to a server.")]


def main() -> None:
    try:
        app()
    except (Refusal, ConfigError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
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


@app.command()
def serve(
    context: typer.Context,
    config: Configs = None,
    prompts: Folders = None,
    host: Annotated[str | None, _option("host", "ADDRESS", "Where to listen.")] = None,
    port: Annotated[int | None, _option("port", "PORT", "0 picks a free one.")] = None,
    database: DatabaseUrl = None,
    refresh: Annotated[float | None, _option("refresh", "SECONDS", "Between refreshes.")] = None,
    timeout: Timeout = None,
    idle: Annotated[
        float | None, _option("idle", "SECONDS", "Before an unused stdio server is stopped.")
    ] = None,
    capture: Annotated[
        str | None, _option("capture", "used|all|off", "Which prompts have their text captured.")
    ] = None,
    anonymous: Annotated[
        bool | None, Option("--anonymous", help="Admit viewers who have not signed in.")
    ] = None,
    public_url: Annotated[
        str | None, _option("public_url", "URL", "The address that people use, behind a proxy.")
    ] = None,
) -> None:
    """Run the app; with no source, on the starter library."""
    from promptshelf import serving

    serving.configure_logging()
    with suppress(KeyboardInterrupt):
        serving.serve(read_settings(**context.params))


@app.command("config")
def print_config(files: Annotated[list[Path], Argument(metavar="FILE...")]) -> None:
    """Print the servers in these config files, without connecting. Secrets are masked."""
    print(json.dumps([summarise(spec) for spec in read_configs(files)], indent=2))


@app.command()
def check(
    config: Configs = None,
    prompts: Folders = None,
    as_json: Annotated[bool, Option("--json", help="Print the report as JSON.")] = False,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Fail on breaking changes since this report.")
    ] = None,
    timeout: Timeout = None,
) -> None:
    """Connect to the servers and lint their prompts. Exits 1 on an error."""
    from promptshelf.check import console, report
    from promptshelf.serving import configure_logging
    from promptshelf.sources.current import Sources

    configure_logging()
    settings = read_settings(config=config, prompts=prompts, timeout=timeout)
    if not settings.config and not settings.prompts:
        raise Invalid("Name what to check, with --config FILE or --prompts DIR.")
    specs = Sources(settings.config, settings.prompts).specs
    before = report.read_baseline(baseline) if baseline else None
    result = asyncio.run(report.check(specs, before, settings.timeout, console.progress(specs)))
    print(result.model_dump_json(indent=2) if as_json else console.describe(result))
    raise typer.Exit(1 if result.count("error") else 0)


@app.command()
def transfer(from_url: str, to_url: str) -> None:
    """Copy everything into an empty database: a backup, or a move to PostgreSQL."""
    from promptshelf.store.transfer import transfer

    copied = transfer(from_url, to_url)
    print(f"Copied {sum(copied.values()):,} rows, with {copied['prompt']:,} prompts.")


def read_settings(**options: Any) -> Settings:
    given = {name: value for name, value in options.items() if value not in (None, (), [])}
    try:
        return Settings(**given)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        source = f"--{name.replace('_', '-')}" if name in given else f"PROMPTSHELF_{name.upper()}"
        raise Invalid(f"{source}: {first['msg']}.") from error
