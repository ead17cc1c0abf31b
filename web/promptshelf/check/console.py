"""A report as a terminal shows it."""

import sys
from collections.abc import Callable
from itertools import count

from promptshelf.check.report import Report, ServerReport
from promptshelf.sources.spec import ServerSpec


def progress(specs: list[ServerSpec]) -> Callable[[ServerReport], None]:
    """Goes to standard error, so that a JSON report can be saved from standard output."""
    print(f"Connecting to {_plural(len(specs), 'server')}", file=sys.stderr)
    done = count(1)

    def show(server: ServerReport) -> None:
        outcome = _plural(len(server.prompts), "prompt") if server.status == "ok" else server.status
        print(_inert(f"[{next(done)}/{len(specs)}] {server.name}: {outcome}"), file=sys.stderr)

    return show


def describe(report: Report) -> str:
    lines = [
        ": ".join(filter(None, (finding.level, server.name, finding.prompt, finding.message)))
        for server in report.servers
        for finding in server.findings
    ]
    lines.append(", ".join(_plural(report.count(level), level) for level in ("error", "warning")))
    return "\n".join(map(_inert, lines))


def _plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _inert(line: str) -> str:
    """A server's text must not move the cursor, or start a line that a CI runner obeys."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)
