"""The changes to a repository's files that wait on a branch."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from promptshelf.catalog.server import Server
from promptshelf.catalog.view import CatalogView
from promptshelf.errors import Conflict, NotFound
from promptshelf.sources.documents import decode
from promptshelf.sources.library.git.branches import BRANCH_PREFIX
from promptshelf.sources.library.git.clone import Clone
from promptshelf.store.database import Database
from promptshelf.store.read_models import read_as
from promptshelf.store.tables import EditRow


@dataclass(frozen=True)
class Proposal:
    server_id: str
    path: str
    branch: str
    commit: str
    author: str
    message: str
    created_at: datetime

    @property
    def url(self) -> str:
        return proposal_url(self.server_id, self.branch)


def proposal_url(server_id: str, branch: str) -> str:
    return f"/servers/{server_id}/proposals/{branch.removeprefix(BRANCH_PREFIX)}"


def open_proposals(catalog: CatalogView, server: Server, path: str | None = None) -> list[Proposal]:
    """For one file, or for all. Newest first."""
    if server.setup.transport != "git":
        return []
    query = _open_in(server).where(EditRow.path == path) if path else _open_in(server)
    with catalog.read() as session:
        return read_as(session, Proposal, query.order_by(col(EditRow.created_at).desc()).limit(20))


def find(catalog: CatalogView, server: Server, name: str) -> Proposal:
    query = _open_in(server).where(EditRow.branch == BRANCH_PREFIX + name)
    with catalog.read() as session:
        found = read_as(session, Proposal, query)
    if not found or server.setup.transport != "git":
        raise NotFound("That proposal is not open. It may have been merged or withdrawn.")
    return found[0]


def texts(clone: Clone, proposal: Proposal) -> tuple[str, str]:
    """The file before and after. Only the clone that made the commit has it without a fetch."""
    git, commit = clone.git, proposal.commit
    if not git.commit_of(commit):
        options = ("--quiet", "--no-tags", "--no-write-fetch-head")
        with clone.lock:
            git.run("fetch", *options, "--", clone.repository.url, f"refs/heads/{proposal.branch}")
    if not git.commit_of(commit):
        raise Conflict(f"The branch {proposal.branch} was rewritten, so read it in the repository.")
    change = git.text("diff-tree", "-r", f"{commit}^", commit)
    before, after = (
        decode(git.run("cat-file", "blob", blob)) if blob.strip("0") else ""  # zeros: a new file
        for blob in change.split()[2:4]
    )
    return before, after


def withdraw(db: Database, clone: Clone, proposal: Proposal) -> None:
    """Deletes the branch, unless that would lose a commit that someone has added to it."""
    git, url, ref = clone.git, clone.repository.url, f"refs/heads/{proposal.branch}"
    with clone.lock:
        if listed := git.text("ls-remote", "--", url, ref):
            if listed.split()[0] != proposal.commit:
                raise Conflict(
                    f"Someone has pushed to {proposal.branch} since, so it was left as it is. "
                    "To end the proposal, delete the branch in the repository."
                )
            if_unmoved = f"--force-with-lease={ref}:{proposal.commit}"
            git.run("push", "--quiet", "--no-verify", if_unmoved, "--", url, f":{ref}")
    with db.write() as session:
        session.exec(
            delete(EditRow).filter_by(server_id=proposal.server_id, branch=proposal.branch)
        )


def _open_in(server: Server) -> SelectOfScalar[EditRow]:
    return select(EditRow).where(EditRow.server_id == server.id, EditRow.branch != "")
