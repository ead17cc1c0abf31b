"""Each stated limit, on both sides of the line, in a process whose memory is capped."""

import base64
import json

import psutil
import pytest

from support.app import AppProcess, eventually, write_config
from support.programs import missing
from support.scripted import ScriptedServer, prompt

pytestmark = pytest.mark.slow

MB = 1024 * 1024
HEADROOM = 600 * MB
PNG = b"\x89PNG\r\n\x1a\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    (folder / "files").mkdir()
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with ScriptedServer(folder, "http", prompts=[prompt("p")]) as server:
        yield server


@pytest.fixture(scope="module")
def app(folder, server):
    if not hasattr(psutil, "RLIMIT_DATA"):
        missing("A kernel that caps memory")
    config = write_config(folder / "mcp.json", {"team": server.entry})
    with AppProcess(folder, "--config", config, "--prompts", "files", "--capture", "off") as app:
        app.settle()
        process = psutil.Process(app.process.pid)
        cap = process.memory_info().data + HEADROOM
        process.rlimit(psutil.RLIMIT_DATA, (cap, cap))
        yield app
    assert "Traceback" not in app.log


@pytest.fixture(autouse=True)
def back_to_normal(app, server):
    yield
    server.set(prompts=[prompt("p")], faults={}, page_size=None)
    assert app.refresh("team").status_code == 200


def test_a_request_body(app):
    def post(size):
        url = f"/api/v1/prompts/{app.prompt('p')['id']}/render"
        headers = {"Content-Type": "application/json"}
        return app.http.post(url, content=b"{}".ljust(size), headers=headers)

    assert post(8 * MB).status_code == 200
    assert "8 MB" in post(8 * MB + 1).json()["detail"]


def test_an_argument(app):
    assert app.render(app.prompt("p"), {"a": "x" * 2 * MB}).status_code == 200
    assert "2 MB" in app.render(app.prompt("p"), {"a": "x" * (2 * MB + 1)}).json()["detail"]


def test_a_reply(app, server):
    def render(size):
        server.set(faults={"prompts/get": {"size": size}})
        return app.render(app.prompt("p"))

    assert render(32 * MB).status_code == 200
    assert "32 MB" in render(32 * MB + 1).json()["detail"]
    assert "32 MB" in render(HEADROOM + MB).json()["detail"]


def test_too_many_prompts_lose_none(app, server):
    server.set(prompts=[{"name": str(number)} for number in range(200_001)])

    assert "200,000" in app.refresh("team").json()["detail"]
    assert app.names(server="team") == ["p"]


def test_an_icon(app, server):
    def with_icon(name, size):
        data = base64.b64encode(PNG.ljust(size)).decode()
        return prompt(name, icons=[{"src": f"data:image/png;base64,{data}"}])

    server.set(prompts=[with_icon("at", MB), with_icon("over", MB + 1)])
    app.refresh("team")

    assert len(app.http.get(app.prompt("at")["icon_url"]).content) == MB
    assert app.prompt("over")["icon_url"] is None
    [warning] = app.servers()["team"]["warnings"]
    assert ("'over'" in warning, "1 MB" in warning) == (True, True)


def test_a_prompt_file(app, folder):
    (folder / "files" / "at.md").write_text("word " * (2 * MB // 5) + "xx")
    (folder / "files" / "over.md").write_text("x" * (2 * MB + 1))

    app.refresh("files")

    assert app.names(server="files") == ["at"]
    assert "2 MB" in app.servers()["files"]["warnings"][0]


def test_a_config_file(app, server, folder):
    def save(size, servers):
        (draft := folder / "draft").write_text(json.dumps({"mcpServers": servers}).ljust(size))
        draft.replace(folder / "mcp.json")

    save(32 * MB, {"team": server.entry, "second": server.entry})
    app.server_when("second", "ok")

    save(32 * MB + 1, {})
    eventually(lambda: "32 MB" in app.http.get("/servers").text)
    assert "second" in app.servers()
