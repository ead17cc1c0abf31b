"""Installed outside the checkout, the app finds its templates, static files and starter prompts."""

import shutil
import subprocess
import sys

import pytest

from support.app import AppProcess
from support.programs import ROOT, program

pytestmark = pytest.mark.slow

SHIPPED = ["pyproject.toml", "README.md", "LICENSE", ".gitignore", "web", "templates", "static"]


def call(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True, capture_output=True)


@pytest.fixture
def uv():
    return shutil.which("uv", path=ROOT / ".tools" / "bin") or program("uv")


@pytest.fixture
def source(tmp_path):
    """A copy, so that what is tested is the work tree and not the last commit."""
    (copy := tmp_path / "source").mkdir()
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


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_an_installed_copy_serves_pages_and_previews(tmp_path, source, uv, package):
    requirement, environment = package(source, uv), tmp_path / "environment"
    locked = tmp_path / "locked.txt"
    export = ["export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes"]
    call(uv, *export, "--output-file", locked, cwd=ROOT)
    call(uv, "venv", "--python", sys.executable, environment, cwd=tmp_path)
    call(uv, "pip", "install", "--python", environment, "-c", locked, requirement, cwd=tmp_path)
    shutil.rmtree(source)

    with AppProcess(tmp_path, command=[environment / "bin" / "promptshelf"]) as app:
        found = app.settle().prompt("explain-code")
        for path in ("/", found["url"], found["icon_url"], "/static/vendor/htmx.min.js"):
            assert app.http.get(path).status_code == 200
        assert "print(42)" in app.render(found, {"code": "print(42)"}).json()["text"]
