"""/api/v1/prompts/{id}/files and /archive"""

from pathlib import PurePosixPath
from urllib.parse import quote

from fastapi import APIRouter, Response

from promptshelf.playground import skill_files
from promptshelf.serving.context import Viewer
from promptshelf.sources.documents import DocumentError, decode

router = APIRouter()


@router.get("/{id}/files/{path:path}", response_class=Response)
async def get_skill_file(ctx: Viewer, id: str, path: str) -> Response:
    """Text is served as plain text and all else as a download, so that no file can run here."""
    data = await skill_files.read_file(ctx.core.supervisor, await ctx.entry(id), path)
    try:
        decode(data)
    except DocumentError:
        return _download(data, PurePosixPath(path).name, "application/octet-stream")
    return Response(data, media_type="text/plain")


@router.get("/{id}/archive", response_class=Response)
async def get_skill_archive(ctx: Viewer, id: str) -> Response:
    entry = await ctx.entry(id)
    data = await skill_files.archive(ctx.core.supervisor, entry)
    return _download(data, f"{skill_files.folder_name(entry)}.zip", "application/zip")


def _download(data: bytes, name: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(data, headers=headers, media_type=media_type)
