"""Serves a library as an MCP server, to be connected to in-process."""

from base64 import b64encode
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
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
from promptshelf.sources.library.scanner import Scanner
from promptshelf.sources.library.skill_folder import URI_PREFIX, path_of
from promptshelf.sources.library.template import RenderError
from promptshelf.sources.library.walk import FolderError
from promptshelf.sources.library.watch import watch_library

# Pages are checked on the event loop, so a large library is listed in short ones.
_PAGE_SIZE = 500
_COMPLETION_LIMIT = 100  # set by MCP

T = TypeVar("T")
Context = ServerRequestContext[Any]


class LibraryServer:
    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.server: Server[Any] = Server(
            scanner.library.folder.name,
            on_list_prompts=self._list,
            on_get_prompt=self._get,
            on_completion=self._complete,
            on_read_resource=self._read_skill_file,
        )
        self.server.middleware.append(add_verbatim_fields)

    async def watch(self, on_change: Callable[[], None]) -> None:
        """Calls `on_change` soon after each save, until cancelled."""

        def note(saved: set[Path] | None) -> None:
            scanner.note(saved)
            on_change()

        scanner = self.scanner
        if not scanner.library.repository:  # a clone changes only when we fetch
            scanner.note(None)  # whatever happened while nobody watched
            await watch_library(scanner.library.folder, lambda: scanner.inputs, note)

    async def _list(
        self, _: Context, params: types.PaginatedRequestParams | None
    ) -> types.ListPromptsResult:
        cursor = params.cursor if params else None
        scan = self.scanner.scan if cursor else await _in_a_thread(self.scanner.rescan)
        names = scan.names
        start = bisect_right(names, cursor) if cursor else 0
        page = names[start : start + _PAGE_SIZE]
        prompts = await _in_a_thread(lambda: [scan.prompt(name).descriptor() for name in page])
        send_verbatim(prompts=prompts)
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
        scan = self.scanner.scan
        if skill_path not in scan.files:
            scan = await _in_a_thread(self.scanner.rescan)
        listed = scan.files[skill_path].listed if skill_path in scan.files else None
        skill = listed and (await _in_a_thread(partial(scan.cache.load, listed))).origin.skill
        if not (listed and skill and (path == SKILL_FILE or skill.file(path))):
            raise MCPError(types.INVALID_PARAMS, "The library has no such file.")
        files = FileAccess(scan.walk.root, listed.candidate.file, listed.candidate.linked)
        try:
            data = await anyio.to_thread.run_sync(files.read, path_of(files, path), MAX_TOTAL_SIZE)
        except DocumentError as error:
            raise MCPError(types.INVALID_PARAMS, error.naming(path)) from None
        blob = types.BlobResourceContents(uri=params.uri, blob=b64encode(data).decode())
        return types.ReadResourceResult(contents=[blob])

    async def _prompt(self, name: str) -> FilePrompt:
        scan = self.scanner.scan
        if name not in scan.listed:  # another replica may have done the listing
            scan = await _in_a_thread(self.scanner.rescan)
        if name in scan.listed:
            return await _in_a_thread(partial(scan.prompt, name))
        problems = (each.problem for each in scan.broken if each.candidate.name == name)
        message = next(problems, None) or f"The folder has no prompt named `{name}`."
        raise MCPError(types.INVALID_PARAMS, message)


async def _in_a_thread(work: Callable[[], T]) -> T:
    try:
        return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
    except FolderError as error:
        raise MCPError(types.INTERNAL_ERROR, str(error)) from None
