from contextlib import ExitStack

import pytest
from hypothesis import settings

from promptshelf.memory import after_loading
from support.app import App
from support.postgres import Cluster
from support.scripted import ScriptedServer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    after_loading()


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def postgres():
    with Cluster() as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """The URL of an empty database. A test that takes this runs on both kinds."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/shelf.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def scripted(tmp_path, cleanup):
    """Starts a ScriptedServer, by default over HTTP, for the length of the test."""

    def start(*prompts, transport="http", **settings):
        server = ScriptedServer(tmp_path, transport, prompts=list(prompts), **settings)
        return cleanup.enter_context(server)

    return start


@pytest.fixture
def start_app(tmp_path, cleanup):
    """Starts an App for the length of the test, and waits for its servers unless told not to."""

    def start(servers=None, settle=True, **settings):
        app = cleanup.enter_context(App(tmp_path, servers, **settings))
        return app.settle() if settle else app

    return start
