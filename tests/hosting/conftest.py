import pytest

from hosting.protected import ProtectedServer


@pytest.fixture
def protected():
    with ProtectedServer() as server:
        yield server
