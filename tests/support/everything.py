"""The published `server-everything`, as an item of `mcpServers`.

with everything("http") as entry:
    config = {"mcpServers": {"everything": entry}}
"""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support.programs import node_package, program

CURRENT = "@modelcontextprotocol/server-everything"
FROM_2025 = "server-everything-2025"

_LOOPBACK = Path(__file__).with_name("loopback.mjs")
_MODES = {"http": ("streamableHttp", "mcp"), "sse": ("sse", "sse")}


@contextmanager
def everything(transport="stdio", package=CURRENT):
    script = str(node_package(package) / "dist" / "index.js")
    if transport == "stdio":
        yield {"command": program("node"), "args": [script]}
        return
    mode, path = _MODES[transport]
    command = [program("node"), "--import", _LOOPBACK.as_uri(), script, mode]
    port_in, port_out = os.pipe()
    with (
        os.fdopen(port_in) as port,
        subprocess.Popen(
            command,
            env=os.environ | {"PORT_FD": str(port_out)},
            pass_fds=[port_out],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process,
    ):
        os.close(port_out)
        try:
            yield {"type": transport, "url": f"http://127.0.0.1:{int(port.readline())}/{path}"}
        finally:
            process.kill()
