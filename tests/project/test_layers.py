import ast
import re

from support.programs import ROOT

PACKAGE = ROOT / "web" / "promptshelf"


def documented_depths():
    table = (ROOT / "docs" / "architecture.md").read_text().split("## Layers")[1].split("##")[0]
    rows = re.findall(r"^\| (`.*?`) \|", table, re.M)
    return {name: depth for depth, row in enumerate(rows) for name in re.findall(r"`(\w+)`", row)}


def imports():
    """Each layer with a dotted name that it imports, inside functions too."""
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((layer, prefix + alias.name) for alias in node.names)


def test_every_layer_is_documented():
    layers = {
        path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")
    }

    assert layers - {"__init__"} == documented_depths().keys()


def test_imports_point_down():
    depths = documented_depths()
    own = {
        (layer, name.split(".")[1]) for layer, name in imports() if name.startswith("promptshelf.")
    }

    crossings = {(layer, other) for layer, other in own if other in depths and other != layer}

    assert ("pages", "catalog") in crossings
    assert {(layer, other) for layer, other in crossings if depths[other] <= depths[layer]} == set()


def test_only_upstream_uses_the_sdks_client():
    users = {layer for layer, name in imports() if name.startswith(("mcp.client", "mcp.Client"))}

    assert users == {"upstream"}


def test_doors_hold_no_sql():
    users = {layer for layer, name in imports() if name.startswith(("sqlmodel", "sqlalchemy"))}

    assert "catalog" in users
    assert users.isdisjoint({"pages", "api", "gateway"})
