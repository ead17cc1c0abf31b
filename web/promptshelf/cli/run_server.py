"""Runs the app under uvicorn."""

import logging
import shlex
import socket
import sys
from pathlib import Path

import uvicorn

from promptshelf.app import create_app
from promptshelf.cli.process_tuning import after_loading, keep_returning_freed_memory
from promptshelf.errors import Unavailable
from promptshelf.sdk.logs import silence_sdk_logs
from promptshelf.settings import Settings


def serve(settings: Settings) -> None:
    # First, so that a second copy started by mistake leaves the first one's database alone.
    with _listen(settings.host, settings.port) as listener:
        app = create_app(settings)
        after_loading()
        keep_returning_freed_memory()
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        print(f"Promptshelf is at http://{host}:{listener.getsockname()[1]}", flush=True)
        if settings.public_url:
            print(f"People reach it at {settings.public_url}", flush=True)
        if app.state.core.auth.admits_nobody():
            _explain_signing_in(settings)
        _mention_config_files(app.state.core.sources.unused_configs)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,  # addresses can hold search words and sign-in codes
            timeout_graceful_shutdown=1,
            timeout_keep_alive=75,  # longer than a proxy keeps an idle connection
        )
        uvicorn.Server(config).run([listener])


def configure_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    silence_sdk_logs()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise Unavailable(
            f"Cannot listen on {host} port {port}: {cause}. Choose another --host or --port."
        ) from error


def _explain_signing_in(settings: Settings) -> None:
    where = "with the same --database" if settings.database else "in this folder"
    print(
        f"Nobody can sign in yet. Create a token {where}, and sign in with it:\n"
        "  promptshelf token create admin --role admin\n"
        "Or set up OpenID Connect with --oidc-issuer, or admit viewers with --anonymous.",
        file=sys.stderr,
    )


def _mention_config_files(found: list[Path]) -> None:
    if found:
        print("Found MCP config, which is not started unless you name it:", file=sys.stderr)
        for path in found:
            print(f"  promptshelf serve --config {shlex.quote(str(path))}", file=sys.stderr)
