"""`[NAME=]URL[#REF[:SUBDIR]]`, and the web pages that belong to such an address."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote, urlencode

from promptshelf.sources.spec import Library, Repository, ServerSpec

FORGES = ("github", "gitlab", "gitea")

_SCHEMES = ("https://", "http://", "ssh://", "git://", "file://")
_SCP_STYLE = re.compile(r"(?:[\w.-]+@)?(?P<host>\w[\w.-]+):(?!:|//)(?P<path>.+)")
_WITH_SCHEME = re.compile(
    r"(?P<scheme>https?|ssh|git)://(?:[^/]*@)?(?P<host>[\w.-]+)(?P<port>:\d+)?/(?P<path>.+)", re.I
)
_REF = re.compile(r"(?!-|.*\.\.)[^\s~^:?*\[\\+][^\s~^:?*\[\\]*|")


def parse_address(text: str, relative_to: Path = Path()) -> Repository:
    """Raises ValueError, with a sentence that quotes nothing, since an address can hold a token."""
    url, _, place = text.strip().partition("#")
    ref, _, subdir = place.partition(":")
    folder = PurePosixPath(subdir.replace("\\", "/").strip("/"))
    if not text.strip().isprintable() or not url or url.startswith("-"):
        raise ValueError("A repository's address looks like https://HOST/OWNER/NAME.")
    if not _REF.fullmatch(ref) or {"..", ".git"} & set(folder.parts):
        raise ValueError("After the address, write #REF or #REF:FOLDER, with a folder inside it.")
    if not (url.lower().startswith(_SCHEMES) or _SCP_STYLE.fullmatch(url)):
        if "://" in url or "::" in url:
            raise ValueError("A repository is reached by HTTPS, HTTP, SSH, git:// or file://.")
        url = (relative_to / Path(url).expanduser()).resolve().as_uri()
    return Repository(url, ref, "/".join(folder.parts))


def spec_of_option(option: str) -> ServerSpec:
    named = re.fullmatch(r"([^=/:@#]+)=(.+)", option.strip())
    repository = parse_address(named[2] if named else option)
    library = Library(Path(), repository=repository)
    name = named[1].strip() if named else name_of(repository)
    return ServerSpec(name, "git", origin="--git", url=repository.url, library=library)


def name_of(repository: Repository) -> str:
    path = repository.url.partition("?")[0].rstrip("/").removesuffix(".git").rstrip("/")
    return re.sub(r"[^\w.-]", "-", re.split("[/:]", path)[-1]).lstrip(".") or "repository"


@dataclass(frozen=True)
class WebLinks:
    """A repository's pages on its forge."""

    url: str
    forge: str
    ref: str
    subdir: str

    @classmethod
    def of(cls, repository: Repository) -> "WebLinks | None":
        found = _WITH_SCHEME.fullmatch(repository.url) or _SCP_STYLE.fullmatch(repository.url)
        if found is None:
            return None
        parts = found.groupdict()
        origin = f"https://{parts['host']}"
        if parts.get("scheme", "").lower().startswith("http"):
            origin = f"{parts['scheme'].lower()}://{parts['host']}{parts['port'] or ''}"
        path = parts["path"].partition("?")[0].strip("/").removesuffix(".git")
        forge = repository.forge or _forge_of(parts["host"].lower())
        return cls(f"{origin}/{path}", forge, repository.ref, repository.subdir)

    def commit(self, commit: str) -> str:
        return f"{self.url}/{'-/' * (self.forge == 'gitlab')}commit/{commit}"

    def file(self, commit: str, path: str) -> str:
        view = {"github": "blob", "gitlab": "-/blob", "gitea": "src/commit"}[self.forge]
        return f"{self.url}/{view}/{commit}/{quote(str(PurePosixPath(self.subdir, path)))}"

    def new_pull_request(self, branch: str) -> str:
        if self.forge == "gitlab":
            branches = {"source_branch": branch, "target_branch": self.ref}
            query = {f"merge_request[{key}]": value for key, value in branches.items() if value}
            return f"{self.url}/-/merge_requests/new?{urlencode(query)}"
        branches_compared = quote(f"{self.ref}...{branch}" if self.ref else branch)
        return f"{self.url}/compare/{branches_compared}{'?expand=1' * (self.forge == 'github')}"


def _forge_of(host: str) -> str:
    if re.search("gitea|forgejo|codeberg", host):
        return "gitea"
    return "gitlab" if "gitlab" in host else "github"
