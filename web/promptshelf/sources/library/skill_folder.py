"""A skill's files, and whether the skill meets the specification."""

import hashlib
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from mcp.extensions.skills.types import MAX_RESOURCES_PER_SKILL, MAX_TOTAL_SIZE, is_skill_name

from promptshelf.jsontypes import Json
from promptshelf.origin import SKILL_FILE, Skill, SkillFile
from promptshelf.sdk.private_names import skill_front_matter
from promptshelf.sources.documents import MB, DocumentError
from promptshelf.sources.library.file_access import FileAccess

URI_PREFIX = "skill://library/"

_LONGEST_DESCRIPTION = 1024
_NEVER_SHARED = ("__pycache__", "node_modules")
_NOT_OFFERED = "so the gateway offers it as a prompt, but not as a skill"
_TOO_LARGE = (
    f"the skill is over the limit of {MAX_RESOURCES_PER_SKILL} files "
    f"and {MAX_TOTAL_SIZE // MB} MB, so only its text is offered"
)


def read_skill(files: FileAccess, library_path: str) -> tuple[Skill, list[str]]:
    """The skill, and what its author should know."""
    findings: list[str] = []
    folder_uri = URI_PREFIX + quote(library_path, safe="")
    try:
        manifest = _manifest(files, folder_uri, findings)
    except DocumentError as error:
        manifest, findings = [], [error.reason]
    front_matter = _front_matter(files, findings)
    uri = f"{folder_uri}/{SKILL_FILE}"
    return Skill(uri=uri, files=tuple(manifest), front_matter=front_matter), findings


def path_of(files: FileAccess, path: str) -> Path:
    return files.prompt if path == SKILL_FILE else files.prompt.parent / path


def _manifest(files: FileAccess, folder_uri: str, findings: list[str]) -> list[SkillFile]:
    paths = [SKILL_FILE, *islice(_other_paths(files, findings), MAX_RESOURCES_PER_SKILL)]
    if len(paths) > MAX_RESOURCES_PER_SKILL:
        raise DocumentError(_TOO_LARGE)
    manifest, left = [], MAX_TOTAL_SIZE
    for path in paths:
        files.depend_on(file := path_of(files, path))
        if (stamp := files.stamps[file]) and stamp[1] > left:
            raise DocumentError(_TOO_LARGE)
        try:
            data = files.read(file, left)
        except DocumentError as error:
            findings.append(f"{path} is left out of the skill: {error.reason}")
            continue
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        uri = f"{folder_uri}/{quote(path)}"
        manifest.append(SkillFile(path=path, size=len(data), digest=digest, uri=uri))
        left -= len(data)
    return manifest


def _other_paths(files: FileAccess, findings: list[str]) -> Iterator[str]:
    """Dot-files stay private, since `.env` is one. Links to folders are not followed."""
    for parent, folders, names in os.walk(files.prompt.parent):
        files.depend_on(Path(parent))  # so that a new file is noticed
        folders[:] = sorted(n for n in folders if not n.startswith(".") and n not in _NEVER_SHARED)
        for name in sorted(names):
            file = Path(parent, name)
            path = file.relative_to(files.prompt.parent).as_posix()
            if not path.isprintable() or "\\" in path:
                findings.append(f"{path!a} is left out of the skill: its name is not portable")
            elif file != files.prompt and not name.startswith("."):
                yield path


def _front_matter(files: FileAccess, findings: list[str]) -> Json | None:
    """As the strictest hosts read it, since they refuse a skill whose listing says otherwise."""
    try:
        fields: Json = dict(skill_front_matter(files.read(files.prompt)))
    except ValueError:
        findings.append(f"its front matter is missing or is not strict YAML, {_NOT_OFFERED}")
        return None
    name, description = fields.get("name"), fields.get("description")
    if not is_skill_name(name):
        rule = "up to 64 lower-case letters, digits and hyphens"
        findings.append(f"a skill needs a `name` of {rule}, {_NOT_OFFERED}")
    elif not isinstance(description, str) or not 0 < len(description) <= _LONGEST_DESCRIPTION:
        rule = f"up to {_LONGEST_DESCRIPTION:,} characters"
        findings.append(f"a skill needs a `description` of {rule}, {_NOT_OFFERED}")
    else:
        if name != files.prompt.parent.name:
            findings.append(
                f"the skill's name `{name}` is not its folder's, which some clients refuse"
            )
        return fields
    return None
