"""An SDK server that plays many: `/mcp?catalog=C&server=N` is one of a catalog of C servers.

`POST /publish?catalog=C&prompts=P` gives each of them P prompts, so that an import can be timed.
"""

import gc
import sys
from typing import Any

import uvicorn
from mcp.server import Server
from mcp_types import GetPromptResult, ListPromptsResult, Prompt
from starlette.requests import Request
from starlette.responses import Response

from benchmarks.synthetic import descriptor

PAGE = 1000
published: dict[tuple[int, int], list[Prompt]] = {}


async def publish(request: Request) -> Response:
    catalog, prompts = (int(request.query_params[name]) for name in ("catalog", "prompts"))
    for server in range(catalog):
        descriptors = (descriptor(server, number) for number in range(prompts))
        published[catalog, server] = [Prompt.model_validate(each) for each in descriptors]
    gc.freeze()  # or collections over them would be timed as part of the import
    return Response()


async def list_prompts(context: Any, params: Any) -> ListPromptsResult:
    query = context.request.query_params
    prompts = published[int(query["catalog"]), int(query["server"])]
    start = int(params.cursor or 0) if params else 0
    cursor = str(start + PAGE) if start + PAGE < len(prompts) else None
    return ListPromptsResult(prompts=prompts[start : start + PAGE], next_cursor=cursor)


async def get_prompt(_context: Any, params: Any) -> GetPromptResult:
    text = f"Write about {params.arguments['topic']}. " + "Keep to what the sources say. " * 28
    message = {"role": "user", "content": {"type": "text", "text": text}}
    return GetPromptResult.model_validate({"messages": [message]})


if __name__ == "__main__":
    server = Server("synthetic", on_list_prompts=list_prompts, on_get_prompt=get_prompt)
    app = server.streamable_http_app()
    app.add_route("/publish", publish, methods=["POST"])
    uvicorn.run(app, port=int(sys.argv[1]), log_level="error", timeout_keep_alive=600)
