"""Reads a skill's files from its server, one at a time or as a zip."""

import io
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from anyio.to_thread import run_sync

from promptshelf.catalog.entry import Entry
from promptshelf.catalog.identity import slug
from promptshelf.errors import Conflict, NotFound
from promptshelf.origin import SKILL_FILE, Skill
from promptshelf.playground.renderer import check_present
from promptshelf.sync.supervisor import Supervisor


async def read_file(supervisor: Supervisor, entry: Entry, path: str) -> bytes:
    skill = _skill_of(entry)
    if path != SKILL_FILE and not skill.file(path):
        raise NotFound("The skill has no such file.")
    return await supervisor.worker(entry.server).connection.read_skill_file(skill, path)


async def archive(supervisor: Supervisor, entry: Entry) -> bytes:
    """One folder, named after the skill, so that it can be unpacked among other skills."""
    skill = _skill_of(entry)
    if not skill.files:
        raise Conflict("This skill's files are not all known, so a zip would lack some.")
    folder = folder_name(entry)
    files = {f"{folder}/{f.path}": await read_file(supervisor, entry, f.path) for f in skill.files}
    return await run_sync(zipped, files)


def folder_name(entry: Entry) -> str:
    stated = (_skill_of(entry).front_matter or {}).get("name")
    return slug(stated or entry.name) or "skill"


def _skill_of(entry: Entry) -> Skill:
    if entry.skill is None:
        raise NotFound("This prompt is not a skill, so it has no files.")
    check_present(entry)
    return entry.skill


def zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archived:
        for path, data in files.items():
            member = ZipInfo(path)
            # MCP carries no file modes, and a script that a skill runs must be executable.
            member.external_attr = (0o100755 if data.startswith(b"#!") else 0o100644) << 16
            archived.writestr(member, data, ZIP_DEFLATED)
    return buffer.getvalue()
