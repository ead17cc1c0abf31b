"""Serves a library as an MCP server, to be connected to in-process."""

from base64 import b64encode
from bisect import bisect_right
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

import anyio
import mcp_types as types
from mcp.extensions.skills.types import MAX_TOTAL_SIZE
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from promptshelf.origin import SKILL_FILE
from promptshelf.sdk.outgoing_results import add_verbatim_fields, send_verbatim
from promptshelf.sources.documents import DocumentError
from promptshelf.sources.library.file_access import FileAccess
from promptshelf.sources.library.file_prompt import FilePrompt
from promptshelf.sources.library.scan import Scan, scan_library
from promptshelf.sources.library.skill_folder import URI_PREFIX, path_of
from promptshelf.sources.library.template import RenderError
from promptshelf.sources.library.walk import FolderError
from promptshelf.sources.library.watch import Inputs, watch_library
from promptshelf.sources.spec import Library

# Pages are checked on the event loop, so a large library is listed in short ones.
_PAGE_SIZE = 500
_COMPLETION_LIMIT = 100  # set by MCP

Context = ServerRequestContext[Any]


class LibraryServer:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.server: Server[Any] = Server(
            library.folder.name,
            on_list_prompts=self._list,
            on_get_prompt=self._get,
            on_completion=self._complete,
            on_read_resource=self._read_skill_file,
        )
        self.server.middleware.append(add_verbatim_fields)
        self.scan = Scan()
        self._inputs = Inputs()
        self._scanning = anyio.Lock()

    async def watch(self, on_change: Callable[[], None]) -> None:
        """Calls `on_change` soon after each save, until cancelled."""
        if not self.library.repository:  # a clone changes only when we fetch
            await watch_library(self.library.folder, lambda: self._inputs, on_change)

    async def _rescan(self) -> None:
        async with self._scanning:
            try:
                self.scan, self._inputs = await anyio.to_thread.run_sync(
                    self._read_library, abandon_on_cancel=True
                )
            except FolderError as error:
                raise MCPError(types.INTERNAL_ERROR, str(error)) from None

    def _read_library(self) -> tuple[Scan, Inputs]:
        scan = scan_library(self.library, self.scan)
        return scan, Inputs.of(scan)

    async def _list(
        self, _: Context, params: types.PaginatedRequestParams | None
    ) -> types.ListPromptsResult:
        cursor = params.cursor if params else None
        if cursor is None:
            await self._rescan()
        names = self.scan.names
        start = bisect_right(names, cursor) if cursor else 0
        page = names[start : start + _PAGE_SIZE]
        send_verbatim(prompts=[self.scan.prompts[name].descriptor() for name in page])
        more = start + _PAGE_SIZE < len(names)
        return types.ListPromptsResult(prompts=[], next_cursor=page[-1] if more else None)

    async def _get(self, _: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        prompt = await self._prompt(params.name)
        try:
            send_verbatim(messages=prompt.template.render(params.arguments or {}))
        except RenderError as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        return types.GetPromptResult(description=prompt.description, messages=[])

    async def _complete(
        self, _: Context, params: types.CompleteRequestParams
    ) -> types.CompleteResult:
        choices: list[str] = []
        if isinstance(params.ref, types.PromptReference):
            arguments = (await self._prompt(params.ref.name)).template.arguments
            choices = [
                c for each in arguments if each.name == params.argument.name for c in each.choices
            ]
        typed = params.argument.value.casefold()
        matches = [choice for choice in choices if typed in choice.casefold()]
        matches.sort(key=lambda choice: not choice.casefold().startswith(typed))
        completion = types.Completion(
            values=matches[:_COMPLETION_LIMIT],
            total=len(matches),
            has_more=len(matches) > _COMPLETION_LIMIT,
        )
        return types.CompleteResult(completion=completion)

    async def _read_skill_file(
        self, _: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        skill_path, _slash, path = map(unquote, params.uri.removeprefix(URI_PREFIX).partition("/"))
        if skill_path not in self.scan.files:
            await self._rescan()
        scanned = self.scan.files.get(skill_path)
        skill = scanned.prompt.origin.skill if scanned and scanned.prompt else None
        if not (scanned and skill and (path == SKILL_FILE or skill.file(path))):
            raise MCPError(types.INVALID_PARAMS, "The library has no such file.")
        files = FileAccess(scanned.files.root, scanned.files.prompt, scanned.files.linked)
        try:
            data = await anyio.to_thread.run_sync(files.read, path_of(files, path), MAX_TOTAL_SIZE)
        except DocumentError as error:
            raise MCPError(types.INVALID_PARAMS, error.naming(path)) from None
        blob = types.BlobResourceContents(uri=params.uri, blob=b64encode(data).decode())
        return types.ReadResourceResult(contents=[blob])

    async def _prompt(self, name: str) -> FilePrompt:
        if name not in self.scan.prompts:
            await self._rescan()  # another replica may have done the listing
        if prompt := self.scan.prompts.get(name):
            return prompt
        problems = (each.problem for each in self.scan.broken if each.candidate.name == name)
        message = next(problems, None) or f"The folder has no prompt named `{name}`."
        raise MCPError(types.INVALID_PARAMS, message)
