"""Serves a folder of prompt files as an MCP server, to be connected to in-process."""

from bisect import bisect_right
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anyio
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from promptshelf import __version__
from promptshelf.jsontypes import Json
from promptshelf.sdk.verbatim_results import add_verbatim_fields, send_verbatim
from promptshelf.sources.library.file_prompt import FilePrompt, RenderError
from promptshelf.sources.library.prompt_file import PROMPT_SUFFIX
from promptshelf.sources.library.scan import FolderError, Scan, is_ignored, scan_folder
from promptshelf.sources.library.watch import watch_folder

# Pages are validated on the event loop, so a large folder is listed in short turns.
_PAGE_SIZE = 500
_COMPLETION_LIMIT = 100  # set by MCP

Context = ServerRequestContext[Any]


class LibraryServer:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.server: Server[Any] = Server(
            folder.name,
            version=__version__,
            on_list_prompts=self._list,
            on_get_prompt=self._get,
            on_completion=self._complete,
        )
        self.server.middleware.append(add_verbatim_fields)
        self._scan = Scan()
        self._inputs: set[Path] = set()
        self._scanning = anyio.Lock()

    @property
    def problems(self) -> list[tuple[str | None, str]]:
        """For each bad file in the last listing, its prompt's name and what is wrong."""
        return self._scan.problems

    @property
    def warnings(self) -> list[str]:
        """Doubts about files that did load."""
        return self._scan.warnings

    async def watch(self, on_change: Callable[[], None]) -> None:
        """Call `on_change` soon after each save, until cancelled."""
        await watch_folder(self.folder, self._matters, on_change)

    def _matters(self, root: Path, path: Path) -> bool:
        # A log or a database kept in the folder must not set off one refresh after another.
        if path in self._inputs or path.name == "..data":  # Kubernetes swaps this link
            return True
        if not path.is_relative_to(root) or any(map(is_ignored, path.relative_to(root).parts)):
            return False
        return bool(PROMPT_SUFFIX.search(path.name)) or path.is_dir()

    async def _rescan(self) -> None:
        async with self._scanning:
            try:
                self._scan, self._inputs = await anyio.to_thread.run_sync(
                    self._read_folder, abandon_on_cancel=True
                )
            except FolderError as error:
                raise MCPError(types.INTERNAL_ERROR, str(error)) from None

    def _read_folder(self) -> tuple[Scan, set[Path]]:
        scan = scan_folder(self.folder, self._scan)
        files = {path for reading in scan.readings.values() for path in reading.files.stamps}
        directories = {path.parent for path in files}
        return scan, files.union(directories, *(each.parents for each in directories))

    async def _list(
        self, _: Context, params: types.PaginatedRequestParams | None
    ) -> types.ListPromptsResult:
        cursor = params.cursor if params else None
        if cursor is None:
            await self._rescan()
        descriptors = self._scan.descriptors
        start = bisect_right(descriptors, cursor, key=lambda each: each.name) if cursor else 0
        page = descriptors[start : start + _PAGE_SIZE]
        more = start + _PAGE_SIZE < len(descriptors)
        send_verbatim(prompts=[self._as_listed(descriptor) for descriptor in page])
        return types.ListPromptsResult(prompts=[], next_cursor=page[-1].name if more else None)

    def _as_listed(self, descriptor: types.Prompt) -> Json:
        """With each argument's default, for which MCP has no field."""
        listed = descriptor.model_dump(mode="json", by_alias=True, exclude_none=True)
        arguments = self._scan.prompts[descriptor.name].arguments
        for argument in listed["arguments"]:
            if (default := arguments[argument["name"]].default) is not None:
                argument["default"] = default
        return listed

    async def _get(self, _: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        prompt = await self._prompt(params.name)
        try:
            messages = prompt.render(params.arguments or {})
        except RenderError as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        return types.GetPromptResult(description=prompt.description, messages=messages)

    async def _complete(
        self, _: Context, params: types.CompleteRequestParams
    ) -> types.CompleteResult:
        argument = None
        if isinstance(params.ref, types.PromptReference):
            argument = (await self._prompt(params.ref.name)).arguments.get(params.argument.name)
        typed = params.argument.value.casefold()
        matches = [
            each for each in (argument.choices if argument else ()) if typed in each.casefold()
        ]
        matches.sort(key=lambda choice: not choice.casefold().startswith(typed))
        completion = types.Completion(
            values=matches[:_COMPLETION_LIMIT],
            total=len(matches),
            has_more=len(matches) > _COMPLETION_LIMIT,
        )
        return types.CompleteResult(completion=completion)

    async def _prompt(self, name: str) -> FilePrompt:
        if name not in self._scan.prompts:
            await self._rescan()  # another replica may have done the listing
        if prompt := self._scan.prompts.get(name):
            return prompt
        message = dict(self.problems).get(name, f"The folder has no prompt named `{name}`.")
        raise MCPError(types.INVALID_PARAMS, message)
