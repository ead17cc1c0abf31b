import asyncio
import gc
from contextlib import ExitStack

import pytest

from promptshelf.upstream.connection import Connection
from support.scripted import ScriptedServer, prompt

WAYS = ["stdio-legacy", "stdio-modern", "http-legacy", "http-modern", "sse-legacy"]


class WatchedConnection(Connection):
    def __init__(self, spec, timeout=30, auth=None):
        self.changes = 0
        super().__init__(spec, timeout=timeout, on_change=self._count, auth=auth)

    def _count(self):
        self.changes += 1

    async def names(self):
        return [each.name for each in (await self.list_prompts()).prompts]

    async def text(self, name, **arguments):
        return (await self.get_prompt(name, arguments)).messages[0]["content"]["text"]


@pytest.fixture
def scripted(tmp_path):
    """Starts a server in one of the `WAYS`, by default with the prompts `a` and `b`."""
    with ExitStack() as stack:

        def start(way="stdio-legacy", **settings):
            transport, era = way.split("-")
            settings = {"era": era, "prompts": [prompt("a", "x?"), prompt("b")]} | settings
            return stack.enter_context(ScriptedServer(tmp_path, transport, **settings))

        yield start


@pytest.fixture(params=WAYS)
def way(request):
    return request.param


@pytest.fixture
async def connect(scripted, caplog):
    connections = []

    def connect(spec, **options):
        connections.append(WatchedConnection(spec, **options))
        return connections[-1]

    yield connect
    await asyncio.gather(*(connection.close() for connection in connections))
    gc.collect(1)
    assert not [record for record in caplog.get_records("call") if record.name == "asyncio"]
