"""A report as a terminal shows it."""

import sys
from collections.abc import Callable
from itertools import count

from promptshelf.check.report import Report, ServerReport
from promptshelf.plural import plural
from promptshelf.sources.spec import ServerSpec
from promptshelf.terminal_text import inert


def progress(specs: list[ServerSpec]) -> Callable[[ServerReport], None]:
    """Goes to standard error, so that a JSON report can be saved from standard output."""
    print(f"Connecting to {plural(len(specs), 'server')}", file=sys.stderr)
    done = count(1)

    def show(server: ServerReport) -> None:
        outcome = plural(len(server.prompts), "prompt") if server.status == "ok" else server.status
        print(inert(f"[{next(done)}/{len(specs)}] {server.name}: {outcome}"), file=sys.stderr)

    return show


def describe(report: Report) -> str:
    lines = [
        ": ".join(filter(None, (finding.level, server.name, finding.prompt, finding.message)))
        for server in report.servers
        for finding in server.findings
    ]
    lines.append(", ".join(plural(report.count(level), level) for level in ("error", "warning")))
    return "\n".join(map(inert, lines))
