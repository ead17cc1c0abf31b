import pytest

from support.provider import ScriptedProvider


@pytest.fixture(scope="module")
def module_provider():
    with ScriptedProvider() as provider, pytest.MonkeyPatch.context() as patch:
        for name, value in provider.environment.items():
            patch.setenv(name, value)
        patch.setattr("promptshelf.evaluation.models.call.RETRY_PAUSES", (0.01, 0.01))
        yield provider


@pytest.fixture
def provider(module_provider):
    module_provider.reset()
    return module_provider
