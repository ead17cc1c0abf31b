"""Installed outside the checkout, the app has all of its files, and does its main job."""

import html
import shutil
import subprocess
import sys

import pytest
from mcp import Client

from support.app import AppProcess, write_config
from support.everything import everything
from support.programs import ROOT, program

pytestmark = pytest.mark.slow

SHIPPED = ["pyproject.toml", "README.md", "LICENSE", ".gitignore", "web", "templates", "static"]


def call(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True, capture_output=True)


@pytest.fixture(scope="module")
def uv():
    return shutil.which("uv", path=ROOT / ".tools" / "bin") or program("uv")


def copy_of_the_work_tree(copy):
    """So that what is tested is not the last commit."""
    copy.mkdir()
    for name in SHIPPED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, copy / name)
    return copy


def as_wheel(source, uv):
    call(uv, "build", cwd=source)  # by way of the sdist
    return next((source / "dist").glob("*.whl"))


def as_git_url(source, _uv):
    git = [program("git"), "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--message=Test"]):
        call(*git, *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module", params=[as_wheel, as_git_url])
def installed(request, tmp_path_factory, uv):
    """The command, in an environment of its own."""
    folder = tmp_path_factory.mktemp("installed")
    source = copy_of_the_work_tree(folder / "source")
    requirement, environment = request.param(source, uv), folder / "environment"
    locked = folder / "locked.txt"
    export = ["export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes"]
    call(uv, *export, "--output-file", locked, cwd=ROOT)
    call(uv, "venv", "--python", sys.executable, environment, cwd=folder)
    call(uv, "pip", "install", "--python", environment, "-c", locked, requirement, cwd=folder)
    shutil.rmtree(source)
    return [environment / "bin" / "promptshelf"]


def test_it_serves_its_pages_and_the_starter_library(installed, tmp_path):
    with AppProcess(tmp_path, command=installed) as app:
        found = app.settle().prompt("explain-code")
        for path in ("/", found["url"], found["icon_url"], "/static/vendor/htmx.min.js"):
            assert app.http.get(path).status_code == 200
        assert "print(42)" in app.render(found, {"code": "print(42)"}).json()["text"]


async def test_a_published_servers_prompt_is_found_previewed_and_used(installed, tmp_path):
    with everything() as entry:
        config = write_config(tmp_path / "mcp.json", {"everything": entry})

    with AppProcess(tmp_path, "--config", config, command=installed) as app:
        app.server_when("everything", "ok")
        found = app.prompts(q="city")[0]
        assert found["name"] == "args-prompt"
        assert found["url"] in app.http.get("/", params={"q": "city"}).text

        page = html.unescape(app.http.post(found["url"], data={"arg.city": "Oslo"}).text)
        assert "What's weather in" in page
        assert "/mcp__everything__args-prompt Oslo" in page

        async with Client(f"{app.url}/mcp") as editor:
            listed = [each.name for each in (await editor.list_prompts()).prompts]
            result = await editor.get_prompt(found["gateway_name"], {"city": "Oslo"})
        assert found["gateway_name"] in listed
        assert [each.content.text for each in result.messages] == ["What's weather in Oslo?"]
