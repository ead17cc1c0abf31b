"""Prompts whose text is never the same for long."""

import time
import uuid

from mcp.server.mcpserver import MCPServer

server = MCPServer("restless")


@server.prompt()
def clock():
    return time.strftime("It is %H:%M:%S.")


@server.prompt()
def random():
    return f"Request {uuid.uuid4()}"


server.run()
