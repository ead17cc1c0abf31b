"""Programs that some tests need. Locally a missing one skips the test; in CI it fails."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NODE_MODULES = ROOT / "tests" / "node" / "node_modules"


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed")


def program(name):
    return shutil.which(name) or missing(name)


def node_package(name):
    program("node")
    path = NODE_MODULES / name
    return path if path.exists() else missing(f"The npm package {name}")
