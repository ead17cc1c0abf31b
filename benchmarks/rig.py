"""The processes under measurement, and a stopwatch for them."""

import asyncio
import json
import re
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import psutil
from mcp import Client

from support.app import free_port

ROOT = Path(__file__).parents[1]
_PATIENCE_SECONDS = 1800

T = TypeVar("T")


class Program:
    """A process that listens on a port. The standard library's client adds least to a time."""

    def __init__(self, port: int, process: subprocess.Popen) -> None:
        self.port, self.process = port, process
        self.url = f"http://127.0.0.1:{port}"
        self._connection = HTTPConnection("127.0.0.1", port, timeout=_PATIENCE_SECONDS)

    def another_client(self) -> "Program":
        return Program(self.port, self.process)

    def request(self, method: str, path: str, body: str | None = None, **headers: str) -> bytes:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        self._connection.request(method, path, body and body.encode(), headers)
        response = self._connection.getresponse()
        content = response.read()
        if response.status >= 400:
            raise RuntimeError(f"{method} {path} gave {response.status}: {content[:200]!r}")
        return content

    def api(self, path: str, body: object = None, method: str = "POST"):
        method, text = ("GET", None) if body is None else (method, json.dumps(body))
        answer = self.request(method, f"/api/v1{path}", text, Content_Type="application/json")
        return json.loads(answer)

    def search(self, query: str) -> None:
        self.request("GET", f"/?q={quote(query)}")

    def count(self, query: str = "") -> int:
        return self.api(f"/prompts?limit=0&q={quote(query)}")["total"]

    def refresh(self, server: dict) -> None:
        self.another_client().api(f"/servers/{server['id']}/refresh", {})

    def wait_for_servers(self) -> list[dict]:
        def all_ok():
            servers = self.api("/servers")["items"]
            return all(server["status"] == "ok" for server in servers) and servers

        return wait_until(all_ok)

    def wait_until_idle(self) -> None:
        wait_until(lambda: psutil.Process(self.process.pid).cpu_percent(1) < 10)

    @property
    def cpu_seconds(self) -> float:
        """By the scheduler's own count, since `times` moves in steps of 10 ms."""
        return time.clock_gettime(~self.process.pid << 3 | 2)

    @property
    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024

    @property
    def megabytes(self) -> float:
        time.sleep(2)  # the index frees its buffers once writes have paused
        return psutil.Process(self.process.pid).memory_info().rss / 2**20


@contextmanager
def running(module: str, *arguments: object, python: object = sys.executable) -> Iterator[Program]:
    """`{port}` in an argument stands for a free port."""
    port = free_port()
    words = [str(argument).format(port=port) for argument in arguments]
    command = [str(python), "-m", module, *words]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: _is_listening(port), pause=0.005)
            yield Program(port, process)
        finally:
            process.terminate()


def wait_until(condition: Callable[[], T], pause: float = 0.1) -> T:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (outcome := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(pause)
    return outcome


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def race(inputs: Sequence[str], *actions: Callable[[str], object]) -> list[list[float]]:
    """Each action's milliseconds for each input. The first third of the inputs only warm up.

    The actions take turns, ten inputs at a time, so that a busy moment slows all alike.
    """
    times: list[list[float]] = [[] for _ in actions]
    for start in range(0, len(inputs), 10):
        for action, own in zip(actions, times, strict=True):
            own += [1000 * seconds(partial(action, each)) for each in inputs[start : start + 10]]
    return [own[len(inputs) // 3 :] for own in times]


def p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def report(what: str, figure: float, unit: str, limit: float | None, baseline: float = 0) -> None:
    """Prints a row of the table. With a baseline, the limit is a multiple of it."""
    beside, ratio = (
        (f"{baseline:,.4g} {unit}", f"{figure / baseline:.2f}") if baseline else ("", "")
    )
    target = "" if limit is None else f"{limit:g}" if baseline else f"{limit:g} {unit}"
    if limit is not None and figure > limit * (baseline or 1):
        target += ", **missed**"
    print(f"| {what} | {figure:,.4g} {unit} | {beside} | {ratio} | {target} |", flush=True)


@contextmanager
def sdk_getter(url: str, name: str) -> Iterator[Callable[[str], object]]:
    """Calls `prompts/get` with the SDK, on a connection that stays open."""
    with asyncio.Runner() as runner:
        opened, finished = runner.get_loop().create_future(), asyncio.Event()

        async def own() -> None:
            async with Client(url) as client:
                opened.set_result(client)
                await finished.wait()

        wait = runner.get_loop().run_until_complete
        owner = runner.get_loop().create_task(own())
        client = wait(opened)
        yield lambda topic: wait(client.get_prompt(name, {"topic": topic}))
        finished.set()
        wait(owner)
